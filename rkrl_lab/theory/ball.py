"""The L1 ball among distributions on three outcomes."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rkrl_lab._types import Array
from rkrl_lab.solver.adversary import worst_case_l1

# Each ranking of the outcomes has its worst case at a corner. These go round the hexagon.
RANKINGS = np.array([[0, 1, 2], [0, 2, 1], [1, 2, 0], [2, 1, 0], [2, 0, 1], [1, 0, 2]])


class Ball(NamedTuple):
    """The distributions within β of p, and the worst of them for the targets z."""

    p: Array
    z: Array
    beta: float
    worst: Array
    corners: Array  # [corner, outcome]


def ball_round(p: ArrayLike, z: ArrayLike, beta: float) -> Ball:
    worst, p = worst_case_l1(p, z, beta), np.asarray(p, dtype=float)
    corners = worst_case_l1(np.tile(p, (len(RANKINGS), 1)), RANKINGS, beta)
    return Ball(p, np.asarray(z, dtype=float), beta, worst, corners)


def worst_values(p: ArrayLike, z: ArrayLike, up_to: float = 2) -> tuple[Array, Array]:
    """The βs at which the worst value bends, from 0 to `up_to`, and the value at each."""
    p, z = np.asarray(p, dtype=float), np.asarray(z, dtype=float)
    worst_case_l1(p, z, up_to)  # for its checks
    drained = 2 * p[np.argsort(-z)].cumsum()
    betas = np.unique(np.r_[0, drained[drained < up_to], up_to])
    return betas, np.array([worst_case_l1(p, z, beta) @ z for beta in betas])
