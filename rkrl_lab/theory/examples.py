"""Two small MDPs with an averager, on which the theorem can be watched."""

from typing import NamedTuple

import numpy as np

from rkrl_lab.solver.averager import averager_matrix
from rkrl_lab.solver.checks import Array, check_gamma

CHAIN_LENGTH = 41


class Example(NamedTuple):
    """The arguments of `check_bound`."""

    P: Array
    r: Array
    gamma: float
    phi: Array


def three_state_example(gamma: float) -> Example:
    """States a, b and end, where a and b share a weight. The actions are leave and stay."""
    check_gamma(gamma)
    successors = [[1, 2, 2], [1, 1, 2]]
    r = [[1 + gamma, -1, 0], [1 + gamma, -gamma * (1 + gamma) / (1 - gamma), 0]]
    return Example(np.eye(3)[successors], np.array(r), gamma, np.eye(2)[[0, 0, 1]])


def chain_example(m: int = 11, k: int = 2, bandwidth: float = 0.5, gamma: float = 0.9) -> Example:
    """A row of states that pays 0.5 a step at its left end and 1 at its right end.

    The actions step left and right, and fail one time in five. Φ has m evenly spaced
    representatives, and `bandwidth` is in multiples of their spacing.
    """
    states, stay = np.arange(CHAIN_LENGTH), np.eye(CHAIN_LENGTH)
    P = 0.8 * stay[np.clip([states - 1, states + 1], 0, CHAIN_LENGTH - 1)] + 0.2 * stay
    r = np.tile(0.5 * stay[0] + stay[-1], (2, 1))
    centres, spacing = np.linspace(0, CHAIN_LENGTH - 1, m, retstep=True)
    phi = averager_matrix(centres[:, None], states[:, None], k, bandwidth * spacing)
    return Example(P, r, gamma, phi)
