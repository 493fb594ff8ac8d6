"""Action labels: checking them, putting them in order, and numbering the rows by them."""

import re
from numbers import Number
from unicodedata import normalize

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rkrl_lab._checks import MAX_ACTIONS, check_limit
from rkrl_lab._types import Array
from rkrl_lab.data.columns import as_column, is_plain, refuse_first
from rkrl_lab.data.containers import as_series
from rkrl_lab.data.numerals import plain_numeral, read_numeral
from rkrl_lab.data.words import MARKUP, MISSING, folded, stripped

BINS = "Put continuous actions in a few bins, such as with pandas.cut(actions, 5, labels=False)"
DECLARE = "If it is an action, list all the actions in action_labels"
PLACEHOLDERS = (MISSING | {"?"}) - {"none", "null"}  # doing nothing is an action
ODD_NUMERAL = re.compile(r"[-−]?\d+[.,][\d.,]+|\([\d.,]+\)|[\d.,]+-")


def as_labels(name: str, values: ArrayLike) -> Array:
    """A new vector of action labels: all numbers, or all text."""
    if is_plain(values, 1, "iubU"):
        return np.array(values)
    try:
        column = as_column(name, values).infer_objects()
    except ValueError as error:
        if "one value a row" not in str(error):
            raise
        raise ValueError(f"{error} Give each action one number. {BINS}.") from None
    if isinstance(column.dtype, pd.IntervalDtype):  # the bins of pandas.cut
        column = column.map(str, na_action="ignore")
    refuse_first(name, column, column.isna(), "every row needs an action")
    if column.dtype.kind in "fiub":
        labels = np.array(column.to_numpy())
        refuse_first(name, column, np.isinf(labels), "expected a finite number")
        return labels
    cells = column.tolist()
    is_text = np.array([isinstance(cell, str) for cell in cells], dtype=bool)
    odd = is_text != is_text[:1] if is_text.any() else ~is_text
    refuse_first(name, column, odd, "action labels must be all numbers or all text")
    return np.array(cells, dtype=str)


def categories(values: ArrayLike) -> Array | None:
    """The order that a categorical column gives its labels."""
    if isinstance(values, np.ndarray | list):
        return None
    column = as_series(values)
    if not isinstance(column.dtype, pd.CategoricalDtype):
        return None
    return as_labels("actions", column.cat.categories.to_series())


def read_actions(
    column: pd.Series, mark: str, order: ArrayLike | None, is_declared: bool
) -> tuple[Array, ArrayLike | None]:
    """The actions of a table's column, with one spelling for each, and their order if given.

    Labels that the caller has declared are taken at their word.
    """
    name = str(column.name)
    if column.dtype != object:
        return _whole(as_labels(name, column)), order

    codes, distinct = pd.factorize(column)
    cells = [str(cell) if isinstance(cell, pd.Interval) else cell for cell in distinct]
    is_label = np.array([isinstance(cell, str | Number | np.bool_) for cell in cells], dtype=bool)
    refuse_first(name, column, ~is_label[codes], "action labels must be all numbers or all text")
    listed: list = [] if order is None else list(map(stripped, as_column("action_labels", order)))
    keys = [_meaning(cell, mark) for cell in cells]
    counts = np.bincount(codes, minlength=len(cells))
    is_word = np.array([isinstance(key, str) for key in keys], dtype=bool)
    if is_declared:
        spelling = {_meaning(label, mark): label for label in listed}
        labels = [
            c if c in listed else spelling.get(k, c) for c, k in zip(cells, keys, strict=True)
        ]
        return as_labels(name, pd.Series(labels, dtype=object))[codes], listed
    if is_word.any():
        _refuse_stray_words(column, codes, keys, is_word, counts)
        commonest_last = np.argsort(-counts, kind="stable")[::-1]
        spelling = {keys[k]: normalize("NFC", str(cells[k])) for k in commonest_last}
    else:
        spelling = {key: key for key in keys}
    labels = [spelling[key] for key in keys]
    if order is not None:
        known = (spelling.get(_meaning(label, mark)) for label in listed)
        order = list(dict.fromkeys(label for label in known if label is not None))
    return _whole(np.array(labels))[codes], order


def _meaning(cell: object, mark: str) -> str | float | bool:
    """What all the ways to write one action share. A code such as 007 is a word."""
    word = folded(cell)
    if word in ("true", "false"):
        return word == "true"
    text = plain_numeral(cell)
    if re.fullmatch(r"[+-]?(0|[1-9]\d*)", text):
        return int(text)
    point, comma = read_numeral(text, "."), read_numeral(text, ",")
    number = comma if "," in text else point
    has_other_mark = "," in text if mark == "." else "." in text and not np.isnan(comma)
    if not (np.isnan(number) or has_other_mark or re.match(r"0\d", text)):
        return number
    return word.rstrip(".") or word


def _refuse_stray_words(
    column: pd.Series, codes: Array, keys: list[str | float | bool], is_word: Array, counts: Array
) -> None:
    def refuse(bad: ArrayLike, cause: str) -> None:
        advice = f"{cause}. Mend or drop its rows. {DECLARE}"
        refuse_first(str(column.name), column, np.asarray(bad)[codes], advice)

    refuse([key in PLACEHOLDERS for key in keys], "a mark for a missing action")
    if not is_word.all():
        is_numeral = np.array([bool(ODD_NUMERAL.fullmatch(str(key))) for key in keys])
        refuse(is_word & is_numeral, "other actions are plain numbers, and this is not written so")
    if counts[~is_word].sum() > counts[is_word].sum():
        is_sign = np.array([not re.match(r"\w", str(key)) for key in keys])
        is_rare = counts[is_word].sum() < 0.05 * counts.sum()
        refuse(is_word & (is_sign | is_rare), "the other actions are numbers")
    totals = pd.Series(counts).groupby(list(map(str, keys))).transform("sum").to_numpy()
    refuse((totals < 3) & (totals.max() >= 500), "so rare a word is likely a typing error")
    has_markup = np.array([bool(MARKUP.search(str(key))) for key in keys])
    refuse((totals < 3) & (totals.max() >= 20) & has_markup, "it has stray formatting")


def _whole(labels: Array) -> Array:
    """An empty cell makes pandas read whole numbers as floats."""
    is_whole = labels.dtype.kind == "f" and ((labels % 1 == 0) & (np.abs(labels) < 2**53)).all()
    return labels.astype(int) if is_whole else labels


def number_actions(actions: Array, order: ArrayLike | None) -> tuple[Array, Array]:
    """The labels that occur, sorted or in the given order, and each row's place among them."""
    if actions.dtype.kind == "i" and actions.min() >= 0 and actions.max() < MAX_ACTIONS:
        occurs = np.bincount(actions) > 0  # counting is several times as fast as hashing
        labels = np.flatnonzero(occurs)
        numbers = actions.astype(np.intp) if occurs.all() else (occurs.cumsum() - 1)[actions]
    else:
        numbers, labels = pd.factorize(actions, sort=True)
    check_limit("distinct actions (put continuous ones in bins)", len(labels), MAX_ACTIONS)
    labels = labels.astype(actions.dtype)
    if order is None:
        return labels, numbers

    listed = as_column("action_labels", order).tolist()
    places = {label: place for place, label in enumerate(listed)}
    if len(places) < len(listed):
        raise ValueError(f"action_labels must name each action once, not {listed}.")
    if unlisted := [label for label in labels.tolist() if label not in places]:
        raise ValueError(f"action_labels lacks the actions {unlisted}.")
    ranking = np.argsort([places[label] for label in labels.tolist()])
    return labels[ranking], np.argsort(ranking)[numbers]


def refuse_doubtful(labels: Array, numbers: Array, states: Array) -> None:
    """Refuse sorted labels that are unlikely to be a list of actions."""
    if labels.dtype.kind == "U":
        words = [label for label in labels.tolist() if isinstance(_meaning(label, "."), str)]
        if len(words) < len(labels) and words and set(map(folded, words)) <= PLACEHOLDERS:
            column, advice = pd.Series(labels[numbers]), "a mark for a missing action"
            refuse_first("actions", column, column.isin(words), f"{advice}. {DECLARE}")
    if _look_continuous(labels, numbers, states):
        raise ValueError(
            f"The actions look continuous: {len(labels):,} different values in {len(numbers):,} "
            f"rows. {BINS}. If each is an action of its own, list them in action_labels."
        )


def _look_continuous(labels: Array, numbers: Array, states: Array) -> bool:
    """Whether these look measured: many fractions, most of them seldom seen."""
    if labels.dtype.kind not in "fU" or len(labels) < 5:
        return False
    if np.median(np.bincount(numbers)) >= min(len(labels) / 4, 20):
        return False
    if labels.dtype.kind == "U":
        return sum(bool(re.search(r"\d[.,]\d{3}", label)) for label in labels) > len(labels) / 2
    if (labels % 1 == 0).all():
        return False
    # Round or evenly spaced numbers may have been chosen: a short list, or a table's actions.
    gaps = np.diff(labels)
    chosen = np.allclose(labels, labels.round(2), 1e-6, 0) or np.allclose(gaps, gaps[0], 1e-3, 0)
    return not (chosen and (len(labels) <= 20 or len(np.unique(states, axis=0)) <= len(states) / 2))
