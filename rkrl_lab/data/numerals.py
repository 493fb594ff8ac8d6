"""Numbers written as text, with either decimal mark. What has two readings is never guessed."""

import re
from collections.abc import Iterable
from contextlib import suppress

import numpy as np
import pandas as pd

from rkrl_lab._types import Array
from rkrl_lab.data.columns import refuse_first
from rkrl_lab.data.words import MISSING, folded

OTHER_MARK = {".": ",", ",": "."}
MARK_NAMES = {".": "point", ",": "comma"}
NUMERAL = {
    mark: re.compile(
        rf"[+-]?(?=[{mark}]?\d)(\d*|[1-9]\d?\d?([{other} '’]\d\d\d)+)([{mark}]\d*)?(e[+-]?\d+)?"
    )
    for mark, other in OTHER_MARK.items()
}
TO_PYTHON = {mark: str.maketrans(mark, ".", other + " '’") for mark, other in OTHER_MARK.items()}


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
        self.read = {
            mark: np.array([read_numeral(text, mark) for text in self.texts]) for mark in ".,"
        }
        # 0,5 can only have a decimal comma, and 1,250.5 only a decimal point.
        self.proves = {
            mark: ~np.isnan(self.read[mark]) & np.isnan(self.read[other])
            for mark, other in OTHER_MARK.items()
        }
        self.marks = {mark for mark in ".," if self.proves[mark].any()}

    def settle(self, column: pd.Series, table_marks: set[str], decimal: str | None) -> pd.Series:
        """The column as numbers. A cell that is no number stays as it is, for a later error."""
        if len(self.marks) == 2:
            rare, usual = sorted(".,", key=lambda mark: self.proves[mark][self.codes].sum())
            advice = f"other rows have a decimal {MARK_NAMES[usual]}. Use one mark in a column"
            self._refuse(column, self.proves[rare], advice)
        numbers = np.fmax(self.read["."], self.read[","])
        for mark, other in OTHER_MARK.items():
            unsure = np.abs(self.read[mark]) < np.abs(self.read[other])  # such as 1,250
            if not unsure.any():
                continue
            if mark in self.marks:
                meant = mark
            elif decimal is not None:
                meant = decimal
            elif any(mark in self.texts[k] for k in np.flatnonzero(self.proves[other])):
                meant = other
            elif table_marks == {mark}:
                meant = mark
            else:
                first = self.codes[unsure[self.codes].argmax()]
                advice = (
                    f"its {MARK_NAMES[mark]} may separate thousands or decimals. Give from_csv or "
                    f"from_frame decimal={other!r} for {self.read[other][first]:g}, "
                    f"or decimal={mark!r} for {self.read[mark][first]:g}"
                )
                self._refuse(column, unsure, advice)
            numbers[unsure] = self.read[meant][unsure]
        unread = np.isnan(numbers) & np.array([text not in MISSING for text in self.texts])
        cells = np.where(unread, self.cells, numbers) if unread.any() else numbers
        return pd.Series(cells[self.codes], column.index, cells.dtype, column.name)

    def _refuse(self, column: pd.Series, bad: Array, advice: str) -> None:
        refuse_first(str(column.name), column, bad[self.codes], advice)


def read_numerals(
    columns: list[pd.Series], decimal: str | None, trust_points: bool
) -> tuple[list[pd.Series], str]:
    """A table's columns with their text read as numbers, and the table's decimal mark.

    If no cell shows what the mark is, it is the point, unless `trust_points` is false.
    """
    if trust_points and decimal != ",":
        with suppress(TypeError, ValueError):  # plain numerals throughout need no care
            return [pd.to_numeric(c) if c.dtype == object else c for c in columns], "."
    texts = {k: Numerals(column) for k, column in enumerate(columns) if column.dtype == object}
    if not texts:
        return columns, decimal or "."
    marks = {mark for text in texts.values() for mark in text.marks}
    has_fractions = any(column.dtype.kind == "f" and (column % 1 > 0).any() for column in columns)
    if has_fractions or (trust_points and not marks):
        marks.add(".")
    numbers = list(columns)
    for k, text in texts.items():
        numbers[k] = text.settle(columns[k], marks, decimal)
    return numbers, decimal or ("," if "," in marks else ".")
