"""Observations that have several parts, as those of Gymnasium's Dict and Tuple spaces do.

The parts are put side by side to make one row of numbers. The observation
`{"left": 1, "x": [0.5, 2.0]}` becomes the columns `left`, `x_0` and `x_1`.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from rkrl_lab._types import Array


def split_into_columns(batch: Any, name: str = "") -> dict[str, Array]:
    """Return the columns of a batch of observations, by name.

    `batch` is an array with a row for each observation, or a dictionary or tuple of such batches.
    """
    if isinstance(batch, Mapping | tuple):
        parts = batch.items() if isinstance(batch, Mapping) else enumerate(batch)
        columns: dict[str, Array] = {}
        for key, part in parts:
            part_name = f"{name}_{key}" if name else str(key)
            columns |= split_into_columns(part, part_name)
        return columns

    array = np.atleast_1d(batch)
    if array.ndim == 1:
        return {name: array}
    rows = array.reshape(len(array), np.prod(array.shape[1:]))
    return {f"{name}_{k}": column for k, column in enumerate(rows.T)}


def stack(observations: Sequence[Any]) -> Any:
    """Turn a list of observations into a batch: `[{"x": 1}, {"x": 2}]` gives `{"x": [1, 2]}`."""
    first = observations[0]
    if isinstance(first, Mapping):
        return {key: stack([each.get(key) for each in observations]) for key in first}
    if isinstance(first, tuple):
        return tuple(stack(part) for part in zip(*observations, strict=True))
    return list(observations)
