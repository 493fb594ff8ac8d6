"""The robust Bellman operator T. It takes weights w of shape (m,) to better ones, in two steps:

z_i     = r_i + γ Φ(s'_i)·w                                   `targets`
(Tw)(j) = max_a  min { p·z : ‖p - Ψ_a(x_j)‖₁ ≤ β }            `backup`
"""

from typing import NamedTuple

import numpy as np

from rkrl_lab._jit import jit
from rkrl_lab._types import Array
from rkrl_lab.solver.adversary import Distributions, worst_case_q


class SparseModel(NamedTuple):
    """The estimated MDP, for n samples, m representative states and A actions.

    It is sparse: it stores only the K weights of each kernel that can differ from 0.
    """

    rewards: Array  # (n,)
    continues: Array  # (n,): 0 if the sample ended its episode, and otherwise 1
    phi_index: Array  # (n, K): the representative states near each sample's next state
    phi: Array  # (n, K): their weights
    psi: Distributions  # number j·A + a is Ψ_a(x_j)
    extra_budget: Array  # (m, A): added to β. It is 0 in the paper.


class Backup(NamedTuple):
    """Tw, and the choices of the two players that gave it."""

    values: Array  # (m,): Tw
    chosen: Array  # (m,): for each x_j, the number of its best action's distribution in Ψ
    worst_p: Array  # the adversary's probabilities, in place of those of Ψ


@jit
def targets(model: SparseModel, w: Array, gamma: float) -> Array:
    """Compute z_i = r_i + γ Φ(s'_i)·w, of shape (n,). If sample i ended its episode, z_i = r_i."""
    phi_index = model.phi_index
    phi = model.phi
    n, K = phi.shape
    z = np.empty(n)
    for i in range(n):
        next_value = 0.0
        for k in range(K):
            next_value += phi[i, k] * w[phi_index[i, k]]
        z[i] = model.rewards[i] + gamma * model.continues[i] * next_value
    return z


def backup(model: SparseModel, z: Array, beta: float) -> Backup:
    """Compute Tw from the targets z: each x_j takes the action whose worst case is best."""
    q, worst_p = worst_case_q(model.psi, z, beta + model.extra_budget, True)
    m, n_actions = q.shape
    chosen = np.arange(m) * n_actions + q.argmax(axis=1)
    return Backup(q.take(chosen), chosen, worst_p)
