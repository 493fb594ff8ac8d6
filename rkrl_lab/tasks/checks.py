"""Checks on what a task declares and returns, with messages for its author."""

import dataclasses
import inspect
import math
from numbers import Real
from typing import Any

import numpy as np

from rkrl_lab import _checks
from rkrl_lab._types import Array
from rkrl_lab.tasks.dynamics import Dynamics, Outcome

REQUIRED = ("state_names", "action_names", "n_actions", "max_steps", "steps_per_second", "bounds")
KINDS = {"bool": bool, "int": int, "float": float}


def check_declaration(task: Any) -> None:
    """Refuse a task whose attributes are lacking or malformed."""
    cls, name = type(task), type(task).__name__
    if set(inspect.get_annotations(cls)) - set(cls.__dataclass_fields__):
        raise TypeError(f"{name} has fields, so put @dataclass(frozen=True) above its class.")
    if lacking := [attribute for attribute in REQUIRED if not hasattr(task, attribute)]:
        raise TypeError(f"{name} must define {', '.join(lacking)}. See help(rk.Task).")
    for count in ("n_actions", "max_steps", "n_samples"):
        _checks.check_count(f"{name}.{count}", getattr(task, count))
    _checks.check_positive(f"{name}.steps_per_second", task.steps_per_second)
    for attribute in ("state_names", "action_names"):
        names = getattr(task, attribute)
        if not (isinstance(names, tuple | list) and all(isinstance(n, str) for n in names)):
            raise TypeError(f"{name}.{attribute} must be a tuple of names, not {names!r}.")
    for attribute in ("action_names", "action_glyphs"):
        names = getattr(task, attribute)
        if names is not None and len(names) != task.n_actions:
            raise ValueError(f"{name} has {len(names)} {attribute} for {task.n_actions} actions.")
    columns = range(len(task.state_names))
    if [np.shape(pair) for pair in task.bounds] != [(2,)] * len(columns):
        raise ValueError(f"{name}.bounds must hold a (low, high) for each of {task.state_names}.")
    if not (np.ndim(task.angles) == 1 and all(column in columns for column in task.angles)):
        raise ValueError(f"{name}.angles must be a tuple of column numbers, not {task.angles!r}.")
    for field, kind in numeric_fields(task).items():
        value = getattr(task, field)
        if kind is bool and not isinstance(value, bool | np.bool_):
            raise ValueError(f"{field} must be True or False, not {value!r}.")
        if kind is not bool and not (isinstance(value, Real) and not math.isnan(value)):
            raise ValueError(f"{field} must be a number, not {value!r}.")


def numeric_fields(task: Any) -> dict[str, type]:
    """bool, int or float for each physical field that is declared as one, or holds a number."""
    kinds = {}
    for field in dataclasses.fields(task):
        if field.name in (*REQUIRED, "n_samples", "scene_is_map") or not field.init:
            continue
        declared = str(getattr(field.type, "__name__", field.type))  # a string if postponed
        if declared in KINDS:
            kinds[field.name] = KINDS[declared]
        elif isinstance(value := getattr(task, field.name), Real):
            kinds[field.name] = bool if isinstance(value, bool) else float
    return kinds


def starts(task: Dynamics, n: int, rng: np.random.Generator) -> Array:
    return states(task, "sample_starts", task.sample_starts(n, rng), n)


def states(task: Dynamics, method: str, given: Array, n: int) -> Array:
    return _shaped(task, method, "states", given, (n, len(task.state_names))).astype(float)


def noise(task: Dynamics, n: int, rng: np.random.Generator) -> Array:
    drawn = np.asarray(task.noise(n, rng))
    return _shaped(task, "noise", "an array", drawn, (n, *drawn.shape[1:]))


def advance(task: Dynamics, states: Array, actions: Array, noise: Array) -> Outcome:
    """`task.advance`, which may then overwrite its arguments and return lists or integers."""
    outcome, name = task.advance(states.copy(), actions.copy(), noise), type(task).__name__
    if not (isinstance(outcome, tuple | list) and len(outcome) == 3):
        raise TypeError(f"{name}.advance must give three arrays: next_states, rewards, terminated.")
    after = _shaped(task, "advance", "next_states", outcome[0], states.shape).astype(float)
    rewards = _shaped(task, "advance", "rewards", outcome[1], actions.shape).astype(float)
    flags = _shaped(task, "advance", "terminated", outcome[2], actions.shape)
    if ((ended := flags.astype(bool)) != flags).any():
        raise ValueError(f"The third array of {name}.advance must be True where it terminated.")
    is_finite = np.isfinite(rewards) & (np.isfinite(after).all(axis=1) | ended)
    if not is_finite.all():
        row = is_finite.argmin()
        raise ValueError(
            f"{name}.advance must return finite numbers, but from {states[row]} under action "
            f"{actions[row]} it gave the state {after[row]} and the reward {rewards[row]}."
        )
    return after, rewards, ended


def _shaped(task: Dynamics, method: str, what: str, given: Array, shape: tuple[int, ...]) -> Array:
    if (array := np.asarray(given)).shape != shape:
        raise ValueError(
            f"{type(task).__name__}.{method} must return {what} of shape {shape}, with one row "
            f"for each of the batch, not {array.shape}."
        )
    return array
