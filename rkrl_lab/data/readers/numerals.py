"""Numbers written as text, with either decimal mark. What has two readings is never guessed."""

import re
from collections.abc import Iterable
from contextlib import suppress

import numpy as np
import pandas as pd

from rkrl_lab.data.columns import refuse_first
from rkrl_lab.data.words import MISSING, folded

OTHER = {".": ",", ",": "."}
NUMERAL = {
    mark: re.compile(
        rf"[+-]?(?=[{mark}]?\d)(\d*|[1-9]\d?\d?([{other} '’]\d\d\d)+)([{mark}]\d*)?(e[+-]?\d+)?"
    )
    for mark, other in OTHER.items()
}
TO_PYTHON = {mark: str.maketrans(mark, ".", other + " '’") for mark, other in OTHER.items()}


def plain_numeral(cell: object) -> str:
    """A cell's text, with the digits and the minus sign that Python reads."""
    text = folded(cell).replace("−", "-").replace("–", "-")
    return {"true": "1", "false": "0"}.get(text, text)


def read_numeral(text: str, mark: str) -> float:
    """The number that a plain numeral means under this decimal mark, or NaN."""
    return float(text.translate(TO_PYTHON[mark])) if NUMERAL[mark].fullmatch(text) else np.nan


class Numerals:
    """The distinct cells of a column, each read with a decimal point and with a decimal comma."""

    def __init__(self, cells: Iterable[object]) -> None:
        self.codes, self.cells = pd.factorize(np.array(cells, dtype=object), use_na_sentinel=False)
        self.texts = [plain_numeral(cell) for cell in self.cells]
        self.read = {m: np.array([read_numeral(text, m) for text in self.texts]) for m in ".,"}
        # 0,5 can only have a decimal comma, and 1,250.5 only a decimal point.
        self.proves = {m: np.isnan(self.read[m]) < np.isnan(self.read[OTHER[m]]) for m in ".,"}
        self.marks = {mark for mark in ".," if self.proves[mark].any()}
        self.has_thousands = any(
            OTHER[mark] in self.texts[k] for mark in ".," for k in np.flatnonzero(self.proves[mark])
        )

    def settle(self, column: pd.Series, mark: str | None, allow_thousands: bool) -> pd.Series:
        """The column as numbers, under its own decimal mark or else the table's.

        A cell that is no number stays as it is, for a later error.
        """
        if len(self.marks) == 2:
            rare = min(".,", key=lambda mark: self.proves[mark][self.codes].sum())
            usual = "point" if rare == "," else "comma"
            advice = f"other rows have a decimal {usual}. Use one mark in a column"
            refuse_first(column.name, column, self.proves[rare][self.codes], advice)
        mark = next(iter(self.marks), mark)
        numbers, other = self.read[mark or "."], self.read[OTHER[mark or "."]]
        if not (self.marks or (mark and allow_thousands)):
            unsure = np.abs(numbers) > np.abs(other) if mark else np.abs(numbers - other) > 0
            first = self.codes[unsure[self.codes].argmax()]
            advice = (
                "its mark may separate thousands or decimals. Give from_csv or from_frame "
                + ", or ".join(f"decimal={m!r} for {self.read[m][first]:g}" for m in ".,")
            )
            refuse_first(column.name, column, unsure[self.codes], advice)
        unread = np.isnan(numbers) & np.array([text not in MISSING for text in self.texts])
        cells = np.where(unread, self.cells, numbers) if unread.any() else numbers
        return pd.Series(cells[self.codes], column.index, cells.dtype, column.name)


def read_numerals(
    columns: list[pd.Series], decimal: str | None, trust_points: bool
) -> tuple[list[pd.Series], str]:
    """A table's columns with their text read as numbers, and the table's decimal mark."""
    if decimal not in (None, ".", ","):
        raise ValueError(f"decimal must be '.' or ',', not {decimal!r}.")
    if trust_points and decimal != ",":
        with suppress(TypeError, ValueError):  # plain numerals throughout need no care
            return [pd.to_numeric(c) if c.dtype == object else c for c in columns], "."
    texts = {k: Numerals(column) for k, column in enumerate(columns) if column.dtype == object}
    marks = {mark for text in texts.values() for mark in text.marks}
    if (trust_points and not marks) or any(c.dtype.kind == "f" and (c % 1).any() for c in columns):
        marks.add(".")
    mark = decimal or (min(marks) if len(marks) == 1 else None)
    allow_thousands = bool(decimal) or any(text.has_thousands for text in texts.values())
    numbers = [
        texts[k].settle(c, mark, allow_thousands) if k in texts else c
        for k, c in enumerate(columns)
    ]
    return numbers, mark or ("," if "," in marks else ".")
