"""A cliff grid: a robust MDP small enough to solve by watching."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rkrl_lab._types import Array
from rkrl_lab.solver.adversary import worst_case_l1
from rkrl_lab.theory.mdp import MDP

ROWS, COLUMNS = 5, 9
START, GOAL = 0, COLUMNS - 1  # cells are numbered row by row, from the bottom left
CLIFF = np.arange(START + 1, GOAL)
MOVES = np.array([[0, 1], [0, -1], [1, 0], [-1, 0]])  # up, down, right, left
FALL = -50.0


class Cliff(NamedTuple):
    """Action a in cell s has four outcomes k: a move up, down, right or left."""

    p: Array  # [s, a, k]
    reward: Array  # [s, a, k]
    next_state: Array  # [s, a, k]
    gamma: float

    def robust_q(self, v: Array, beta: float) -> Array:
        z = self.reward + self.gamma * v[self.next_state]
        return (worst_case_l1(self.p, z, beta) * z).sum(axis=2)

    def sweeps(self, beta: float, tol: float = 1e-3) -> Iterator[Array]:
        """v = 0, then each robust backup, until v is within `tol` of the fixed point."""
        v, change = np.zeros(len(self.p)), np.inf
        yield v
        while self.gamma * change / (1 - self.gamma) > tol:
            v, before = self.robust_q(v, beta).max(axis=1), v
            change = np.abs(v - before).max()
            yield v

    def robust_policy(self, beta: float) -> Array:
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

    With probability `slip`, a step goes in one of the four directions at random.
    """
    cells = np.arange(ROWS * COLUMNS)
    places = np.c_[cells % COLUMNS, cells // COLUMNS][:, None] + MOVES
    lands = places.clip(0, [COLUMNS - 1, ROWS - 1]) @ [1, COLUMNS]
    reward = np.where(np.isin(lands, CLIFF), FALL, -1.0)
    ends = np.r_[CLIFF, GOAL]
    lands[ends], reward[ends] = ends[:, None], 0
    p = np.tile((1 - slip) * np.eye(4) + slip / 4, (len(cells), 1, 1))
    return Cliff(p, reward[:, None].repeat(4, axis=1), lands[:, None].repeat(4, axis=1), gamma)
