"""Notebook 13."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import cKDTree

from rkrl_lab._types import Array
from rkrl_lab.agent.estimator import RobustKBRL
from rkrl_lab.exercises.cases import distributions, values
from rkrl_lab.exercises.judge import Answer, Verdict, judge
from rkrl_lab.offline.caution import extra_budget
from rkrl_lab.solver.adversary import worst_case_l1
from rkrl_lab.solver.averager import find_neighbours, gaussian_weights


def check_thinness(answer: Answer) -> Verdict:
    """Check ``thinness(distance)``, from distances (actions, K) to ρ (actions,).

    >>> bool(rk.exercises.check_thinness(lambda distance: distance[:, 0]))
    False
    """

    def right(distance: Array, slip: str = "") -> Array:
        d = distance.min(axis=1) if slip == "nearest" else distance.mean(axis=1)
        best = distance.min() if slip == "one sample" else d.min()
        return d - best if slip == "difference" else d / best - (slip != "ratio")

    rng = np.random.default_rng(0)
    cases = [(np.array([[2.0, 3, 7], [0.5, 2, 3.5]]),)]
    for n_actions, k in rng.integers(1, 7, (40, 2)):
        cases.append((np.sort(rng.integers(1, 9, (n_actions, k))) / rng.choice([1, 100]),))
    slips = {
        "ratio": "Subtract 1, so that the best-covered action has ρ = 0.",
        "difference": "Divide by the least mean distance, so that ρ has no units.",
        "nearest": "Use the mean distance to all K samples, not that to the nearest.",
        "one sample": "Compare with the least of the mean distances, not the least distance.",
    }
    return judge(answer, "thinness", right, cases, slips)


def check_cautious_q(answer: Answer) -> Verdict:
    """Check ``cautious_q(psi, z, rho, caution)``, which returns Q (actions,).

    >>> bool(rk.exercises.check_cautious_q(lambda psi, z, *rest: (psi * z).sum(axis=1)))
    False
    """

    def right(psi: Array, z: Array, rho: Array, caution: float, slip: str = "") -> Array:
        budgets = {
            "": extra_budget(rho, caution),
            "nominal": 0 * rho,
            "no allowance": np.minimum(caution * rho, 2),
            "no factor": extra_budget(rho, 1),
            "capped at 1": extra_budget(rho, caution).clip(max=1),
        }[slip]
        return np.array([worst_case_l1(psi[a], z[a], b) @ z[a] for a, b in enumerate(budgets)])

    rng = np.random.default_rng(0)
    cases = [(np.full((2, 2), 0.5), np.array([[1.0, 3], [0, 8]]), np.array([0, 0.3]), 2.0)]
    for n_actions, k in rng.integers(1, 7, (40, 2)):
        rho = rng.permutation([0, *rng.choice([0, 0.05, 0.3, 0.8, 1.7, 40], n_actions - 1)])
        samples = distributions(rng, n_actions, k), values(rng, n_actions, k)
        cases.append((*samples, rho.astype(float), float(rng.choice([0, 0.5, 1, 3]))))
    slips = {
        "nominal": "That is the plain Q. Weigh each action's z by its own worst case.",
        "no allowance": "Take 0.1 from ρ first: so little is only the luck of sampling.",
        "no factor": "Multiply by `caution`.",
        "capped at 1": "A budget can be as large as 2.",
    }
    return judge(answer, "cautious_q", right, cases, slips)


class Near(NamedTuple):
    """The samples that stand for each action in one state, as arrays of shape (actions, K)."""

    rows: Array  # in the log
    distance: Array
    psi: Array
    z: Array


class Evidence:
    """What an agent's log says about each action in a state. It needs K samples of each.

    >>> agent = rk.RobustKBRL(model_neighbors=20).fit(rk.collect(rk.PuddleWorld(), 2000))
    >>> rk.exercises.Evidence(agent).at([0.5, 0.5]).z.shape
    (4, 20)
    """

    def __init__(self, agent: RobustKBRL) -> None:
        log, self._agent = agent.data_, agent
        self._z = log.rewards + agent.gamma * ~log.terminated * agent.value(log.next_states)
        self._rows = [np.flatnonzero(log.actions == action) for action in log.action_labels]
        self._trees = [cKDTree(agent.embed(log.states[rows])) for rows in self._rows]

    def at(self, state: ArrayLike) -> Near:
        """The K nearest samples of each action."""
        point, k = self._agent.embed(state), self._agent.model_neighbors_
        found = [find_neighbours(tree, point, k) for tree in self._trees]
        rows = np.array([rows[near.index[0]] for rows, near in zip(self._rows, found, strict=True)])
        distance = np.vstack([near.distance for near in found])
        psi = gaussian_weights(distance, self._agent.model_bandwidth_)
        # A state that was logged again and again is at distance 0, and ρ would be 0/0.
        return Near(rows, distance.clip(min=1e-9), psi, self._z[rows])
