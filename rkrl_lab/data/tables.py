"""Finding the columns of a log in a table, and tidying their cells."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rkrl_lab import _checks
from rkrl_lab.data.containers import as_frame, as_series, holds_vectors, only_entry, split_vectors
from rkrl_lab.data.words import find_columns, match_columns, stripped

Columns = Sequence[Hashable] | Hashable


@dataclass(frozen=True)
class Layout:
    """Which column holds what: the keywords of `Transitions.from_frame`."""

    state: Columns
    action: Hashable
    reward: Hashable
    terminated: Hashable
    next_state: Columns | None
    episode: Hashable | None
    step: Hashable | None
    weight: Hashable | None
    action_labels: ArrayLike | None
    decimal: str | None
    sep: str | None = None  # the file's separator, if from_csv made the table

    def __post_init__(self) -> None:
        if self.terminated is None or self.terminated is True:
            raise ValueError("terminated must name a column, or be False if no episode ends.")
        if self.next_state is None and self.episode is None:
            raise ValueError(
                "Name the next_state columns, or else the episode column. For one unbroken run, "
                "add a column that is the same in every row, and name it as the episode."
            )
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"decimal must be '.' or ',', not {self.decimal!r}.")


def listed(names: Columns | None) -> list[Hashable]:
    if names is None or names is False:
        return []
    if isinstance(names, set):
        raise TypeError(f"Name columns in a list, since a set has no order: {names}.")
    return list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]


class Table:
    """Hands out a table's columns by name. Each is named as error messages should call it."""

    def __init__(self, table: object, from_file: bool) -> None:
        frame = as_frame(table)
        if frame is None:
            raise TypeError(
                "frame must be a pandas or polars DataFrame, or a pyarrow Table, "
                f"not {type(table).__name__}. For a file, use Transitions.from_csv."
            )
        _checks.check_limit("rows", len(frame), _checks.MAX_TRANSITIONS)
        self.frame, self.labels, self.from_file = frame, list(frame.columns), from_file
        self.taken_as: dict[int, Hashable] = {}

    def raw_column(self, name: Hashable) -> pd.Series:
        """One column, as the table holds it."""
        names = listed(name) if isinstance(name, list) else [name]
        if len(names) != 1:
            raise ValueError(f"Only a state can have several columns, but {names} were named.")
        name = names[0]
        found = find_columns(self.labels, name)
        if not found and name in self.frame.index.names:
            column = pd.Series(self.frame.index.get_level_values(name), self.frame.index)
        elif len(found) == 1 and stripped(self.taken_as.setdefault(found[0], name)) == stripped(
            name
        ):
            column = self.frame.iloc[:, found[0]]
        else:
            problem = "appears more than once" if len(found) > 1 else "is missing"
            raise ValueError(f"Column {name!r} {problem}. {self._contents()}")
        return as_series(column).rename(f"Column {name!r}")

    def column(self, name: Hashable) -> pd.Series:
        return tidy(self.raw_column(name))

    def state_columns(self, names: Columns) -> tuple[list[str], list[pd.Series]]:
        """A state's names and columns. A name may stand for a group, or a column of vectors."""
        state_names, columns = [], []
        for name in [names] if self._is_label(names) else listed(names):
            for label in self._group(name) or [name]:
                column = self.raw_column(label)
                short = str([*filter(str, label)][-1] if isinstance(label, tuple) else label)
                if not holds_vectors(column):
                    state_names.append(short)
                    columns.append(tidy(column))
                    continue
                for k, part in split_vectors(str(column.name), column).items():
                    state_names.append(f"{short}_{k}")
                    columns.append(tidy(part.rename(f"{column.name}, entry {k}")))
        if not columns:
            raise ValueError("state and next_state must each name at least one column.")
        return state_names, columns

    def next_state_columns(self, names: Columns, state_names: list[str]) -> list[pd.Series]:
        own_names, columns = self.state_columns(names)
        if len(columns) != len(state_names):
            raise ValueError(f"next_state must name as many columns as state: {len(state_names)}.")
        if len(listed(names)) == 1 and sorted(own_names) == sorted(state_names):
            # The order within a group is the table's, and not one that the caller chose.
            positions = match_columns("next_state", own_names, state_names)
            return columns if positions is None else [columns[k] for k in positions]
        return columns

    def _is_label(self, names: Columns) -> bool:
        return isinstance(names, tuple) and names in self.labels

    def _group(self, name: Hashable) -> list[Hashable]:
        """The columns under one name in the top row of a header of several rows."""
        tops = [label[0] if isinstance(label, tuple) else object() for label in self.labels]
        group = [self.labels[k] for k in find_columns(tops, name)]
        return group if len(group) > 1 else []

    def _contents(self) -> str:
        contents = f"The table has {self.labels!s:.500}."
        untitled = sum(str(label).startswith("Unnamed: ") for label in self.labels)
        if len(self.labels) - untitled <= 1 + untitled / 2 and not self.from_file:
            contents += (
                " If the file has another separator, or rows above its header, "
                "Transitions.from_csv finds them."
            )
        return contents


def tidy(column: pd.Series) -> pd.Series:
    """Numbers and times as they are. Other cells as objects, unpadded, and None where empty."""
    if column.dtype.kind in "fiubmMc":
        return column
    if holds_vectors(column):
        column = column.map(only_entry)
    try:
        codes, distinct = pd.factorize(column)
    except TypeError:
        raise ValueError(f"{column.name} must hold one value a row, not lists.") from None
    cells = np.fromiter([*map(stripped, distinct), None], dtype=object)
    return pd.Series(cells[codes], column.index, object, column.name)
