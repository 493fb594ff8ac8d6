"""Reading a CSV file with pandas, after finding its header and its separator."""

import csv
import io
import os
from collections.abc import Hashable
from functools import partial
from typing import IO, NamedTuple

import pandas as pd

from rkrl_lab._checks import MAX_TRANSITIONS
from rkrl_lab.data.readers.layout import Layout, listed
from rkrl_lab.data.readers.numerals import Numerals
from rkrl_lab.data.words import find_columns

File = str | os.PathLike[str] | IO[str] | IO[bytes]
SEPARATORS = ",;\t| "
HEAD_LINES = 200
RAGGED = "A cell that holds the separator, as a decimal comma may, needs quotes round it"


class Head(NamedTuple):
    sep: str
    skipped: int  # rows up to and including the header
    labels: list[str]
    rows: list[list[str]]
    is_spaced: bool  # whether a space after a separator is padding, and not a square of a board


def read_csv(
    file: File, layout: Layout, sep: str | None, encoding: str, decimal: str | None, named: bool
) -> tuple[pd.DataFrame, str, str | None]:
    """The table, with rows numbered as in a spreadsheet; its separator; and its decimal mark."""
    if sep is not None and len(sep) != 1:
        raise ValueError(f"sep must be one character, not {sep!r}.")
    if not isinstance(file, str | os.PathLike):
        if not hasattr(file, "read"):
            raise TypeError(f"path must be a path or an open file, not {type(file).__name__}.")
        content = file.read()  # it is read more than once, and not every stream can rewind
        file = io.StringIO(content) if isinstance(content, str) else io.BytesIO(content)

    states = listed(layout.state) + listed(layout.next_state)
    numeric = listed(layout.reward) + listed(layout.weight)
    worded = listed(layout.action) + listed(layout.episode)
    (worded if named else numeric).extend(states)  # named states stay text, even if numerals
    head = _find_header(file, [*numeric, *worded], sep, encoding)
    numbers, words = (
        [k for name in names for k in find_columns(head.labels, name)]
        for names in (numeric, worded)
    )
    read = partial(_read_rows, file, head, encoding)

    # pandas reads numbers fastest itself, which is safe if all have the mark that the first show.
    marks = Numerals([row[k] for row in head.rows for k in numbers if k < len(row)]).marks
    if not marks and head.sep != ";":  # semicolons go with either mark
        marks = {"."}
    if len(marks) == 1 and decimal in (None, *marks):
        mark = marks.pop()
        frame = read(dtype=dict.fromkeys(words, object), decimal=mark)
        if all(frame.dtypes.iloc[k].kind in "fiub" for k in numbers):
            return frame, head.sep, mark
    return read(dtype=object), head.sep, decimal


def _parse(file: File, encoding: str, **options: object) -> pd.DataFrame:
    if isinstance(file, io.IOBase):
        file.seek(0)
    try:
        return pd.read_csv(file, encoding=encoding, header=None, skip_blank_lines=False, **options)
    except UnicodeError as error:
        raise ValueError(
            f"The file is not {encoding} text ({error}). Save it as CSV in UTF-8, or name its "
            "encoding, such as encoding='cp1252' or encoding='utf-16'."
        ) from None
    except pd.errors.ParserError as error:
        cause = str(error).split("C error:")[-1].strip()
        advice = "A quote is never closed" if "EOF" in cause else RAGGED
        raise ValueError(f"The file is not a table: {cause}. {advice}.") from None


def _find_header(file: File, names: list[Hashable], sep: str | None, encoding: str) -> Head:
    """The first row, under any separator, that holds the most of the names."""
    whole_lines = {"sep": "\x1f", "quoting": csv.QUOTE_NONE, "names": ["line"], "dtype": object}
    lines = _parse(file, encoding, nrows=HEAD_LINES, na_filter=False, **whole_lines).line.tolist()
    if not any(line.strip() for line in lines):
        raise ValueError("There are no transitions: the file is empty.")
    best, most = None, 0
    for candidate in sep or SEPARATORS:
        text = (line + "\n" for line in lines)
        try:
            rows = list(csv.reader(text, delimiter=candidate, skipinitialspace=True))
        except csv.Error:
            continue
        for number, row in enumerate(rows):
            if row and row[0].startswith("#"):  # as numpy.savetxt writes a header
                has_own_cell = row[0] == "#" and candidate == " "
                row = row[1:] if has_own_cell else [row[0].removeprefix("# "), *row[1:]]
            count = sum(bool(find_columns(row, name)) for name in names if isinstance(name, str))
            if count > most:
                is_spaced = candidate == " " or any(f'{candidate} "' in line for line in lines)
                best, most = Head(candidate, number + 1, row, rows[number + 1 :], is_spaced), count
            if best and most == len(names):
                return best
    if best is None:
        raise ValueError(
            f"None of the first {HEAD_LINES} lines is a header with the columns {names}. "
            f"The file starts with {lines[0]!r:.200}."
        )
    return best


def _read_rows(file: File, head: Head, encoding: str, **options: object) -> pd.DataFrame:
    width = len(head.labels)
    frame = _parse(
        file,
        encoding,
        sep=head.sep,
        skiprows=head.skipped,
        nrows=MAX_TRANSITIONS + 1,
        names=range(width + 1),  # one more, for a separator at the end of each row
        skipinitialspace=head.is_spaced,
        keep_default_na=False,  # an action may be called None
        na_values=[""],
        low_memory=False,
        **options,
    )
    too_long = frame.pop(width).notna().to_numpy()
    if head.rows and len(head.rows[0]) > width + 1:  # pandas would shift every column
        too_long = too_long | True
    if too_long.any():
        row = head.skipped + 1 + too_long.argmax()
        raise ValueError(f"Row {row} has more cells than the header's {width}. {RAGGED}.")
    return frame.set_axis(head.labels, axis=1).set_axis(frame.index + head.skipped + 1)
