"""Convert the tables that a user passes, such as P and Φ, to arrays, and check them."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rkrl_lab._checks import MAX_TABLE_ENTRIES, check_limit
from rkrl_lab._types import Array


def as_dense(name: str, values: Any) -> Array:
    """Convert an array, a sparse array or a list of sparse matrices to an array of floats."""
    is_object_array = getattr(values, "dtype", None) == np.dtype(object)
    is_list = isinstance(values, list | tuple) or is_object_array
    parts = list(values) if is_list else [values]

    # A small sparse matrix can be huge when it is dense, so check the size first.
    n_entries = sum(math.prod(part.shape) for part in parts if _is_sparse(part))
    check_limit(f"entries in {name}, which is held dense", n_entries, MAX_TABLE_ENTRIES)
    parts = [part.toarray() if _is_sparse(part) else part for part in parts]

    try:
        table = np.asarray(parts if is_list else parts[0])
        # Floats keep their type, so that `as_stochastic` knows how precise they are.
        return table if np.issubdtype(table.dtype, np.floating) else table.astype(float)
    except (TypeError, ValueError):
        raise ValueError(
            f"{name} must be an array of numbers, and all its rows must have the same length."
        ) from None


def as_stochastic(name: str, values: ArrayLike) -> Array:
    """Check that each row is a probability distribution, and return a copy in double precision."""
    given = as_dense(name, values)
    table = given.astype(float)
    is_low_precision = given.dtype.itemsize < 8  # such as float32
    tolerance = 16 * np.finfo(given.dtype).eps if is_low_precision else 1e-9

    sums = table.sum(axis=-1)
    smallest = table.min(axis=-1)
    is_valid = (smallest >= 0) & (np.abs(sums - 1) <= tolerance)
    if not is_valid.all():
        row = tuple(np.argwhere(~is_valid)[0].tolist())
        message = (
            f"{name} must be row-stochastic, with no entry below 0 and rows that sum to 1. "
            f"Row {list(row)} sums to {sums[row]:.10g}, and its least entry is {smallest[row]:g}."
        )
        if smallest[row] >= 0 and abs(sums[row] - 1) < 0.02:
            message += " If that is due to rounding, divide each row by its sum."
        raise ValueError(message)

    if is_low_precision:
        # With γ near 1, even a tiny error in a row's sum would cause a large error in the values.
        table = table / sums[..., None]
    return table


def _is_sparse(matrix: object) -> bool:
    return hasattr(matrix, "toarray")
