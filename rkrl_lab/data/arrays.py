"""Checks that span several of the arrays of `Transitions`."""

from collections.abc import Sized

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rkrl_lab import _checks
from rkrl_lab._types import Array
from rkrl_lab.data.columns import as_states
from rkrl_lab.data.containers import as_frame
from rkrl_lab.data.words import match_columns


def common_length(arrays: dict[str, ArrayLike]) -> int:
    lengths = {}
    for name, array in arrays.items():
        if not isinstance(array, Sized) or getattr(array, "ndim", 1) == 0:
            raise ValueError(f"{name} must have one row a transition, not {array!r}.")
        lengths[name] = len(array)
    _checks.check_limit("transitions", max(lengths.values()), _checks.MAX_TRANSITIONS)
    if len(set(lengths.values())) > 1:
        raise ValueError(f"The arrays must have equal lengths, but they have {lengths}.")
    if lengths["states"] == 0:
        raise ValueError("There are no transitions: states has no rows.")
    return lengths["states"]


def align_tables(
    states: ArrayLike, next_states: ArrayLike
) -> tuple[ArrayLike, ArrayLike, list[str]]:
    """Both arguments, with next_states' columns in the order of states', and those names."""
    first, second = as_frame(states), as_frame(next_states)
    if first is None:
        return states, next_states if second is None else second, []
    names = [str(label[-1] if isinstance(label, tuple) else label) for label in first.columns]
    if second is None:
        return first, next_states, names
    try:
        positions = match_columns("next_states", list(second.columns), names)
    except ValueError:  # as for lagged columns: the states x0, x1 lead to x1, x2
        positions = None
    return first, second if positions is None else second.iloc[:, positions], names


def as_next_states(values: ArrayLike, states: Array, terminated: Array) -> Array:
    """A terminated row that has no next state gets its own state, which nothing reads."""
    try:
        return as_states("next_states", values, states.shape[1])
    except ValueError:
        if not terminated.any():
            raise
    try:
        table: Array = np.ma.filled(np.ma.array(values, dtype=float), np.nan).reshape(
            len(states), -1
        )
        blank = np.isnan(table).any(axis=1)
    except (TypeError, ValueError):  # such as None in place of a whole row
        rows = values.to_numpy() if isinstance(values, pd.DataFrame) else values
        filled = [
            state if ended and np.any(pd.isna(row)) else np.ravel(row)
            for row, state, ended in zip(rows, states, terminated, strict=True)  # type: ignore[arg-type]
        ]
        return as_states("next_states", filled, states.shape[1])
    if table.shape == states.shape:
        table = np.where((terminated & blank)[:, None], states, table)
    return as_states("next_states", table, states.shape[1])
