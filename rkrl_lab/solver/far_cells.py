"""Cells far outside their column: a rare real state, or -9999 for a missing reading.

They must not set the scale of the metric. In all else they count like any other state.
"""

import numpy as np

from rkrl_lab._types import Array

JUMP = 5  # a long tail grows by smaller factors than this


def far_cells(table: Array) -> Array:
    """True beyond a jump in the distances from a column's median, among their largest fifth."""
    far = np.zeros(table.shape, dtype=bool)
    for k, column in enumerate(table.T if len(table) else ()):
        middle = np.median(column)
        distance = np.abs(column - middle)
        tail = np.sort(distance[distance > 1e-12 * abs(middle)])
        tail = tail[max(20, len(tail) * 4 // 5) :]  # a few values make no bulk
        far[:, k] = distance > tail[:-1][tail[1:] > JUMP * tail[:-1]].min(initial=np.inf)
    return far


def tame_rows(table: Array) -> Array | slice:
    """The rows that hold no far cell."""
    far = far_cells(table).any(axis=1)
    return np.flatnonzero(~far) if far.any() and not far.all() else slice(None)


def varying(states: Array) -> Array:
    """The columns that change by more than rounding error."""
    low, high = np.transpose([(column.min(), column.max()) for column in states.T])
    return high - low > 1e-14 * np.maximum(-low, high)
