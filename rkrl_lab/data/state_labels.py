"""States that are names, such as "wet" or a board written as text."""

import warnings
from difflib import get_close_matches

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rkrl_lab._types import Array
from rkrl_lab.data.columns import as_column, refuse_first
from rkrl_lab.data.words import is_name


def are_names(states: Array) -> bool:
    """Whether this is one column, most of whose cells are text that is no number."""
    if states.dtype.kind not in "OUT" or states.size != len(states):
        return False
    cells = pd.Series(states.ravel()[:: 1 + len(states) // 1000], dtype=object).dropna()
    return 2 * sum(map(is_name, cells)) > len(cells)


def as_state_labels(given: ArrayLike | None, *columns: Array) -> Array:
    """The names as given, or else those that occur in these columns, sorted."""
    if given is None:
        cells = pd.concat([as_column("next_states", column) for column in columns]).dropna()
        return np.array(sorted(cell for cell in cells.unique() if isinstance(cell, str)))
    labels = np.array(as_column("state_labels", given), dtype=str)
    if len(np.unique(labels)) < len(labels):
        raise ValueError(f"state_labels must name each state once, not {labels!s:.200}.")
    return labels


def positions(name: str, states: ArrayLike, labels: Array, refuse_unknown: bool = True) -> Array:
    """Each name's position in `labels`, or else -1. A column of numbers holds positions already."""
    column = as_column(name, states).infer_objects()
    if column.dtype.kind in "fiu":
        found = column.to_numpy(float, na_value=np.nan)
    else:
        known, names = pd.Index(labels), column.astype(str)
        found = known.get_indexer(names.where(names.isin(known), names.str.strip()))
        found = np.where(column.isna(), np.nan, found)
    if refuse_unknown:
        unknown = (found < 0) | (found >= len(labels)) | (found % 1 > 0)
        refuse_first(name, column, unknown, "expected one of state_labels, or its position there")
    elif (found < 0).any():
        first = column.iloc[int(np.argmax(found < 0))]
        near = get_close_matches(str(first), labels.tolist(), 1)
        advice = f" Did you mean {near[0]!r}?" if near else ""
        warnings.warn(
            f"{first!r} is not in the log, so nothing is known of it.{advice}", stacklevel=5
        )
    return found
