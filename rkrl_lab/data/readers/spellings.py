"""Actions and named states as people type them: one spelling for each, and no stray cell."""

import re
from numbers import Number
from unicodedata import normalize

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rkrl_lab._types import Array
from rkrl_lab.data.actions import DECLARE, as_labels
from rkrl_lab.data.columns import refuse_first
from rkrl_lab.data.readers.layout import tidy
from rkrl_lab.data.readers.numerals import plain_numeral, read_numeral
from rkrl_lab.data.state_labels import as_state_labels, positions
from rkrl_lab.data.words import PLACEHOLDERS, folded, stripped

ODD_NUMERAL = re.compile(r"[-−]?\d+[.,][\d.,]+|\([\d.,]+\)|[\d.,]+-")
MARKUP = re.compile(r"[\0-\x1f]|</|\*\*")  # colour codes, line breaks, HTML or Markdown


def read_actions(column: pd.Series, mark: str, declared: ArrayLike | None = None) -> Array:
    """Each action under its commonest spelling, or else as the caller has declared it."""
    name = str(column.name)
    if column.dtype != object:
        return _whole(as_labels(name, column))
    codes, distinct = pd.factorize(column)
    cells = [cell if isinstance(cell, Number | np.bool_) else str(cell) for cell in distinct]
    keys = [_meaning(cell, mark) for cell in cells]
    if declared is not None:
        listed = as_labels("action_labels", declared).tolist()
        known = {_meaning(label, mark): label for label in listed}
        labels = [c if c in listed else known.get(k, c) for c, k in zip(cells, keys, strict=True)]
        return as_labels(name, pd.Series(labels, dtype=object))[codes]
    if not any(isinstance(key, str) for key in keys):
        return _whole(np.array(keys))[codes]
    refuse_markup(column)
    _refuse_stray_words(column, codes, keys)
    commonest_last = np.argsort(-np.bincount(codes), kind="stable")[::-1]
    known = {keys[k]: normalize("NFC", str(cells[k])) for k in commonest_last}
    return np.array([known[key] for key in keys])[codes]


def _meaning(cell: object, mark: str) -> str | float | bool:
    """What all the ways to write one action share. A code such as 007 is a word."""
    word, text = folded(cell), plain_numeral(cell)
    if word in ("true", "false"):
        return word == "true"
    if re.fullmatch(r"[+-]?(0|[1-9]\d*)", text):
        return int(text)
    point, comma = read_numeral(text, "."), read_numeral(text, ",")
    number = comma if "," in text else point
    has_other_mark = "," in text if mark == "." else "." in text and not np.isnan(comma)
    is_word = np.isnan(number) or has_other_mark or re.match(r"0\d", text)
    return (word.rstrip(".") or word) if is_word else number


def _refuse_stray_words(column: pd.Series, codes: Array, keys: list[str | float | bool]) -> None:
    words, is_word = pd.Series(keys).astype(str), np.array([isinstance(k, str) for k in keys])
    rows = pd.Series(np.bincount(codes)).groupby(words).transform("sum")
    share = is_word[codes].mean()
    is_sign = ~words.str.match(r"\w")
    is_rare = (rows < 3) & ~words.str.contains(", ")  # parts may seldom come together
    is_odd = is_word & np.array([bool(ODD_NUMERAL.fullmatch(word)) for word in words])
    for cause, bad in {
        "a mark for a missing action": words.isin(PLACEHOLDERS),
        "other actions are plain numbers, and this is not written so": is_odd & (share < 1),
        "the other actions are numbers": is_word & (share < 0.5) & (is_sign | (share < 0.05)),
        "so rare a word is likely a typing error": is_rare & (rows.max() >= 500),
    }.items():
        advice = f"{cause}. Mend or drop its rows. {DECLARE}"
        refuse_first(column.name, column, np.asarray(bad)[codes], advice)


def refuse_markup(column: pd.Series) -> None:
    """Formatting left in a cell or two would part them from the rest of their name."""
    counts = column.value_counts()
    marked = counts[[bool(MARKUP.search(str(cell))) for cell in counts.index]]
    stray = marked.index[(marked < 3) & (marked.sum() < counts.sum() / 2)]
    refuse_first(column.name, column, column.isin(stray), "it has stray formatting")


def _whole(labels: Array) -> Array:
    """An empty cell makes pandas read whole numbers as floats."""
    is_whole = labels.dtype.kind == "f" and ((labels % 1 == 0) & (np.abs(labels) < 2**53)).all()
    return labels.astype(int) if is_whole else labels


def read_names(columns: list[pd.Series], labels: ArrayLike | None) -> tuple[list[pd.Series], Array]:
    """Named states, and perhaps their next states, as positions among the names; and the names."""
    if labels is None:
        cells = {str(cell) for column in columns for cell in column.dropna().unique()}
        # In boards, which all have one length, a space is a square and no padding.
        if len({(len(cell), stripped(cell)) for cell in cells}) == len(cells):
            columns = list(map(tidy, columns))
        names = {cell for column in columns for cell in column.unique() if isinstance(cell, str)}
        words = pd.Series({name: folded(name) for name in names})
        marks, words = words.index[words.isin(PLACEHOLDERS)], words[~words.isin(PLACEHOLDERS)]
        if words.index.str.len().nunique() == 1:
            words[:] = words.index.str.casefold()
        refuse_markup(columns[0])
        advice = "Mend its rows. If it is a state of its own, list all the names in state_labels"
        refuse_first(columns[0].name, columns[0], columns[0].isin(marks), f"no state. {advice}")
        for column in columns:
            twins = column.isin(words.index[words.duplicated(False)])
            refuse_first(column.name, column, twins, f"other rows spell it another way. {advice}")
        columns, labels = [c.mask(c.isin(marks)) for c in columns], sorted(words.index)
    labels = as_state_labels(labels)
    return [pd.Series(positions(c.name, c, labels), c.index, name=c.name) for c in columns], labels
