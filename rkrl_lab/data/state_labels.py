"""States that are names, such as "wet" or a board written as text."""

import re

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rkrl_lab._types import Array
from rkrl_lab.data.columns import as_column, refuse_first
from rkrl_lab.data.containers import holds_vectors
from rkrl_lab.data.words import MISSING

# A number, perhaps with a unit: 3, 1e-3, $3, 12 kg, (1.5) or x=0.5, but not s1 or 10-20.
MEASURE = re.compile(r"[-+−(\s$€£]*\.?\d+([.,\s'’]\d+|[eE][-+]?\d+)*[^\d.]*\.?|\D*\d+[.,]\d+\D*")


def are_names(states: Array) -> bool:
    """Whether this is one column, most of whose cells are text that is no number."""
    if states.dtype.kind not in "OUT" or states.size != len(states):
        return False
    cells = pd.Series(states.ravel()[:: 1 + len(states) // 1000], dtype=object).dropna()
    return not holds_vectors(cells) and 2 * sum(map(_is_name, cells)) > len(cells)


def _is_name(cell: object) -> bool:
    is_text = isinstance(cell, str) and cell.strip().lower() not in {*MISSING, "true", "false"}
    return is_text and not MEASURE.fullmatch(str(cell))


def find_labels(*columns: Array) -> Array:
    """The names that occur, sorted."""
    cells = pd.concat([as_column("states", column) for column in columns]).dropna()
    return np.unique(np.array(cells.unique(), dtype=str))


def as_state_labels(labels: ArrayLike) -> Array:
    labels = np.array(labels, dtype=str)
    if labels.ndim != 1 or len(set(labels.tolist())) < len(labels):
        raise ValueError(f"state_labels must name each state once, not {labels!s:.200}.")
    return labels


def positions(name: str, states: Array, labels: Array, refuse_unknown: bool = True) -> Array:
    """Each name's position in `labels`: -1 if it has none, and NaN for an empty cell.

    A column of numbers holds positions already.
    """
    column = as_column(name, states).infer_objects()
    if column.dtype.kind in "fiu":
        found = column.to_numpy(float, na_value=np.nan)
    else:
        found = pd.Index(labels).get_indexer(column.astype(str))
        found = np.where(column.isna(), np.nan, found)
    if refuse_unknown:
        unknown = (found < 0) | (found >= len(labels)) | (found % 1 > 0)
        refuse_first(name, column, unknown, "expected one of state_labels, or its position there")
    return found
