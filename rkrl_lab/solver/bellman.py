"""The robust Bellman operator T.

z_i(w)  = r_i + γ (1 - terminated_i) Φ(s'_i)·w
(Tw)(j) = max_a  min { p·z(w) : ‖p - Ψ_a(x_j)‖₁ ≤ β + extra_budget(j, a) }
"""

from typing import NamedTuple

import numpy as np

from rkrl_lab._jit import jit
from rkrl_lab._types import Array

LONG = 100  # outcomes, from which one sort is quicker than repeated searches


class SparseModel(NamedTuple):
    """Φ and Ψ as indices and weights.

    A state that was logged often has many outcomes, so Ψ's rows differ in length. They lie end
    to end, and Ψ_a(x_j) is row number j × actions + a.
    """

    rewards: Array  # [sample]
    continues: Array  # [sample], 1 - terminated
    phi_index: Array  # [sample, K], of representatives
    phi: Array
    psi_starts: Array  # [row + 1]. An action that is not offered has an empty row.
    psi_index: Array  # [entry], of samples
    psi: Array
    extra_budget: Array  # [representative, action]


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


@jit
def shift_mass(p: Array, z: Array, beta: float) -> float:
    """Make p the worst case in place, and return how much p·z fell.

    This is `worst_case_l1` with a short cut: a small β drains only a few samples.
    """
    lowest, budget, loss = int(z.argmin()), beta / 2, 0.0
    rising = np.argsort(z, kind="mergesort") if len(z) >= LONG else None
    for rank in range(1, len(z)):
        if rising is not None:
            highest = rising[-rank]
        else:
            highest, top = lowest, z[lowest]
            for k in range(len(z)):
                if p[k] > 0 and z[k] > top:
                    highest, top = k, z[k]
        moved = min(p[highest], budget) if z[highest] > z[lowest] else 0.0
        p[highest] -= moved
        p[lowest] += moved
        budget -= moved
        loss += moved * (z[highest] - z[lowest])
        if budget <= 0 or highest == lowest:
            break
    return loss


@jit
def backup(model: SparseModel, z: Array, beta: float) -> tuple[Array, Array, Array]:
    """Tw from z(w), the row of Ψ that each representative chose, and Ψ with its worst cases."""
    starts, psi_index, psi, extra_budget = model[4:]
    m, n_actions = extra_budget.shape
    values, chosen = np.full(m, -np.inf), np.zeros(m, np.int64)
    longest = starts[0]
    for row in range(m * n_actions):
        longest = max(longest, starts[row + 1] - starts[row])
    p, outcomes, worst = np.empty(longest), np.empty(longest), np.empty(len(psi))
    for j in range(m):
        for a in range(n_actions):
            row = j * n_actions + a
            start, size = starts[row], np.uint32(starts[row + 1] - starts[row])
            q = 0.0 if size else -np.inf
            for k in range(size):
                p[k], outcomes[k] = psi[start + k], z[psi_index[start + k]]
                q += p[k] * outcomes[k]
            budget = beta + extra_budget[j, a]
            if budget > 0 and q > values[j]:  # the adversary can only lower q
                q -= shift_mass(p[:size], outcomes[:size], budget)
            if q > values[j]:
                values[j], chosen[j] = q, row
                for k in range(size):
                    worst[start + k] = p[k]
    return values, chosen, worst


@jit
def action_values(psi: Array, z: Array, extra_budget: Array) -> Array:
    """Q[state, action] for acting, from Ψ and z as [state, action, K]. It overwrites Ψ."""
    q = np.zeros_like(extra_budget)
    for i in range(len(q)):
        for a in range(q.shape[1]):
            for k in range(psi.shape[2]):
                q[i, a] += psi[i, a, k] * z[i, a, k]
            if extra_budget[i, a] > 0:
                q[i, a] -= shift_mass(psi[i, a], z[i, a], extra_budget[i, a])
    return q
