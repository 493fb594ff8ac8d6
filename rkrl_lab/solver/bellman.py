"""The robust Bellman operator T.

z_i(w)  = r_i + γ (1 - terminated_i) Φ(s'_i)·w
(Tw)(j) = max_a  min { p·z(w) : ‖p - Ψ_a(x_j)‖₁ ≤ β + extra_budget(j, a) }
"""

from typing import NamedTuple

import numpy as np

from rkrl_lab._jit import jit
from rkrl_lab._types import Array
from rkrl_lab.solver.adversary import Rows, worst_cases


class SparseModel(NamedTuple):
    """The rewards, Φ and Ψ."""

    rewards: Array  # [sample]
    continues: Array  # [sample], 1 - terminated
    phi_index: Array  # [sample, K], of representatives
    phi: Array
    psi: Rows
    extra_budget: Array  # [representative, action]; 0 in the paper


@jit
def targets(model: SparseModel, w: Array, gamma: float) -> Array:
    """z(w), one number a sample."""
    rewards, continues, phi_index, phi = model[:4]
    z = np.empty(len(rewards))
    for i in range(len(z)):
        next_value = 0.0
        for k in range(phi.shape[1]):
            next_value += phi[i, k] * w[phi_index[i, k]]
        z[i] = rewards[i] + gamma * continues[i] * next_value
    return z


def backup(model: SparseModel, z: Array, beta: float) -> tuple[Array, Array, Array]:
    """Tw from z(w), the row of Ψ that each representative chose, and the adversary's Ψ."""
    q, worst = worst_cases(model.psi, z, beta + model.extra_budget, True)
    chosen = q.argmax(axis=1) + np.arange(0, q.size, q.shape[1])
    return q.take(chosen), chosen, worst
