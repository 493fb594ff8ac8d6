"""Finding outliers: cells far outside their column, such as -9999 for a missing reading.

They must not set the scale of the metric, or all other states would seem equally near. But they
may be real, as when a machine overheats, so in all else they count like any other state.
"""

import numpy as np

from rkrl_lab._types import Array

JUMP = 5  # a long tail, with no gap in it, grows by smaller factors than this
FEWEST_ORDINARY = 20  # cells. With fewer, we cannot tell what is ordinary.


def far_cells(table: Array) -> Array:
    """Mark the outliers in a table of shape (n, d). The result has the same shape.

    In each column we sort the cells by their distance from the median. If, among the farthest
    fifth, one distance is more than 5 times the one before, all from there on are outliers.
    """
    is_far = np.zeros(table.shape, dtype=bool)
    if len(table) == 0:
        return is_far
    for c, column in enumerate(table.T):
        median = np.median(column)
        distance = np.abs(column - median)
        nonzero = np.sort(distance[distance > 1e-12 * abs(median)])
        tail = nonzero[max(FEWEST_ORDINARY, len(nonzero) * 4 // 5) :]
        is_before_jump = tail[1:] > JUMP * tail[:-1]
        last_ordinary = tail[:-1][is_before_jump].min(initial=np.inf)
        is_far[:, c] = distance > last_ordinary
    return is_far


def has_far_cell(table: Array) -> Array:
    """Mark the rows that hold an outlier. The result has shape (n,)."""
    return np.asarray(far_cells(table).any(axis=1))


def ordinary_rows(table: Array) -> Array | slice:
    """Return an index of the rows that hold no outlier, or of all rows if every row holds one."""
    is_far = has_far_cell(table)
    if is_far.all() or not is_far.any():
        return slice(None)
    return np.flatnonzero(~is_far)


def varying_columns(table: Array) -> Array:
    """Mark the columns that change by more than rounding error. The result has shape (d,)."""
    # For a tall table, one column at a time is quicker than min(axis=0).
    low = np.array([column.min() for column in table.T])
    high = np.array([column.max() for column in table.T])
    return high - low > 1e-14 * np.maximum(np.abs(low), np.abs(high))
