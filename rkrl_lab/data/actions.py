"""Action labels: checking them, putting them in order, and numbering the rows by them."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rkrl_lab._checks import MAX_ACTIONS, check_limit
from rkrl_lab._types import Array
from rkrl_lab.data.columns import as_column, is_plain, refuse_first

BINS = "Put continuous actions in a few bins, such as with pandas.cut(actions, 5, labels=False)."


def as_labels(name: str, values: ArrayLike) -> Array:
    """A new vector of action labels: all numbers, or all text."""
    if is_plain(values, 1, "iubU"):
        return np.array(values)
    column = as_column(name, values).infer_objects()
    refuse_first(name, column, column.isna(), "every row needs an action")
    if column.dtype.kind in "fiub":
        labels = np.array(column.to_numpy())
        refuse_first(name, column, np.isinf(labels), "expected a finite number")
        return labels
    is_text = np.array([isinstance(value, str) for value in column], dtype=bool)
    odd = is_text != is_text[:1] if is_text.any() else ~is_text
    refuse_first(name, column, odd, "action labels must be all numbers or all text")
    return np.array(column.tolist(), dtype=str)


def categories(values: object) -> Array | None:
    """The order that a categorical column gives its labels."""
    dtype = getattr(values, "dtype", None)
    return np.asarray(dtype.categories) if isinstance(dtype, pd.CategoricalDtype) else None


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


def refuse_continuous(labels: Array, numbers: Array, states: Array) -> None:
    """Refuse sorted labels that look measured: many fractions, most of them seldom seen."""
    if labels.dtype.kind != "f" or len(labels) < 5 or (labels % 1 == 0).all():
        return
    usual_count = np.median(np.bincount(numbers))
    if usual_count >= min(len(labels) / 4, 20):
        return
    # Round or evenly spaced numbers may have been chosen: a short list, or a table's actions.
    gaps = np.diff(labels)
    chosen = np.allclose(labels, labels.round(2), 1e-6, 0) or np.allclose(gaps, gaps[0], 1e-3, 0)
    if chosen and (len(labels) <= 20 or len(np.unique(states, axis=0)) <= len(states) / 2):
        return
    raise ValueError(
        f"The actions look continuous: {len(labels):,} different numbers in {len(numbers):,} "
        f"rows. {BINS} If each is an action of its own, list them in action_labels."
    )
