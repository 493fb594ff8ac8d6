"""Errors and warnings that point to a row of the user's data."""

import inspect
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

_is_quiet = ContextVar("is_quiet", default=False)


def describe_first(column: pd.Series, is_bad: ArrayLike) -> str:
    """Name the first bad cell, as in "Column 'x', row 3, is 'abc'"."""
    position = int(np.argmax(is_bad))
    value = column.iloc[position : position + 1].tolist()[0]  # as Python's type, not NumPy's
    shown = "empty (NaN)" if pd.isna(value) is True else f"{value!r:.60}"
    return f"{column.name}, row {column.index[position]}, is {shown}"


def refuse_first(column: pd.Series, is_bad: ArrayLike, advice: str) -> None:
    """If any cell is bad, raise a ValueError that names the first and gives the advice.

    The message calls the column by its `name`, and the row by its label in the index.
    """
    if not np.any(is_bad):
        return
    is_from_table = str(column.name).startswith("Column")
    is_last_row = np.argmax(is_bad) == len(column) - 1
    if is_from_table and is_last_row and len(column) > 2:
        advice += ". If the row is a total or a note at the foot of the table, delete it"
    raise ValueError(f"{describe_first(column, is_bad)}: {advice}.")


def warn(message: str) -> None:
    """Give a warning that points to the user's own line, and not to a line of this package."""
    if _is_quiet.get():
        return
    level = 1
    frame = inspect.currentframe()
    while frame is not None and frame.f_globals.get("__name__", "").startswith("rkrl_lab."):
        frame = frame.f_back
        level += 1
    warnings.warn(message, stacklevel=level)


@contextmanager
def quietly() -> Iterator[None]:
    """Silence `warn` in this thread, for fits and queries that the user did not make directly."""
    token = _is_quiet.set(True)
    try:
        yield
    finally:
        _is_quiet.reset(token)
