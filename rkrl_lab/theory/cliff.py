"""A cliff grid: a robust MDP small enough to solve by watching."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from rkrl_lab._checks import check_gamma
from rkrl_lab._types import Array
from rkrl_lab.solver.adversary import worst_case_l1
from rkrl_lab.theory.mdp import MDP

ROWS, COLUMNS = 5, 9
START, GOAL = 0, COLUMNS - 1  # cells are numbered row by row, from the bottom left
CLIFF = np.arange(START + 1, GOAL)
MOVES = np.array([[0, 1], [0, -1], [1, 0], [-1, 0]])  # up, down, right, left
FALL = -50.0


class Cliff(NamedTuple):
    """A cliff grid, from `cliff_example`. Action a in cell s has four outcomes k.

    They are a move up, down, right or left. Cells are numbered by rows, from the bottom left.
    """

    p: Array  # [s, a, k]
    reward: Array  # [s, a, k]
    next_state: Array  # [s, a, k]
    gamma: float

    def robust_q(self, v: Array, beta: float) -> Array:
        """The worst-case value of each cell and action, one step ahead of v."""
        z = self.reward + self.gamma * v[self.next_state]
        return (worst_case_l1(self.p, z, beta) * z).sum(axis=2)

    def sweeps(self, beta: float, tol: float = 1e-3) -> Iterator[Array]:
        """v = 0, then each robust backup, until v is within `tol` of the fixed point."""
        v, error = np.zeros(len(self.p)), np.inf
        yield v
        while error > tol:
            v, before = self.robust_q(v, beta).max(axis=1), v
            error = self.gamma * np.abs(v - before).max() / (1 - self.gamma)
            yield v

    def robust_policy(self, beta: float) -> Array:
        """The best action in each cell, once the values have settled."""
        *_, v = self.sweeps(beta)
        return self.robust_q(v, beta).argmax(axis=1)

    def true_value(self, policy: Array) -> float:
        """The expected discounted return of a policy from the start, with no adversary."""
        P = np.einsum("sak,sakt->ast", self.p, np.eye(len(self.p))[self.next_state])
        mdp = MDP(P, (self.p * self.reward).sum(axis=2).T, self.gamma)
        return float(mdp.policy_values(policy)[START])

    def route(self, policy: Array) -> list[int]:
        """The cells that a policy visits if it never slips."""
        cells = [START]
        while (cell := self.next_state[cells[-1], 0, policy[cells[-1]]]) not in cells:
            cells.append(int(cell))
        return cells


def cliff_example(slip: float = 0.0, gamma: float = 0.95) -> Cliff:
    """Each step costs 1 and a fall 50. A fall or the goal ends the walk.

    With probability `slip`, a step goes in one of the four directions at random. The result has
    the tables `p`, `reward` and `next_state`, each of shape (45, 4, 4).

    >>> cliff = rk.theory.cliff_example()
    >>> round(cliff.true_value(cliff.robust_policy(beta=0)), 1)
    -8.0
    """
    check_gamma(gamma)
    if not 0 <= slip <= 1:
        raise ValueError(f"slip must be a probability, from 0 to 1, not {slip!r}.")
    cells = np.arange(ROWS * COLUMNS)
    places = np.c_[cells % COLUMNS, cells // COLUMNS][:, None] + MOVES
    lands = places.clip(0, [COLUMNS - 1, ROWS - 1]) @ [1, COLUMNS]
    reward = np.where(np.isin(lands, CLIFF), FALL, -1.0)
    ends = np.r_[CLIFF, GOAL]
    lands[ends], reward[ends] = ends[:, None], 0
    p = np.tile((1 - slip) * np.eye(4) + slip / 4, (len(cells), 1, 1))
    return Cliff(p, reward[:, None].repeat(4, axis=1), lands[:, None].repeat(4, axis=1), gamma)


class Plan(NamedTuple):
    """Values of the cells, and what is best by them."""

    v: Array
    q: Array  # [s, a]
    route: list[int]


def plan_from(cliff: Cliff, v: Array, beta: float) -> Plan:
    q = cliff.robust_q(v, beta)
    return Plan(v, q, cliff.route(q.argmax(axis=1)))


@lru_cache(maxsize=64)
def all_sweeps(slip: float, beta: float) -> Array:
    """v[sweep, s], from v = 0 until it has settled."""
    history = np.array(list(cliff_example(slip).sweeps(beta)))
    history.flags.writeable = False
    return history


def returns_when_slipping(beta: float, slips: Array) -> Array:
    """What the policy that was planned on firm ground earns at each true chance of a slip."""
    policy = cliff_example().robust_policy(beta)
    return np.array([cliff_example(slip).true_value(policy) for slip in slips])
