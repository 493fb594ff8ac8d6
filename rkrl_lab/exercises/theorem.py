"""Notebook 04."""

import numpy as np

from rkrl_lab._types import Array
from rkrl_lab.exercises.judge import Answer, Verdict, judge
from rkrl_lab.theory import best_approximation, smoothness


def check_epsilon(answer: Answer) -> Verdict:
    """epsilon(v, groups) -> ε of the aggregation that puts state i in groups[i]"""

    def right(v: Array, groups: Array) -> float:
        return best_approximation(v, np.eye(groups.max() + 1)[groups])[0]

    def by_means(v: Array, groups: Array) -> float:
        return np.abs(v - (np.bincount(groups, v) / np.bincount(groups))[groups]).max()

    rng = np.random.default_rng(0)
    cases = [(np.array([0.0, 1, 5, 9, 12]), np.array([0, 0, 0, 1, 1]))]
    cases += [(rng.normal(size=8), rng.permutation(8) % m) for m in (1, 2, 3, 8)]
    mistakes: dict[str, Answer] = {
        "A weight in the middle of a group's range is off by only half of it.": lambda *case: (
            2 * right(*case)
        ),
        "The mean minimises squared error. The largest error is least at the mid-range.": (
            by_means
        ),
        "Each group has a weight of its own.": lambda *case: np.ptp(case[0]) / 2,
    }
    return judge(answer, right, cases, mistakes, names=("v", "groups"))


def check_l0(answer: Answer) -> Verdict:
    """l0(w0, phi) -> L₀"""
    eye, w0 = np.eye(5), np.array([0.0, 1, 3, 9, 4])
    shared = (
        [[0.5, 0, 0.5, 0, 0], [0, 0, 0.2, 0, 0.8]],
        [[0, 0.1, 0.8, 0, 0.1], [0, 0.5, 0.5, 0, 0]],
    )
    cases = [(w, np.vstack([eye, rows])) for rows in shared for w in (w0, -w0)] + [(w0, eye)]
    mistakes: dict[str, Answer] = {
        "Compare only representatives that share a state.": lambda w0, phi: np.ptp(w0),
        "Neighbours are those that share a state, not those with adjacent numbers.": (
            lambda w0, phi: np.abs(np.diff(w0)).max()
        ),
    }
    return judge(answer, smoothness, cases, mistakes)
