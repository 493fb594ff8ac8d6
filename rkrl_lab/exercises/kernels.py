"""Notebooks 03 and 05."""

from itertools import combinations

import numpy as np

from rkrl_lab._types import Array
from rkrl_lab.data.transitions import Transitions
from rkrl_lab.exercises.cases import budget, discount, values
from rkrl_lab.exercises.judge import Answer, Case, Verdict, judge, same, slipping
from rkrl_lab.solver.adversary import worst_case_l1
from rkrl_lab.solver.averager import averager_matrix, gaussian_weights

Kernel = tuple[int, float]  # k and sigma


def kernel(points: Array, queries: Array, k: int, sigma: float) -> tuple[Array, Array]:
    """Notebook 03's averager, for many queries at once.

    Parameters
    ----------
    points : array of shape (n, d)
    queries : array of shape (q, d)
    k : int
        How many of the nearest points get weight.
    sigma : float
        The bandwidth.

    Returns
    -------
    index, weights : arrays of shape (q, k)
        The row numbers in `points` of each query's neighbours, nearest first, and their weights.

    Examples
    --------
    >>> rk.exercises.kernel(np.array([[0.0], [2.0], [9.0]]), np.array([[1.0]]), k=2, sigma=1)
    (array([[0, 1]]), array([[0.5, 0.5]]))
    """
    distance = np.linalg.norm(queries[:, None] - points, axis=2)
    index = distance.argsort(axis=1, kind="stable")[:, :k]
    return index, gaussian_weights(np.take_along_axis(distance, index, axis=1), float(sigma))


def check_averager(answer: Answer) -> Verdict:
    """Check notebook 03's averager. Of points that tie for the k-th place, any may be used.

    Parameters
    ----------
    answer : function
        ``averager(points, query, k, sigma)`` returns a weight for each point. `points` has
        shape (n, d), `query` has shape (d,), and k is less than n.

    Returns
    -------
    Verdict

    Examples
    --------
    >>> bool(rk.exercises.check_averager(lambda points, *rest: np.ones(len(points))))
    False
    """

    def right(points: Array, query: Array, k: int, sigma: float) -> Array:
        return averager_matrix(points, query[None], k, sigma)[0]

    def fault(given: Array, points: Array, query: Array, k: int, sigma: float) -> str | None:
        squares = ((points - query) ** 2).sum(axis=1)
        last = np.sort(squares)[k - 1]
        nearer, tied = np.flatnonzero(squares < last), np.flatnonzero(squares == last)
        for chosen in [*combinations(tied, k - len(nearer)), tied]:
            used, weights = [*nearer, *chosen], np.zeros(len(points))
            weights[used] = right(points[used], query, len(used), sigma)
            if same(given, weights):
                return None
        if not (np.isfinite(given).all() and given.any()) and sigma < 0.01:
            return "With a tiny σ every exponential is 0. Subtract the smallest d² first."
        return "" if np.isclose(given.sum(), 1) else "The weights must sum to 1."

    def unsquared(points: Array, query: Array, k: int, sigma: float) -> Array:
        distance = np.linalg.norm(points - query, axis=1)
        return right(np.sqrt(distance)[:, None], np.zeros(1), k, sigma)

    rng = np.random.default_rng(0)
    cases = [(np.array([[1.0, 1], [0, 0.5], [3, 0], [-1, 0]]), np.array([0.25, 0]), 3, 0.8)]
    for n in np.repeat([3, 5, 8, 12], 15):
        # Quarters are exact in binary, so distances that tie do so exactly.
        *points, query = rng.integers(-6, 7, (n + 1, rng.integers(1, 5))) / 4
        sigma = float(rng.choice([1e-4, 0.3, 0.7, 1.5, 20]))
        cases.append((np.array(points), query, int(rng.integers(1, n)), sigma))
    mistakes: dict[str, Answer] = {
        "Only the k nearest points get any weight.": (
            lambda x, s, k, sigma: right(x, s, len(x), sigma)
        ),
        "The exponent is -d² / (2σ²): mind the 2.": (
            lambda x, s, k, sigma: right(x, s, k, sigma / 2**0.5)
        ),
        "The exponent is -d² / (2σ²): divide by σ², do not multiply.": (
            lambda x, s, k, sigma: right(x, s, k, 1 / sigma)
        ),
        "The exponent is -d² / (2σ²): σ is squared too.": (
            lambda x, s, k, sigma: right(x, s, k, sigma**0.5)
        ),
        "The exponent needs the squared distance.": unsquared,
        "Return a weight for every point, with 0 outside the k nearest.": (
            lambda x, s, k, sigma: -np.sort(-right(x, s, k, sigma))[:k]
        ),
    }
    return judge(answer, "averager", right, cases, mistakes, fault)


def check_operator(answer: Answer) -> Verdict:
    """Check notebook 05's operator T.

    Parameters
    ----------
    answer : function
        ``operator(w, data, centres, value_kernel, model_kernel, gamma, beta)`` returns Tw.
        `w` has shape (m,), `centres` (m, d), and each kernel is a pair (k, sigma).

    Returns
    -------
    Verdict

    Examples
    --------
    >>> bool(rk.exercises.check_operator(lambda w, *rest: w))
    False
    """

    def case(m: int, width: int, n_actions: int) -> Case:
        n = int(rng.integers(8, 16)) * n_actions
        states, after = rng.normal(size=(2, n, width))
        actions = rng.permutation(np.r_[np.arange(n) % n_actions, np.zeros(3, int)])[:n]
        data = Transitions(states, actions, values(rng, n), after, rng.random(n) < 0.25)
        phi = int(rng.integers(min(2, m - 1), m)), float(rng.choice([0.4, 0.8]))
        psi = int(rng.integers(2, 5)), float(rng.choice([0.3, 1.5]))
        return values(rng, m), data, rng.normal(size=(m, width)), phi, psi, discount(rng)

    rng = np.random.default_rng(0)
    cases = [(*case(7, 2, 4), 0.5)]
    for n_actions in np.repeat([4, 7, 5, 3, 2, 1], 4):
        m, width = rng.integers([2, 1], [10, 5])
        cases.append((*case(m, width, n_actions), budget(rng)))
    slips = {
        "endless": "A terminated sample has no future: its z is its reward.",
        "rows": "Ψ's row numbers count the samples of one action. Select those from z first.",
        "nominal": "That is β = 0. Weigh z by the worst case, not by Ψ.",
        "undiscounted": "The next state's value needs its discount γ.",
        "swapped": "The kernels are swapped: Φ is the value kernel, and Ψ the model kernel.",
        "staying": "Φ is asked about each sample's next state, not its start.",
        "three actions": "You leave out an action: loop over np.unique(data.actions).",
        "four actions": "Other data have other actions: loop over np.unique(data.actions).",
        "from zero": "Values may be negative, so a running maximum cannot start at 0.",
    }
    return judge(answer, "operator", _operator, cases, slipping(_operator, slips))


def _operator(
    w: Array,
    data: Transitions,
    centres: Array,
    phi: Kernel,
    psi: Kernel,
    gamma: float,
    beta: float,
    slip: str = "",
) -> Array:
    """Tw, or what it becomes by one named slip."""
    if slip == "swapped":
        phi, psi = psi, phi
    after = data.states if slip == "staying" else data.next_states
    future = averager_matrix(centres, after, *phi) @ w * (~data.terminated | (slip == "endless"))
    z = data.rewards + (1 if slip == "undiscounted" else gamma) * future
    best = np.full(len(w), 0 if slip == "from zero" else -np.inf)
    for action in data.action_labels[: {"three actions": 3, "four actions": 4}.get(slip)]:
        rows = np.flatnonzero(data.actions == action)
        index, p = kernel(data.states[rows], centres, *psi)
        targets = z[index if slip == "rows" else rows[index]]
        q = worst_case_l1(p, targets, 0 if slip == "nominal" else beta)
        best = np.maximum(best, (q * targets).sum(axis=1))
    return best
