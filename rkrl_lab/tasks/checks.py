"""Checks on what a task declares and returns, with messages for its author."""

import dataclasses
import inspect
import math
from numbers import Real

import numpy as np

from rkrl_lab import _checks
from rkrl_lab._types import Array
from rkrl_lab.tasks.dynamics import Dynamics, Outcome

REQUIRED = ("state_names", "action_names", "n_actions", "max_steps", "steps_per_second", "bounds")
KINDS = {"bool": bool, "int": int, "float": float}


def check_declaration(task: Dynamics) -> None:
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


def numeric_fields(task: Dynamics) -> dict[str, type]:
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


def check_not_negative(name: str, value: float) -> None:
    if not 0 <= value < math.inf:
        raise ValueError(f"{name} must be a finite number of at least 0, not {value!r}.")


def starts(task: Dynamics, n: int, rng: np.random.Generator) -> Array:
    return states(task, "sample_starts", task.sample_starts(n, rng), n)


def states(task: Dynamics, method: str, given: Array, n: int) -> Array:
    _check_shape(task, method, "states", given, (n, len(task.state_names)))
    return np.array(given, dtype=float)


def noise(task: Dynamics, n: int, rng: np.random.Generator) -> Array:
    drawn = np.asarray(task.noise(n, rng))
    _check_shape(task, "noise", "an array", drawn, (n, *drawn.shape[1:]))
    return drawn


def advance(task: Dynamics, states: Array, actions: Array, noise: Array) -> Outcome:
    """`task.advance`, which may then overwrite its arguments and return lists or integers."""
    outcome, name = task.advance(states.copy(), actions.copy(), noise), type(task).__name__
    if not (isinstance(outcome, tuple | list) and len(outcome) == 3):
        raise TypeError(
            f"{name}.advance must return three arrays: next_states, rewards, terminated."
        )
    _check_shape(task, "advance", "next_states", outcome[0], states.shape)
    _check_shape(task, "advance", "rewards", outcome[1], actions.shape)
    _check_shape(task, "advance", "terminated", outcome[2], actions.shape)
    after, rewards = np.array(outcome[0], dtype=float), np.array(outcome[1], dtype=float)
    ended = np.array(outcome[2])
    if ended.dtype != bool:
        if not np.isin(ended, (0, 1)).all():
            raise ValueError(f"The third array of {name}.advance must be True where it terminated.")
        ended = ended.astype(bool)
    if not math.isfinite(after.sum() + rewards.sum()):
        bad = ~(np.isfinite(rewards) & (np.isfinite(after).all(axis=1) | ended))
        if bad.any():
            row = bad.argmax()
            raise ValueError(
                f"{name}.advance must return finite numbers, but from {states[row]} under action "
                f"{actions[row]} it gave the state {after[row]} and the reward {rewards[row]}."
            )
    return after, rewards, ended


def _check_shape(
    task: Dynamics, method: str, what: str, array: Array, shape: tuple[int, ...]
) -> None:
    if np.shape(array) != shape:
        raise ValueError(
            f"{type(task).__name__}.{method} must return {what} of shape {shape}, with one row "
            f"for each of the batch, not {np.shape(array)}."
        )
