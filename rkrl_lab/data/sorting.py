"""Sorting millions of rows by several columns, through one whole number a row."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from rkrl_lab._types import Array


def ranks(columns: Iterable[Array]) -> Array:
    """For each row, its place among the distinct rows, sorted by one column after another."""
    key = sort_key(columns)
    if key.max() >= 4 * len(key):
        return pd.factorize(key, sort=True)[0]
    used = np.bincount(key) > 0
    return key if used.all() else (used.cumsum() - 1)[key]


def sort_key(columns: Iterable[Array], first: Array | None = None) -> Array:
    """Whole numbers that sort as the rows do, by `first` and then by the columns."""
    key = first
    for column in columns:
        codes, size = _offsets(column) or _places(column)
        if key is not None:
            if (int(key.max()) + 1) * size >= 2**62:
                key = pd.factorize(key, sort=True)[0]
            codes += key * size
        key = codes
        if size == len(key) and column[0] % 1:
            break  # a column of measurements has left no ties
    assert key is not None
    return key


def merge_equal(key: Array, rewards: Array, weights: Array) -> tuple[Array, Array]:
    """The first row and the total weight of each distinct (key, reward), in rising order."""
    order, new_key = _stable_sort(key)
    if new_key.all():
        return order, weights[order]
    if (_changes(rewards[order]) > new_key).any():
        by_reward = rewards.argsort()
        order = by_reward[_stable_sort(key[by_reward])[0]]
        starts = np.flatnonzero(new_key | _changes(rewards[order]))
        first = np.minimum.reduceat(order, starts)
    else:
        starts = np.flatnonzero(new_key)
        first = order[starts]
    if weights.min() == weights.max():
        return first, weights[0] * np.diff(starts, append=len(order))
    return first, np.add.reduceat(weights[order], starts)


def _stable_sort(key: Array) -> tuple[Array, Array]:
    """The order that sorts the keys, and where in it a new key begins."""
    bits = len(key).bit_length()
    if int(key.max()).bit_length() + bits > 63:
        key = pd.factorize(key, sort=True)[0]
    # With the row's number in its low bits, sort does argsort's job several times as fast.
    tagged, order = key << bits, np.arange(len(key))
    tagged |= order
    tagged.sort()
    np.bitwise_and(tagged, (1 << bits) - 1, out=order)
    tagged >>= bits
    return order, _changes(tagged)


def _changes(values: Array) -> Array:
    return np.r_[True, values[1:] != values[:-1]]


def _offsets(column: Array) -> tuple[Array, int] | None:
    """A short cut for whole numbers in a narrow range."""
    if column[0] % 1:
        return None
    low, high = float(column.min()), float(column.max())
    if high - low > len(column) or abs(low) > 2**53:
        return None
    whole = column.astype(np.int64)
    if not (whole == column).all():
        return None
    whole -= int(low)
    return whole, int(high - low) + 1


def _places(column: Array) -> tuple[Array, int]:
    """Each value's place among the distinct ones. 0.1 + 0.2 counts as 0.3."""
    codes, values = pd.factorize(column, sort=True)
    apart = np.diff(values) > min(0.5, 1e-14 * np.median(np.abs(values)))
    return codes if apart.all() else np.r_[0, apart.cumsum()][codes], 1 + int(apart.sum())
