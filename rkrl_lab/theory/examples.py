"""Two small MDPs with an averager, on which the theorem can be watched."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from rkrl_lab._checks import check_gamma
from rkrl_lab._types import Array
from rkrl_lab.solver.averager import averager_matrix
from rkrl_lab.theory.bound import check_bound, nonrobust_weights, robust_weights
from rkrl_lab.theory.mdp import MDP

CHAIN_LENGTH = 41
SOLVERS = "exact", "non-robust", "robust"


class Example(NamedTuple):
    """The arguments of `check_bound`."""

    P: Array
    r: Array
    gamma: float
    phi: Array


def three_state_example(gamma: float) -> Example:
    """States a, b and end, where a and b share a weight. The actions are leave and stay.

    It gives P, r, gamma and phi, as `check_bound` takes them.

    >>> rk.theory.check_bound(*rk.theory.three_state_example(0.9)).loss
    0.0
    """
    check_gamma(gamma)
    successors = [[1, 2, 2], [1, 1, 2]]
    r = [[1 + gamma, -1, 0], [1 + gamma, -gamma * (1 + gamma) / (1 - gamma), 0]]
    return Example(np.eye(3)[successors], np.array(r), gamma, np.eye(2)[[0, 0, 1]])


def chain_example(m: int = 15, k: int = 2, bandwidth: float = 0.5, gamma: float = 0.9) -> Example:
    """A row of states whose reward is a low hill on the left and a high one on the right.

    The actions jump left or right, by one, two or three states at random. Φ has m evenly spaced
    representatives, of which a state averages k, and `bandwidth` is in multiples of their spacing.
    It gives P, r, gamma and phi, as `check_bound` takes them.

    >>> rk.theory.chain_example(m=10).phi.shape
    (41, 10)
    """
    states, jumps = np.arange(CHAIN_LENGTH), np.array([[-1, -2, -3], [1, 2, 3]])
    lands = np.clip(states + jumps[..., None], 0, CHAIN_LENGTH - 1)
    P = np.eye(CHAIN_LENGTH)[lands].mean(axis=1)
    hills = 0.6 * np.exp(-(((states - 6) / 6) ** 2)) + np.exp(-(((states - 32) / 8) ** 2))
    r = np.tile(hills, (2, 1))
    centres, spacing = np.linspace(0, CHAIN_LENGTH - 1, m, retstep=True)
    phi = averager_matrix(centres[:, None], states[:, None], k, bandwidth * spacing)
    return Example(P, r, gamma, phi)


class Belief(NamedTuple):
    """What a solver makes of each of the three states, and what its policy really earns."""

    rewards: Array  # [action, state]
    believed: Array
    policy: Array
    earned: Array
    loss: float


def three_state_belief(gamma: float, solver: str) -> Belief:
    """For the solver "exact", "non-robust" (which backs up at a alone) or "robust"."""
    P, r, _, phi = three_state_example(gamma)
    mdp = MDP(P, r, gamma)
    believed = {
        "exact": mdp.optimal_values(),
        "non-robust": phi @ nonrobust_weights(mdp, phi, [0, 2]),
        "robust": phi @ robust_weights(mdp, phi),
    }[solver]
    policy = mdp.greedy(believed)
    return Belief(r, believed, policy, mdp.policy_values(policy), mdp.loss(policy))


@lru_cache(maxsize=64)
def three_state_losses(gamma: float) -> dict[str, float]:
    """Each solver's loss, and "its bound", which is the robust one's."""
    losses = {name: three_state_belief(gamma, name).loss for name in SOLVERS}
    return losses | {"its bound": check_bound(*three_state_example(gamma)).bound}
