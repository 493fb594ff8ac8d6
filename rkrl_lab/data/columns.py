"""Checks that turn what users pass into arrays that are safe to compute with."""

import re
from collections.abc import Sequence
from math import isfinite
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rkrl_lab._checks import MAX_MAGNITUDE, MAX_TABLE_ENTRIES, check_limit
from rkrl_lab._types import Array
from rkrl_lab.data.containers import as_array, as_frame, as_series, holds_vectors
from rkrl_lab.data.words import folded, is_name, match_columns

TRUE = re.compile(r"true|t|yes|y|1([.,]0{0,2})?|1\.0+(e\+0+)?")
FALSE = re.compile(r"false|f|no|n|0([.,]0*)?(e\+0+)?")


def first_bad(name: object, column: pd.Series, bad: ArrayLike) -> str:
    row = int(np.argmax(bad))
    value = column.iloc[row : row + 1].tolist()[0]
    shown = "empty (NaN)" if pd.isna(value) is True else f"{value!r:.60}"
    return f"{name}, row {column.index[row]}, is {shown}"


def refuse_first(name: object, column: pd.Series, bad: ArrayLike, advice: str) -> None:
    """Raise for the first bad row of a column, if it has one. A table's last may be no step."""
    if np.any(bad):
        if str(name).startswith("Column") and np.argmax(bad) == len(column) - 1 > 1:
            advice += ". If the row is a total or a note at the foot of the table, delete it"
        raise ValueError(f"{first_bad(name, column, bad)}: {advice}.")


def as_column(name: str, values: ArrayLike) -> pd.Series:
    """A Series of single values."""
    column = as_series(values)
    if len(column) and np.ndim(column.iloc[0]):
        shape = (len(column), *np.shape(column.iloc[0]))
        raise ValueError(f"{name} must hold one value a row, but its shape is {shape}.")
    return column.astype(object) if column.dtype == "category" else column


def as_numbers(name: str, values: ArrayLike) -> Array:
    """A new vector of finite floats."""
    column = as_column(name, values)
    if column.dtype.kind in "mMc":
        raise ValueError(f"{name} must hold real numbers, not {column.dtype}.")
    numbers = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan, copy=True)
    bad = ~(np.abs(numbers) <= MAX_MAGNITUDE)
    if bad.any():
        refuse_first(name, column, bad, _number_advice(column, numbers, int(bad.argmax())))
    return numbers


def as_weights(name: str, values: ArrayLike) -> Array:
    """A new vector of counts or probabilities."""
    weights = as_numbers(name, values)
    refuse_first(name, as_column(name, values), weights < 0, "a weight must be 0 or more")
    if not weights.any():
        raise ValueError(f"{name} is 0 in every row, so there are no transitions.")
    return weights


def as_flags(name: str, values: ArrayLike) -> Array:
    """A new boolean vector, from 1 and 0, true and false, yes and no, or their initials."""
    column = as_column(name, values)
    codes, distinct = pd.factorize(column, use_na_sentinel=False)
    true, false = (
        np.array([bool(words.fullmatch(folded(value))) for value in distinct], dtype=bool)
        for words in (TRUE, FALSE)
    )
    refuse_first(name, column, ~(true | false)[codes], "expected true, false, yes, no, 1 or 0")
    return true[codes]


def as_episodes(name: str, values: ArrayLike) -> Array:
    """A new vector of whole numbers. Other names are numbered in the order that they appear."""
    column = as_column(name, values)
    refuse_first(name, column, column.isna(), "every row needs an episode")
    return np.array(column if column.dtype.kind in "iu" else pd.factorize(column)[0], np.int64)


def as_states(name: str, values: ArrayLike, width: int | None = None) -> Array:
    """A new matrix of finite floats, one row a state.

    A vector is one state if `width` is its length, and otherwise a column of scalar states.
    """
    table = as_array(name, values)
    if table.ndim == 1:
        table = table[:, None] if width in (None, 1) else table[None, :]
    if table.ndim != 2 or table.shape[1] == 0:
        raise ValueError(f"{name} must have one row a state, but its shape is {table.shape}.")
    if width not in (None, table.shape[1]):
        hint = " If this is one state, flatten it." * (table.size == width)
        raise ValueError(f"{name} has {table.shape[1]} columns, but a state has {width}.{hint}")
    check_limit(f"numbers in {name}", table.size, MAX_TABLE_ENTRIES)
    if table.dtype.kind in "fiub" and np.abs(table).max(initial=0).item() <= MAX_MAGNITUDE:
        return np.array(table, float, order="C")
    return np.column_stack([as_numbers(f"{name} column {k}", c) for k, c in enumerate(table.T)])


def as_next_states(values: Array, states: Array, terminated: Array) -> Array:
    """A terminated row that has no next state gets its own state, which nothing reads."""
    table = values.reshape(len(states), -1)
    blank = terminated & pd.isna(table).any(axis=1)
    if blank.all():
        table = states
    elif blank.any() and table.shape == states.shape:
        table = np.where(blank[:, None], states, table)
    return as_states("next_states", table, states.shape[1])


def by_name(name: str, values: Any, names: Sequence[str]) -> ArrayLike:
    """The columns of these names, if this is a table, or one row of a table, that has them."""
    if type(values) is list and values and type(values[0]) is list:  # plain rows
        return values
    if isinstance(values, pd.Series) and (len(names) > 1 or values.index.dtype.kind == "O"):
        values = values.to_numpy() if holds_vectors(values) else values.to_frame().T
    if (frame := as_frame(values)) is None:
        return values
    positions = match_columns(name, list(frame.columns), names)
    return frame if positions is None else frame.iloc[:, positions]


def _number_advice(column: pd.Series, numbers: Array, row: int) -> str:
    if numbers[row] == -np.inf:
        return (
            "expected a finite number. If a reward of -inf marks an action that the state does "
            "not allow, leave the row out. If it marks a disaster, give that a finite cost"
        )
    if not (isinstance(cell := column.iloc[row], str) and np.isnan(numbers[row])):
        return "expected a finite number" + f" within ±{MAX_MAGNITUDE:g}" * isfinite(numbers[row])
    are_words = np.isnan(numbers).mean() > 0.5
    if are_words and is_name(cell):
        return (
            "expected a number. A state is numbers, or one column of names. For words beside "
            "other columns, make a column of 0 and 1 for each word, as pandas.get_dummies(table, "
            "columns=[...]) does, and use those in the state and the next state"
        )
    return (
        "expected one number, such as -1250.5, with a minus sign in front, a decimal point and "
        "no unit. If the cell holds several, split it into columns"
    ) + ". If it is a state's name, list the names in state_labels" * int(are_words)
