"""Which column of a table holds what, and finding those columns."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rkrl_lab import _checks
from rkrl_lab.data.actions import tuple_label
from rkrl_lab.data.containers import as_frame, as_series, entries, holds_vectors, split_vectors
from rkrl_lab.data.words import find_columns, is_name, stripped

Columns = Sequence[Hashable] | Hashable


@dataclass
class Layout:
    """The names of the columns, as given to `Transitions.from_frame`."""

    state: Columns
    action: Columns
    reward: Hashable
    terminated: Hashable
    next_state: Columns | None
    episode: Hashable | None
    step: Hashable | None
    weight: Hashable | None

    def __post_init__(self) -> None:
        if self.terminated is None:
            raise ValueError("terminated must name a column, or be False if no episode ends.")
        if self.next_state is None and self.episode is None and self.terminated is not True:
            raise ValueError(
                "Name the next_state columns, or else the episode column. For one unbroken run, "
                "add a column that is the same in every row, and name it as the episode. If each "
                "row is one decision that leads nowhere, pass terminated=True."
            )
        if self.episode is None or self.terminated is True:
            self.episode = self.step = None


def listed(names: Columns | None) -> list[Hashable]:
    if names is None or isinstance(names, bool):
        return []
    if isinstance(names, set):
        raise TypeError(f"Name columns in a list, since a set has no order: {names}.")
    return list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]


class ColumnFinder:
    """Hands out a table's columns by name. Each is named as error messages should call it."""

    def __init__(self, table: object) -> None:
        frame = as_frame(table)
        if frame is None:
            raise TypeError(
                "frame must be a pandas or polars DataFrame, or a pyarrow Table, "
                f"not {type(table).__name__}. For a file, use Transitions.from_csv."
            )
        _checks.check_limit("rows", len(frame), _checks.MAX_TRANSITIONS)
        self.frame, self.labels = frame, list(frame.columns)
        self.taken_as: dict[int, Hashable] = {}  # so that x and X are never one column

    def column(self, name: Hashable) -> pd.Series:
        name = name[0] if isinstance(name, list) and len(name) == 1 else name
        found, spelling = find_columns(self.labels, name), stripped(name)
        if not found and name in self.frame.index.names:
            column = pd.Series(self.frame.index.get_level_values(name), self.frame.index)
        elif len(found) == 1 and self.taken_as.setdefault(found[0], spelling) == spelling:
            column = self.frame.iloc[:, found[0]]
        else:
            problem = "appears more than once" if len(found) > 1 else "is missing"
            is_misread = len(self.labels) == 1 or "Unnamed" in str(self.labels[-1:])
            hint = " from_csv finds another separator, or a header below a title." * is_misread
            has = f"The table has {self.labels!s:.500}"
            raise ValueError(f"Column {name!r} {problem}. {has}.{hint}")
        return as_series(column).rename(f"Column {name!r}")

    def expand(self, names: Columns) -> list[Hashable]:
        """One name a column. A name in the top row of a header of several stands for its group."""
        tops = [label[0] if isinstance(label, tuple) else object() for label in self.labels]
        labels: list[Hashable] = []
        for name in [names] if isinstance(names, tuple) and names in self.labels else listed(names):
            group = [self.labels[k] for k in find_columns(tops, name)]
            labels += group if len(group) > 1 else [name]
        if not labels:
            raise ValueError("state, action and next_state must each name at least one column.")
        return labels

    def states(self, names: Columns) -> tuple[list[str], list[pd.Series]]:
        """A state's names and columns. A column of vectors gives one for each entry."""
        found = []
        for label in self.expand(names):
            column = self.column(label)
            short = str([*filter(str, label)][-1] if isinstance(label, tuple) else label)
            if holds_vectors(column):
                parts = split_vectors(str(column.name), column).items()
                found += [(f"{short}_{k}", c.rename(f"{column.name}, entry {k}")) for k, c in parts]
            else:
                found.append((short, column))
        return [name for name, _ in found], [column for _, column in found]

    def next_states(self, names: Columns, state_names: list[str]) -> list[pd.Series]:
        own_names, columns = self.states(names)
        if len(columns) != len(state_names):
            raise ValueError(f"next_state must name as many columns as state: {len(state_names)}.")
        # The order within a group is the table's, and not one that the caller chose.
        is_group = len(listed(names)) == 1 and sorted(own_names) == sorted(state_names)
        return [columns[own_names.index(name)] for name in state_names] if is_group else columns


def tidy(column: pd.Series) -> pd.Series:
    """Numbers and times as they are. Other cells as objects, unpadded, and None where empty."""
    if column.dtype.kind in "fiubmMc":
        return column
    try:
        codes, distinct = pd.factorize(column.map(_unwrap) if holds_vectors(column) else column)
    except TypeError:
        raise ValueError(f"{column.name} must hold one value a row, not lists.") from None
    cells = np.fromiter([*map(stripped, distinct), None], dtype=object)
    return pd.Series(cells[codes], column.index, object, column.name)


def _unwrap(cell: Any) -> object:
    """A vector of one number as that number, and a longer one as text."""
    parts = entries(cell)
    if len(parts) == 1 and not (isinstance(cell, str) and is_name(parts[0])):
        return parts[0]
    return tuple_label(cell) if np.ndim(cell) else cell
