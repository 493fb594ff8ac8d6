"""Action labels: checking them, putting them in order, and numbering the rows by them."""

import re
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rkrl_lab._checks import MAX_ACTIONS, check_limit
from rkrl_lab._types import Array
from rkrl_lab.data.columns import refuse_first
from rkrl_lab.data.containers import as_series
from rkrl_lab.data.words import PLACEHOLDERS, folded, is_name

BINS = "Put continuous actions in a few bins, such as with pandas.cut(actions, 5, labels=False)"
DECLARE = "If it is an action, list all the actions in action_labels"


def as_labels(name: str, values: ArrayLike) -> Array:
    """A new vector of action labels: all numbers, or all text."""
    if type(values) is np.ndarray and values.ndim == 1 and values.dtype.kind in "iubU":
        return np.array(values)
    column = as_series(values)
    column = (column.astype(object) if column.dtype == "category" else column).infer_objects()
    if len(column) and np.ndim(column.iloc[0]):
        column = column.map(tuple_label, na_action="ignore").infer_objects()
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


def tuple_label(parts: object) -> object:
    """An action of several parts as text, such as "(1, open)". An action of one is that part."""
    cells = [np.array(cell).item() for cell in np.array(parts, dtype=object).flat]
    if any(map(pd.isna, cells)):
        return None
    words = (str(c).removesuffix(".0") if isinstance(c, float) else str(c).strip() for c in cells)
    return cells[0] if len(cells) == 1 else f"({', '.join(words)})"


def category_order(column: Any, actions: Array) -> Array | None:
    """The actions that were read from a categorical column, in its order."""
    if isinstance(column, np.ndarray | list) or (column := as_series(column)).dtype != "category":
        return None
    return pd.unique(actions[column.cat.codes.to_numpy().argsort()])


def number_actions(actions: Array, order: ArrayLike | None, states: Array) -> tuple[Array, Array]:
    """The labels that occur, sorted or in the given order, and each row's place among them."""
    numbers, labels = pd.factorize(actions, sort=True)
    check_limit("distinct actions (put continuous ones in bins)", len(labels), MAX_ACTIONS)
    labels = labels.astype(actions.dtype)
    if order is None:
        _refuse_doubtful(labels, numbers, states)
        return labels, numbers

    listed = as_labels("action_labels", order).tolist()
    places = {label: place for place, label in enumerate(listed)}
    if len(places) < len(listed):
        raise ValueError(f"action_labels must name each action once, not {listed}.")
    if unlisted := [label for label in labels.tolist() if label not in places]:
        raise ValueError(f"action_labels lacks the actions {unlisted}.")
    ranking = np.argsort([places[label] for label in labels.tolist()])
    return labels[ranking], np.argsort(ranking)[numbers]


def _refuse_doubtful(labels: Array, numbers: Array, states: Array) -> None:
    """Refuse sorted labels that are unlikely to be a list of actions."""
    if labels.dtype.kind == "U" and not any(map(is_name, labels)):
        marks = np.array([folded(label) in PLACEHOLDERS for label in labels])
        advice = f"a mark for a missing action. {DECLARE}"
        refuse_first("actions", pd.Series(labels[numbers]), marks[numbers], advice)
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
