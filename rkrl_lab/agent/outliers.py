"""Cells far outside their column, such as -9999 for a missing reading."""

import numpy as np

from rkrl_lab._types import Array

FAR = 5  # widths of the bulk of a column
GAP = 3  # widths of all that is left of it


def wild_cells(table: Array) -> Array:
    """True for a cell that is far from its column's bulk, with a wide empty gap between them.

    A long tail has no such gap, and a column that is nearly constant has no bulk to go by.
    """
    wild = np.zeros(table.shape, dtype=bool)
    if len(table) < 20:
        return wild
    tails = np.array([0.1, 0.01, 0.001])
    sample = table[:: 1 + len(table) // 20_000]
    lows, highs = np.split(np.quantile(sample, np.r_[tails, 1 - tails], 0, method="nearest"), 2)
    for k, column in enumerate(table.T):
        narrowest = np.argmax(highs[:, k] > lows[:, k])
        low, high = lows[narrowest, k], highs[narrowest, k]
        far = np.abs(column - (low + high) / 2) > FAR * (high - low)
        if high > low and far.any():
            wild[:, k] = _past_a_gap(column, far, column[~far].min(), column[~far].max())
    return wild


def _past_a_gap(column: Array, far: Array, low: float, high: float) -> Array:
    """Widen [low, high] by the far values, nearest first, until the next is too long a jump."""
    values = np.unique(column[far])
    for value in values[np.abs(values - (low + high) / 2).argsort()]:
        if max(low - value, value - high) > GAP * (high - low):
            break
        low, high = min(low, value), max(high, value)
    return (column < low) | (column > high)
