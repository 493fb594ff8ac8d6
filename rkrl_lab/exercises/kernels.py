"""The averager of notebook 04, and the choice of its K in notebook 11."""

from itertools import combinations

import numpy as np
from scipy.special import softmax

from rkrl_lab._types import Array
from rkrl_lab.exercises.cases import values
from rkrl_lab.exercises.judge import Answer, Verdict, judge, same

TINY = 1e-4  # a σ at which every weight underflows, unless it is taken with care


def kernel(points: Array, queries: Array, k: int, sigma: float) -> tuple[Array, Array]:
    """Notebook 04's averager on `points` of shape (n, d), for `queries` of shape (q, d).

    It returns the row numbers of each query's k nearest points, nearest first, and their
    weights at the bandwidth `sigma`. Both have shape (q, k).

    >>> rk.exercises.kernel(np.array([[0.0], [2.0], [9.0]]), np.array([[1.0]]), k=2, sigma=1)
    (array([[0, 1]]), array([[0.5, 0.5]]))
    """
    squares = ((queries[:, None] - points) ** 2).sum(axis=2)
    index = squares.argsort(axis=1, kind="stable")[:, :k]
    return index, softmax(-np.take_along_axis(squares, index, axis=1) / (2 * sigma**2), axis=1)


def check_averager(answer: Answer) -> Verdict:
    """Check ``averager(points, query, k, sigma)``. Of points that tie, any may be used.

    >>> bool(rk.exercises.check_averager(lambda points, *rest: np.ones(len(points))))
    False
    """

    def right(points: Array, query: Array, k: int, sigma: float, slip: str = "") -> Array:
        if slip == "unsquared":
            points, query = np.linalg.norm(points - query, axis=1)[:, None] ** 0.5, np.zeros(1)
        sigma = {"no 2": sigma / 2**0.5, "times": 1 / sigma, "root": sigma**0.5}.get(slip, sigma)
        k = len(points) if slip == "all" else k
        (index,), (weights,) = kernel(points, query[None], k, sigma)
        return weights if slip == "short" else np.bincount(index, weights, len(points))

    def fault(given: Array, points: Array, query: Array, k: int, sigma: float) -> str | None:
        squares = ((points - query) ** 2).sum(axis=1)
        alone = np.eye(len(points))[squares == squares.min()]
        if sigma == TINY and any(same(given, weights) for weights in alone):
            return None
        last = np.sort(squares)[k - 1]
        nearer, tied = np.flatnonzero(squares < last), np.flatnonzero(squares == last)
        for chosen in [*combinations(tied, k - len(nearer)), tied]:
            used, weights = [*nearer, *chosen], np.zeros(len(points))
            weights[used] = right(points[used], query, len(used), sigma)
            if same(given, weights):
                return None
        if not (np.isfinite(given).all() and given.any()) and sigma == TINY:
            return "With a tiny σ every exponential is 0. Subtract the smallest d² first."
        return "" if np.isclose(given.sum(), 1) else "The weights must sum to 1."

    rng = np.random.default_rng(0)
    cases = [(np.array([[1.0, 1], [0, 0.5], [3, 0], [-1, 0]]), np.array([0.25, 0]), 3, 0.8)]
    for n in np.repeat([3, 5, 8, 12], 15):
        # Quarters are exact in binary, so distances that tie do so exactly.
        *points, query = rng.integers(-6, 7, (n + 1, rng.integers(1, 5))) / 4
        sigma = float(rng.choice([TINY, 0.3, 0.7, 1.5, 20]))
        cases.append((np.array(points), query, int(rng.integers(1, n)), sigma))
    slips = {
        "all": "Only the k nearest points get any weight.",
        "no 2": "The exponent is -d² / (2σ²): mind the 2.",
        "times": "The exponent is -d² / (2σ²): divide by σ², do not multiply.",
        "root": "The exponent is -d² / (2σ²): σ is squared too.",
        "unsquared": "The exponent needs the squared distance.",
        "short": "Return a weight for every point, with 0 outside the k nearest.",
    }
    return judge(answer, "averager", right, cases, slips, fault)


def check_leave_one_out(answer: Answer) -> Verdict:
    """Check ``leave_one_out(x, z, ks)``: for each k, the mean squared error of the k nearest.

    >>> bool(rk.exercises.check_leave_one_out(lambda x, z, ks: np.zeros(len(ks))))
    False
    """

    def right(x: Array, z: Array, ks: Array, slip: str = "") -> Array:
        gaps = x - x[:, None] if slip == "signed" else np.abs(x - x[:, None])
        np.fill_diagonal(gaps, 0 if slip in ("itself", "first") else np.inf)
        ranked = z[gaps.argsort(axis=1, kind="stable")][:, int(slip == "first") :]
        errors = np.array([ranked[:, : k + (slip == "one more")].mean(axis=1) - z for k in ks])
        squares = (errors**2).mean(axis=1)
        slipped = {"absolute": np.abs(errors).mean(axis=1), "choice": ks[squares.argmin()]}
        return (slipped | {"root": squares**0.5, "sum": squares * len(z)}).get(slip, squares)

    rng = np.random.default_rng(0)
    cases = [(np.array([3.0, 0, 7, 1]), np.array([4.0, 2, 9, 0]), np.array([1, 2]))]
    for n in np.repeat([4, 6, 9], 10):  # no two gaps between powers of 2 are equal
        x = rng.choice([-1, 0.01]) * 2.0 ** rng.permutation(n)
        cases.append((x, values(rng, n), rng.permutation(range(1, n))[:3]))
    for k in 1, 2, 3:  # a row's k twins are its nearest, in any order
        cases.append((np.tile([0.0, 5, 1], k + 1), values(rng, 3 * k + 3), np.array([k])))
    slips = {
        "first": "Where rows share an x, a row need not come first among its own neighbours.",
        "itself": "Each row is among its own neighbours, so it predicts itself. Leave it out.",
        "one more": "Average exactly k other rows.",
        "signed": "A distance has no sign.",
        "absolute": "Square the errors.",
        "root": "Return the mean square, without a root.",
        "sum": "Take the mean over the rows, not the sum.",
        "choice": "Return an error for each k. The next cell takes the least.",
    }
    return judge(answer, "leave_one_out", right, cases, slips)
