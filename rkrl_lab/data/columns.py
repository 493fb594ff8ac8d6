"""Checks that turn what users pass into arrays that are safe to compute with."""

import re
from collections.abc import Sequence
from typing import TypeGuard

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rkrl_lab._checks import MAX_MAGNITUDE, MAX_TABLE_ENTRIES, check_limit
from rkrl_lab._types import Array
from rkrl_lab.data.containers import as_frame, as_series, holds_vectors, split_vectors
from rkrl_lab.data.words import folded, match_columns

TRUE = re.compile(r"true|t|yes|y|1([.,]0{0,2})?|1\.0+(e\+0+)?")
FALSE = re.compile(r"false|f|no|n|0([.,]0*)?(e\+0+)?")
NAMED_STATES = (
    "states must be numbers. If these are names, give each name a number, the same in states "
    "and next states. Unless their order means something, fit with metric='discrete'"
)


def refuse_first(name: str, column: pd.Series, bad: ArrayLike, advice: str) -> None:
    """Raise for the first bad row of a column, if it has one."""
    if np.any(bad):
        row = int(np.argmax(bad))
        value = column.iloc[row : row + 1].tolist()[0]
        shown = "empty (NaN)" if pd.isna(value) is True else f"{value!r:.60}"
        raise ValueError(f"{name}, row {column.index[row]}, is {shown}: {advice}.")


def is_plain(values: object, ndim: int, kinds: str = "fiub") -> TypeGuard[Array]:
    """Whether this is an ordinary array of numbers, which needs none of pandas' slow care."""
    return type(values) is np.ndarray and values.ndim == ndim and values.dtype.kind in kinds


def as_column(name: str, values: ArrayLike) -> pd.Series:
    """A Series of single values."""
    _refuse_masked(name, values)
    column = as_series(values)
    if len(column) and np.ndim(column.iloc[0]):
        shape = (len(column), *np.shape(column.iloc[0]))
        raise ValueError(f"{name} must hold one value a row, but its shape is {shape}.")
    return column.astype(object) if column.dtype == "category" else column


def as_numbers(name: str, values: ArrayLike) -> Array:
    """A new vector of finite floats."""
    if is_plain(values, 1) and _in_range(numbers := values.astype(float)):
        return numbers
    column = as_column(name, values)
    if column.dtype.kind in "mMc":
        raise ValueError(f"{name} must hold real numbers, not {column.dtype}.")
    numbers = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan, copy=True)
    bad = ~(np.abs(numbers) <= MAX_MAGNITUDE)
    if bad.any():
        first = int(bad.argmax())
        refuse_first(name, column, bad, _number_advice(column.iloc[first], numbers[first]))
    return numbers


def as_rewards(name: str, values: ArrayLike) -> Array:
    """`as_numbers`, with the way forward for a reward of -inf."""
    try:
        return as_numbers(name, values)
    except ValueError:
        column = as_column(name, values)
        advice = (
            "rewards must be finite. If it marks an action that the state does not allow, leave "
            "the row out. If it marks a disaster, give that a finite cost"
        )
        refuse_first(name, column, pd.to_numeric(column, errors="coerce").isin([-np.inf]), advice)
        raise


def as_weights(name: str, values: ArrayLike) -> Array:
    """A new vector of counts or probabilities."""
    weights = as_numbers(name, values)
    if (weights < 0).any():
        refuse_first(name, as_column(name, values), weights < 0, "a weight must be 0 or more")
    if not weights.any():
        raise ValueError(f"{name} is 0 in every row, so there are no transitions.")
    return weights


def as_flags(name: str, values: ArrayLike) -> Array:
    """A new boolean vector, from 1 and 0, true and false, yes and no, or their initials."""
    if is_plain(values, 1):
        flags = values.astype(bool)
        if values.dtype == bool or (flags == values).all():
            return flags
    column = as_column(name, values)
    codes, distinct = pd.factorize(column, use_na_sentinel=False)
    true, false = (
        np.array([bool(words.fullmatch(folded(value))) for value in distinct], dtype=bool)
        for words in (TRUE, FALSE)
    )
    refuse_first(name, column, ~(true | false)[codes], "expected true, false, yes, no, 1 or 0")
    return true[codes]


def as_state_column(name: str, values: ArrayLike) -> Array:
    """`as_numbers`, with the way forward for states that are words."""
    try:
        return as_numbers(name, values)
    except ValueError:
        column = as_column(name, values).dropna()
        words = [isinstance(cell, str) and cell[:1].isalpha() for cell in column]
        if 2 * sum(words) > len(words):
            refuse_first(name, column, words, NAMED_STATES)
        raise


def as_states(name: str, values: ArrayLike, width: int | None = None) -> Array:
    """A new matrix of finite floats, one row a state. A state of several axes is flattened.

    A vector is one state if `width` is its length, and otherwise a column of scalar states.
    """
    table = values if type(values) is np.ndarray else as_array(name, values)
    if table.dtype.kind in "OU" and table.shape[1:] in ((), (1,)) and holds_vectors(table.ravel()):
        table = split_vectors(name, pd.Series(table.ravel())).to_numpy()
    if table.ndim == 1:
        table = table[:, None] if width in (None, 1) else table[None, :]
    elif table.ndim > 2 and table.size:
        table = table.reshape(len(table), -1)
    if table.ndim != 2 or table.shape[1] == 0:
        raise ValueError(f"{name} must have one row a state, but its shape is {table.shape}.")
    if width not in (None, table.shape[1]):
        hint = " If this is one state, flatten it." * (table.size == width)
        raise ValueError(f"{name} has {table.shape[1]} columns, but a state has {width}.{hint}")
    check_limit(f"numbers in {name}", table.size, MAX_TABLE_ENTRIES)
    if table.dtype.kind in "fiub":
        states = np.array(table, dtype=float, order="C")
        if table.dtype.kind != "f" or _in_range(states):
            return states
    columns = [as_state_column(f"{name} column {k}", column) for k, column in enumerate(table.T)]
    return np.column_stack(columns)


def as_named(name: str, values: ArrayLike, names: Sequence[str]) -> Array:
    """`as_states`, but a table, or one row of a table, that has these names is read by them."""
    if type(values) is np.ndarray and values.dtype.names is None:
        return as_states(name, values, len(names))
    if isinstance(values, pd.Series) and (len(names) > 1 or values.index.dtype.kind == "O"):
        values = values.to_numpy() if holds_vectors(values) else values.to_frame().T
    frame = as_frame(values)
    if frame is None:
        return as_states(name, values, len(names))
    positions = match_columns(name, list(frame.columns), names)
    return as_states(name, frame if positions is None else frame.iloc[:, positions], len(names))


def as_episodes(name: str, values: ArrayLike) -> Array:
    """A new vector of whole numbers. Other names are numbered in the order that they appear."""
    column = as_column(name, values)
    refuse_first(name, column, column.isna(), "every row needs an episode")
    return np.array(column if column.dtype.kind in "iu" else pd.factorize(column)[0], np.int64)


def as_array(name: str, values: ArrayLike) -> Array:
    """An array in which text leaves the numbers and the empty cells beside it as they are."""
    _refuse_masked(name, values)
    try:
        array = np.asarray(values)
        return np.array(values, dtype=object) if array.dtype.kind == "U" else array
    except ValueError:
        shapes = [np.array(row, dtype=object).shape for row in np.array(values, dtype=object)]
        row = next((k for k, shape in enumerate(shapes) if shape != shapes[0]), 0)
        raise ValueError(f"{name}, row {row}: all rows must have the same length.") from None


def _in_range(numbers: Array) -> bool:
    """A quick test in one pass, which NaN fails too. It may fail numbers just within the limit."""
    return bool(np.einsum("i,i", numbers.ravel(), numbers.ravel()) <= MAX_MAGNITUDE**2)


def _refuse_masked(name: str, values: object) -> None:
    if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        raise ValueError(f"{name}, row {np.argwhere(values.mask)[0, 0]}, is masked.")


def _number_advice(cell: object, number: float) -> str:
    text = folded(cell)
    if np.isfinite(number):
        return f"expected a number within ±{MAX_MAGNITUDE:g}"
    if re.fullmatch(r"\([\d.,]+\)|[\d.,]+-", text):
        return "expected a number. Write a negative one with a minus sign in front"
    if re.fullmatch(r"[-−]?\d+,\d+|−[\d.]+", text):
        return "expected a number, with a plain minus, a decimal point and no thousands separator"
    if re.fullmatch(r"(-?[\d.]+[,; ]+)+-?[\d.]+", text):
        return "expected one number. If the cell holds several, split it into columns"
    if isinstance(cell, str) and re.fullmatch(r"[^\d#]*[\d.,]+\D*", text):
        return "expected a finite number, with no unit or other text beside it"
    return "expected a finite number"
