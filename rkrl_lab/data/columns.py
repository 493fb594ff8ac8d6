"""Checks that turn what users pass into arrays that are safe to compute with."""

from collections.abc import Sequence
from typing import Any, TypeGuard

import numpy as np
import pandas as pd

from rkrl_lab._checks import MAX_MAGNITUDE, MAX_TABLE_ENTRIES, check_limit
from rkrl_lab._types import Array

FLAG_WORDS = {"true": True, "1": True, "1.0": True, "false": False, "0": False, "0.0": False}


def refuse_first(name: str, column: pd.Series, bad: Any, advice: str) -> None:
    """Raise for the first bad row of a column, if it has one."""
    if bad.any():
        row = int(np.argmax(bad))
        value = column.iloc[row : row + 1].tolist()[0]
        shown = "empty (NaN)" if pd.isna(value) is True else f"{value!r:.60}"
        raise ValueError(f"{name}, row {column.index[row]}, is {shown}: {advice}.")


def is_plain(values: object, ndim: int, kinds: str = "fiub") -> TypeGuard[Array]:
    """Whether this is an ordinary array of numbers, which needs none of pandas' slow care."""
    return type(values) is np.ndarray and values.ndim == ndim and values.dtype.kind in kinds


def _in_range(numbers: Array) -> bool:
    """A quick test in one pass, which NaN fails too. It may fail numbers just within the limit."""
    return bool(np.vdot(numbers, numbers) <= MAX_MAGNITUDE**2)


def _refuse_masked(name: str, values: Any) -> None:
    if np.ma.isMaskedArray(values) and np.ma.is_masked(values):
        raise ValueError(f"{name}, row {np.argwhere(values.mask)[0, 0]}, is masked.")


def as_column(name: str, values: Any) -> pd.Series:
    _refuse_masked(name, values)
    if isinstance(values, pd.Series):
        return values.astype(object) if values.dtype == "category" else values
    array = np.asarray(values, dtype=None if hasattr(values, "dtype") else object)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise ValueError(f"{name} must hold one value a row, but its shape is {array.shape}.")
    return pd.Series(array).infer_objects()


def as_numbers(name: str, values: Any) -> Array:
    """A new vector of finite floats."""
    if is_plain(values, 1) and _in_range(numbers := values.astype(float)):
        return numbers
    column = as_column(name, values)
    if column.dtype.kind in "mMc":
        raise ValueError(f"{name} must hold real numbers, not {column.dtype}.")
    numbers = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan, copy=True)
    bad = ~(np.abs(numbers) <= MAX_MAGNITUDE)
    if bad.any():
        advice = "expected a finite number"
        if np.isfinite(numbers[bad.argmax()]):
            advice = f"expected a number within ±{MAX_MAGNITUDE:g}"
        elif "," in str(column.iloc[int(bad.argmax())]):
            advice = "expected a number. For decimal commas, use pandas.read_csv(..., decimal=',')"
        refuse_first(name, column, bad, advice)
    return numbers


def as_states(name: str, values: Any, width: int | None = None) -> Array:
    """A new matrix of finite floats, one row a state.

    A vector is one state if `width` is its length, and otherwise a column of scalar states.
    """
    if type(values) is not np.ndarray:
        _refuse_masked(name, values)
    try:
        table = np.asarray(values)
    except ValueError:
        row = next((i for i, s in enumerate(values) if np.shape(s) != np.shape(values[0])), 0)
        raise ValueError(f"{name}, row {row}: all rows must have the same length.") from None
    if table.ndim == 1:
        table = table[:, None] if width in (None, 1) else table[None, :]
    if table.ndim != 2 or table.shape[1] == 0:
        raise ValueError(f"{name} must have one row a state, but its shape is {table.shape}.")
    if width not in (None, table.shape[1]):
        raise ValueError(f"{name} has {table.shape[1]} columns, but a state has {width}.")
    check_limit(f"numbers in {name}", table.size, MAX_TABLE_ENTRIES)
    if table.dtype.kind in "fiub":
        states = np.array(table, dtype=float, order="C")
        if table.dtype.kind != "f" or _in_range(states):
            return states
    columns = [as_numbers(f"{name} column {k}", column) for k, column in enumerate(table.T)]
    return np.column_stack(columns)


def as_named(name: str, values: Any, names: Sequence[str]) -> Array:
    """`as_states`, but a table, or one row of a table, that has these names is read by them."""
    if type(values) is np.ndarray:
        return as_states(name, values, len(names))
    if isinstance(values, pd.Series) and (len(names) > 1 or values.index.dtype.kind == "O"):
        values = values.to_frame().T
    columns = [str(column).strip() for column in getattr(values, "columns", ())]
    wanted = [column.strip() for column in names]
    if lacking := [column for column in wanted if column not in columns]:
        if len(lacking) < len(wanted):
            raise ValueError(f"{name} lacks the columns {lacking}. It has {columns}.")
    elif len(set(wanted)) == len(wanted):
        values = values.iloc[:, [columns.index(column) for column in wanted]]
    return as_states(name, values, len(names))


def as_flags(name: str, values: Any) -> Array:
    """A new boolean vector, from booleans, 0 and 1, or true and false in any case."""
    if is_plain(values, 1):
        flags = values.astype(bool)
        if values.dtype == bool or (flags == values).all():
            return flags
    column = as_column(name, values)
    codes, distinct = pd.factorize(column, use_na_sentinel=False)
    meanings = [FLAG_WORDS.get(str(value).strip().lower()) for value in distinct]
    unknown = np.array([meaning is None for meaning in meanings], dtype=bool)
    refuse_first(name, column, unknown[codes], "expected true, false, 1 or 0")
    return np.array(meanings, dtype=bool)[codes]


def as_weights(name: str, values: Any) -> Array:
    """A new vector of counts or probabilities."""
    weights = as_numbers(name, values)
    if weights.min() < 0:
        refuse_first(name, as_column(name, values), weights < 0, "a weight must be 0 or more")
    if not weights.any():
        raise ValueError(f"{name} is 0 in every row, so there are no transitions.")
    return weights


def fill_unused(next_states: Any, states: Array, terminated: Array) -> Any:
    """Put the state itself where a terminated row has no next state, which nothing reads."""
    if not terminated.any():
        return next_states
    try:
        table = np.ma.filled(np.ma.array(next_states, dtype=float), np.nan)
    except (TypeError, ValueError):  # such as None in place of a whole row
        rows = np.asarray(next_states) if hasattr(next_states, "columns") else next_states
        return [
            state if ended and np.any(pd.isna(row)) else np.ravel(row)
            for row, state, ended in zip(rows, states, terminated, strict=True)
        ]
    if table.size != states.size:
        return next_states
    table = table.reshape(states.shape)
    blank = terminated & np.isnan(table).any(axis=1)
    return np.where(blank[:, None], states, table) if blank.any() else next_states
