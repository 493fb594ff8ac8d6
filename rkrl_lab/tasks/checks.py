"""Checks that catch mistakes in a task, with messages for the person who wrote it.

`check_definition` runs when a task is made. The package calls a task's methods through `starts`,
`noise` and `advance`, which check what those methods return.
"""

import dataclasses
import inspect
import math
from numbers import Real
from typing import Any

import numpy as np

from rkrl_lab._checks import check_count, check_positive
from rkrl_lab._types import Array
from rkrl_lab.tasks.dynamics import Dynamics, Outcome

REQUIRED = ("state_names", "action_names", "n_actions", "max_steps", "steps_per_second", "bounds")
# A subclass may declare these as fields, but they are not physical parameters.
NOT_PHYSICAL = (*REQUIRED, "n_samples", "scene_is_map")
NUMERIC_TYPES = {"bool": bool, "int": int, "float": float}


def check_definition(task: Any) -> None:
    """Raise an error if an attribute or a field of the task is missing or malformed."""
    task_class = type(task)
    name = task_class.__name__

    # Without the decorator, the annotated attributes of a subclass do not become fields.
    annotated = set(inspect.get_annotations(task_class))
    if not annotated.issubset(task_class.__dataclass_fields__):
        raise TypeError(f"{name} has fields, so put @dataclass(frozen=True) above its class.")

    missing = [attribute for attribute in REQUIRED if not hasattr(task, attribute)]
    if missing:
        raise TypeError(f"{name} must define {', '.join(missing)}. See help(rk.Task).")

    for attribute in ("n_actions", "max_steps", "n_samples"):
        check_count(f"{name}.{attribute}", getattr(task, attribute))
    check_positive(f"{name}.steps_per_second", task.steps_per_second)
    _check_names(task, name)
    _check_columns(task, name)
    _check_field_values(task)


def _check_names(task: Any, name: str) -> None:
    for attribute in ("state_names", "action_names"):
        names = getattr(task, attribute)
        if not isinstance(names, tuple | list) or not all(isinstance(n, str) for n in names):
            raise TypeError(f"{name}.{attribute} must be a tuple of names, not {names!r}.")

    for attribute in ("action_names", "action_glyphs"):
        names = getattr(task, attribute)
        if names is not None and len(names) != task.n_actions:
            raise ValueError(
                f"{name} has {len(names)} {attribute} for {task.n_actions} actions. "
                "Give one for each action."
            )


def _check_columns(task: Any, name: str) -> None:
    n_columns = len(task.state_names)
    all_are_pairs = all(np.shape(pair) == (2,) for pair in task.bounds)
    if len(task.bounds) != n_columns or not all_are_pairs:
        raise ValueError(f"{name}.bounds must hold a (low, high) for each of {task.state_names}.")

    if np.ndim(task.angles) != 1 or not all(column in range(n_columns) for column in task.angles):
        raise ValueError(f"{name}.angles must be a tuple of column numbers, not {task.angles!r}.")


def _check_field_values(task: Any) -> None:
    for field, field_type in numeric_fields(task).items():
        value = getattr(task, field)
        if field_type is bool:
            if not isinstance(value, bool | np.bool_):
                raise ValueError(f"{field} must be True or False, not {value!r}.")
        elif not isinstance(value, Real) or math.isnan(value):
            raise ValueError(f"{field} must be a number, not {value!r}.")


def numeric_fields(task: Any) -> dict[str, type]:
    """Return the type (bool, int or float) of each physical parameter that is a number.

    The type is the declared one. A field that is declared as something else, such as
    `float | None`, is judged by the value that it holds.
    """
    types: dict[str, type] = {}
    for field in dataclasses.fields(task):
        if field.name in NOT_PHYSICAL or not field.init:
            continue
        # Under `from __future__ import annotations`, the declared type is already a string.
        declared = str(getattr(field.type, "__name__", field.type))
        value = getattr(task, field.name)
        if declared in NUMERIC_TYPES:
            types[field.name] = NUMERIC_TYPES[declared]
        elif isinstance(value, bool):
            types[field.name] = bool
        elif isinstance(value, Real):
            types[field.name] = float
    return types


def starts(task: Dynamics, n: int, rng: np.random.Generator) -> Array:
    """Call `task.sample_starts`, and check that it returned n states."""
    return states(task, "sample_starts", task.sample_starts(n, rng), n)


def states(task: Dynamics, method: str, returned: Array, n: int) -> Array:
    """Check that the task's `method` returned n states, and convert them to floats."""
    shape = (n, len(task.state_names))
    return _with_shape(task, method, "states", returned, shape).astype(float)


def noise(task: Dynamics, n: int, rng: np.random.Generator) -> Array:
    """Call `task.noise`, and check that it returned n rows."""
    drawn = np.asarray(task.noise(n, rng))
    shape = (n, *drawn.shape[1:])
    return _with_shape(task, "noise", "an array", drawn, shape)


def advance(task: Dynamics, states: Array, actions: Array, noise: Array) -> Outcome:
    """Call `task.advance`, check its result, and convert that to float and boolean arrays."""
    name = type(task).__name__
    # The task gets copies, so it is free to overwrite its arguments.
    outcome = task.advance(states.copy(), actions.copy(), noise)
    if not isinstance(outcome, tuple | list) or len(outcome) != 3:
        raise TypeError(
            f"{name}.advance must return three arrays: next_states, rewards and terminated."
        )
    next_states = _with_shape(task, "advance", "next_states", outcome[0], states.shape)
    next_states = next_states.astype(float)
    rewards = _with_shape(task, "advance", "rewards", outcome[1], actions.shape).astype(float)
    flags = _with_shape(task, "advance", "terminated", outcome[2], actions.shape)

    # Flags of 0 and 1 are fine. Other numbers suggest that the arrays are in the wrong order.
    terminated = flags.astype(bool)
    if (terminated != flags).any():
        raise ValueError(
            f"The third array of {name}.advance must be True where it terminated and False "
            "elsewhere. Return next_states, rewards and terminated, in that order."
        )

    # The state after the end of an episode is never used, so it need not be finite.
    state_is_usable = np.isfinite(next_states).all(axis=1) | terminated
    is_valid = np.isfinite(rewards) & state_is_usable
    if not is_valid.all():
        row = np.flatnonzero(~is_valid)[0]
        raise ValueError(
            f"{name}.advance must return finite numbers, but from {states[row]} under action "
            f"{actions[row]} it gave the state {next_states[row]} and the reward {rewards[row]}."
        )
    return next_states, rewards, terminated


def _with_shape(
    task: Dynamics, method: str, what: str, returned: Array, shape: tuple[int, ...]
) -> Array:
    """Convert what a method returned to an array, and check that it has this shape."""
    array = np.asarray(returned)
    if array.shape != shape:
        raise ValueError(
            f"{type(task).__name__}.{method} must return {what} of shape {shape}, with one row "
            f"for each state, but it returned shape {array.shape}."
        )
    return array
