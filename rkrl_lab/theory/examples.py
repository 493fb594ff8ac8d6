"""Two small MDPs, each with an averager Φ, on which the course demonstrates the theorem."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from rkrl_lab._checks import check_gamma
from rkrl_lab._types import Array
from rkrl_lab.solver.averager import averager_matrix
from rkrl_lab.theory.bound import check_bound, nonrobust_weights, robust_weights
from rkrl_lab.theory.mdp import MDP

A, B, END = range(3)  # the states of the three-state example
SOLVERS = ("exact", "non-robust", "robust")
CHAIN_LENGTH = 41


class Example(NamedTuple):
    """An MDP and an averager, in the order in which `check_bound` takes them."""

    P: Array
    r: Array
    gamma: float
    phi: Array


def three_state_example(gamma: float) -> Example:
    """Build three states on which a solver that is not robust makes a costly mistake.

    The states are A, B and END, and the actions are "leave" (0) and "stay" (1). In A, either
    action earns a reward and leads to B. In B, the agent can pay 1 to leave for END, or pay at
    every step to stay. The averager makes A and B share one weight. A solver that backs up only
    at A then believes that B is as good as A, and stays there for ever.

    The result holds P, r, gamma and phi, in the order in which `check_bound` takes them.

    >>> rk.theory.check_bound(*rk.theory.three_state_example(0.9)).loss
    0.0
    """
    check_gamma(gamma)
    stay_reward = -gamma * (1 + gamma) / (1 - gamma)
    # In these two tables, the rows are the actions and the columns are A, B and END.
    next_states = [
        [B, END, END],
        [B, B, END],
    ]
    rewards = [
        [1 + gamma, -1, 0],
        [1 + gamma, stay_reward, 0],
    ]
    P = np.eye(3)[next_states]  # each next state has probability 1
    phi = np.array([[1.0, 0.0], [1.0, 0.0], [0.0, 1.0]])
    return Example(P, np.array(rewards), gamma, phi)


def chain_example(m: int = 15, k: int = 2, bandwidth: float = 0.5, gamma: float = 0.9) -> Example:
    """Build a row of 41 states, with a low hill of reward on the left and a high one on the right.

    The two actions jump left and right. A jump covers one, two or three states, at random.
    The result holds P, r, gamma and phi, in the order in which `check_bound` takes them.

    Parameters
    ----------
    m : int
        The number of representatives. They are evenly spaced along the row.
    k : int
        How many of the nearest representatives each state averages.
    bandwidth : float
        The width of the averager's kernel, as a multiple of the gap between representatives.
    gamma : float
        The discount factor.

    Examples
    --------
    >>> rk.theory.chain_example(m=10).phi.shape
    (41, 10)
    """
    states = np.arange(CHAIN_LENGTH)
    jumps = np.array([[-1, -2, -3], [1, 2, 3]])  # [action, jump]
    next_states = np.clip(states + jumps[:, :, None], 0, CHAIN_LENGTH - 1)  # [action, jump, state]
    P = np.eye(CHAIN_LENGTH)[next_states].mean(axis=1)  # the three jumps are equally likely

    low_hill = 0.6 * _hill(states, centre=6, width=6)
    high_hill = _hill(states, centre=32, width=8)
    r = np.tile(low_hill + high_hill, (2, 1))  # the same for both actions

    representatives, gap = np.linspace(0, CHAIN_LENGTH - 1, m, retstep=True)
    phi = averager_matrix(representatives[:, None], states[:, None], k, bandwidth * gap)
    return Example(P, r, gamma, phi)


def _hill(x: Array, centre: float, width: float) -> Array:
    """Return a bell curve of height 1."""
    distance = (x - centre) / width
    return np.exp(-(distance**2))


class Belief(NamedTuple):
    """What a solver believes about the three states, beside what its policy really earns."""

    rewards: Array  # indexed by [action, state]
    believed: Array  # the solver's value for each state
    policy: Array  # the greedy policy for those values
    earned: Array  # that policy's true value in each state
    loss: float  # the most that it loses against the optimal policy


def three_state_belief(gamma: float, solver: str) -> Belief:
    """Solve the three-state example with one of `SOLVERS`, and test the policy that results."""
    P, r, _, phi = three_state_example(gamma)
    mdp = MDP(P, r, gamma)
    values_by_solver = {
        "exact": mdp.optimal_values(),
        "non-robust": phi @ nonrobust_weights(mdp, phi, members=[A, END]),
        "robust": phi @ robust_weights(mdp, phi),
    }
    believed = values_by_solver[solver]
    policy = mdp.greedy(believed)
    return Belief(r, believed, policy, earned=mdp.policy_values(policy), loss=mdp.loss(policy))


@lru_cache(maxsize=64)
def three_state_losses(gamma: float) -> dict[str, float]:
    """Return each solver's loss, and under "its bound" the theorem's bound on the robust loss."""
    losses = {solver: three_state_belief(gamma, solver).loss for solver in SOLVERS}
    losses["its bound"] = check_bound(*three_state_example(gamma)).bound
    return losses
