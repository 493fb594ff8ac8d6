"""A sweep's settings, and the columns that they take in its table."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from rkrl_lab.agent.settings import SETTINGS

Grid = Mapping[str, Iterable[Any]]
Setting = dict[str, Any]
DATA_SETTINGS = ("n_samples", "hold")


def expand(grid: Grid | Iterable[Grid], defaults: Setting) -> list[Setting]:
    """Every combination, once. Names that come first in `defaults` change slowest."""
    parts = [grid] if isinstance(grid, Mapping) else list(grid)
    for part in parts:
        if not isinstance(part, Mapping):
            raise TypeError(f"grid must be a dictionary of lists, or a list of them, not {grid!r}.")
        for name, values in part.items():
            if name not in defaults:
                raise ValueError(f"grid has {name!r}, which is not one of {tuple(defaults)}.")
            if isinstance(values, str) or not isinstance(values, Iterable):
                raise ValueError(f"grid[{name!r}] must be a list of values, not {values!r}.")
    names = [name for name in defaults if any(name in part for part in parts)]
    settings = {}
    for part in parts:
        for values in itertools.product(*(part.get(name, [defaults[name]]) for name in names)):
            settings[tuple(map(as_cell, values))] = dict(zip(names, values, strict=True))
    return list(settings.values())


def as_cell(value: Any) -> object:
    """A matrix or a dictionary as nested tuples, which pandas can group by."""
    if isinstance(value, Mapping):
        value = list(value.items())
    elif hasattr(value, "__array__") and np.ndim(value):
        value = np.asarray(value).tolist()
    is_nested = isinstance(value, Sequence) and not isinstance(value, str)
    return tuple(map(as_cell, value)) if is_nested else value


def setting_columns(table: pd.DataFrame) -> list[str]:
    """The columns that hold settings. A subclass's own stand last, just before `seed`."""
    columns = list(table.columns)
    known = [name for name in (*DATA_SETTINGS, *SETTINGS) if name in columns]
    first = max(map(columns.index, known), default=-1) + 1
    own = columns[first : columns.index("seed")] if "seed" in columns else []
    return known + [name for name in own if name not in ("method", "system", "mean_return")]
