"""Notebook 05."""

import numpy as np

from rkrl_lab._types import Array
from rkrl_lab.exercises.cases import values
from rkrl_lab.exercises.judge import Answer, Verdict, judge
from rkrl_lab.theory import best_approximation, smoothness


def check_epsilon(answer: Answer) -> Verdict:
    """Check ``epsilon(v, groups)``, the least error of state aggregation.

    >>> bool(rk.exercises.check_epsilon(lambda v, groups: np.ptp(v)))
    False
    """

    def right(v: Array, groups: Array, slip: str = "") -> float:
        least = best_approximation(v, np.eye(groups.max() + 1)[groups])[0]
        by_means = np.abs(v - (np.bincount(groups, v) / np.bincount(groups))[groups]).max()
        return {"range": 2 * least, "means": by_means, "one weight": np.ptp(v) / 2}.get(slip, least)

    rng = np.random.default_rng(0)
    cases = [(np.array([0.0, 1, 5, 9, 12]), np.array([0, 0, 0, 1, 1]))]
    for n in np.repeat([3, 5, 8, 14, 1], [6, 10, 10, 10, 1]):
        cases.append((values(rng, n), rng.permutation(n) % rng.integers(1, n + 1)))
    slips = {
        "range": "A weight in the middle of a group's range is off by only half of it.",
        "means": "The mean minimises squared error. The largest error is least at the mid-range.",
        "one weight": "Each group has a weight of its own.",
    }
    return judge(answer, "epsilon", right, cases, slips)


def check_l0(answer: Answer) -> Verdict:
    """Check ``l0(w0, phi)``, the largest gap between representatives that share a state.

    >>> rk.exercises.check_l0(rk.theory.smoothness)
    ✓ Correct.
    """

    def right(w0: Array, phi: Array, slip: str = "") -> float:
        if slip == "ends":
            return max(np.ptp(w0[row > 0][[0, -1]]) for row in phi)
        gap = smoothness(abs(w0) if slip == "sizes" else w0, phi > 0.01 if slip == "small" else phi)
        return {"all": np.ptp(w0), "adjacent": np.abs(np.diff(w0)).max(initial=0)}.get(slip, gap)

    def averager(m: int) -> Array:
        """A few states that are shared, some very unequally, and one for each column left."""
        phi = np.zeros((rng.integers(1, 4), m))
        for row in phi:
            shares = splits[rng.integers(min(m, len(splits)))]
            row[rng.permutation(m)[: len(shares)]] = shares
        return rng.permutation(np.vstack([phi, np.eye(m)[~phi.any(axis=0)]]))

    rng = np.random.default_rng(0)
    splits = [1], [0.5, 0.5], [0.7, 0.2, 0.1], [0.9999, 0.0001], [0.25] * 4
    cases = [(np.array([2.0, -3, 1, 9]), np.array([[0.5, 0.25, 0.25, 0], [0, 0, 0, 1]]))]
    cases += [(values(rng, m), averager(m)) for m in np.repeat([3, 4, 6, 9, 1], 15)]
    slips = {
        "all": "Compare only representatives that share a state.",
        "sizes": "Weights have signs: take the size of the gap, not the gap between sizes.",
        "ends": "Compare every pair that shares a state, not only the first and the last.",
        "adjacent": "Neighbours are those that share a state, not those with adjacent numbers.",
        "small": "Any share above 0 makes a state a member, however small.",
    }
    return judge(answer, "l0", right, cases, slips)
