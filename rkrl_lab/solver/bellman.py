"""The robust Bellman operator T, and its fixed point.

    z_i(w)  = r_i + γ (1 - terminated_i) Φ(s'_i)·w
    (Tw)(j) = max_a  min { p·z(w) : ‖p - Ψ_a(x_j)‖₁ ≤ β }

T contracts by γ, so ‖w - w*‖∞ ≤ ‖Tw - w‖∞ / (1 - γ). Only that bound ends a solve.
"""

import math
from typing import NamedTuple

import numpy as np

from rkrl_lab._jit import jit
from rkrl_lab._types import Array
from rkrl_lab.solver.linear import solve_discounted

EPS = math.ulp(1.0)
PATIENCE = 12  # Newton steps allowed for halving the residual
MOST_SWEEPS = 20_000  # plain sweeps allowed for the same, however near to 1 γ is


class Model(NamedTuple):
    """Φ and Ψ as tables of indices and weights."""

    rewards: Array  # [sample]
    continues: Array  # [sample], 1 - terminated
    phi_index: Array  # [sample, K_Φ], of representatives
    phi: Array
    psi_index: Array  # [representative, action, K_Ψ], of samples
    psi: Array


class ConvergenceError(RuntimeError):
    """The solver could not certify the tolerance."""


@jit
def targets(model: Model, w: Array, gamma: float) -> Array:
    """z(w), one number a sample."""
    rewards, continues, phi_index, phi, _, _ = model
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

    This is `worst_case_l1` without the sort: a small β drains only a few samples.
    """
    lowest = int(z.argmin())
    budget, loss = beta / 2, 0.0
    while budget > 0:
        highest, top = lowest, z[lowest]
        for k in range(len(z)):
            if p[k] > 0 and z[k] > top:
                highest, top = k, z[k]
        if highest == lowest:
            break
        moved = min(p[highest], budget)
        p[highest] -= moved
        p[lowest] += moved
        budget -= moved
        loss += moved * (top - z[lowest])
    return loss


@jit
def backup(model: Model, z: Array, beta: float) -> tuple[Array, Array, Array]:
    """Tw from z(w), with the best action and its worst-case p at each representative."""
    psi_index, psi = model.psi_index, model.psi
    m, n_actions, K = psi.shape
    values, policy, worst = np.full(m, -np.inf), np.zeros(m, np.int64), np.empty((m, K))
    p, outcomes = np.empty(K), np.empty(K)
    for j in range(m):
        for a in range(n_actions):
            q = 0.0
            for k in range(K):
                p[k], outcomes[k] = psi[j, a, k], z[psi_index[j, a, k]]
                q += p[k] * outcomes[k]
            if beta > 0 and q > values[j]:  # the adversary can only lower q
                q -= shift_mass(p, outcomes, beta)
            if q > values[j]:
                values[j], policy[j] = q, a
                for k in range(K):
                    worst[j, k] = p[k]
    return values, policy, worst


@jit
def collapse(model: Model, policy: Array, worst: Array) -> tuple[Array, Array, Array]:
    """The m×m transition matrix under a fixed policy and adversary, in CSR form."""
    _, continues, phi_index, phi, psi_index, _ = model
    m, K = worst.shape
    room = m * min(m, K * phi.shape[1]) + 1
    starts, columns, entries = np.zeros(m + 1, np.uint32), np.empty(room, np.uint32), np.empty(room)
    row, last_seen_in = np.zeros(m), np.full(m, -1)
    end = np.uint32(0)
    for j in range(m):
        for k in range(K):
            i = psi_index[j, policy[j], k]
            mass = worst[j, k] * continues[i]
            for n in range(phi.shape[1]):
                column = phi_index[i, n]
                row[column] += mass * phi[i, n]
                columns[end] = column  # kept only if it is new; a branch here is slower
                end += np.uint32(last_seen_in[column] != j)
                last_seen_in[column] = j
        starts[j + 1] = end
        for e in range(starts[j], starts[j + 1]):
            entries[e], row[columns[e]] = row[columns[e]], 0.0
    return starts, columns, entries


def solve(model: Model, beta: float, gamma: float, tol: float) -> tuple[Array, float]:
    """Weights w, and a bound on ‖w - w*‖∞ of at most `tol`.

    A Newton step fixes the policy and the adversary, and solves the linear system that is
    left. It is fast but can cycle. If it stalls, plain sweeps w ← Tw from the best point
    so far halve the residual, as they must, and Newton steps resume.
    """
    sweeps_to_halve = min(math.ceil(1 / (1 - gamma)), MOST_SWEEPS)  # γ^(1/(1-γ)) < 1/e
    w = np.zeros(len(model.psi))
    best, best_residual, stalled = w, math.inf, 0
    while stalled <= PATIENCE + sweeps_to_halve:
        backed_up, policy, worst = backup(model, targets(model, w, gamma), beta)
        residual = float(np.abs(backed_up - w).max())
        rounding = EPS * float(np.abs(w).max())
        if (error := (residual + rounding) / (1 - gamma)) <= tol:
            return w, error
        if EPS * (np.abs(w).max() - error) / (1 - gamma) > tol:
            break  # w* is so large that rounding alone exceeds tol
        stalled += 1
        if residual < best_residual / 2:
            best, best_residual, stalled = backed_up, residual, 0
        if stalled < PATIENCE:
            w = w + solve_discounted(*collapse(model, policy, worst), gamma, backed_up - w)
        else:
            w = best if stalled == PATIENCE else backed_up
    raise ConvergenceError(
        f"Could not certify tol={tol:g}: it is too fine for values as large as "
        f"{np.abs(w).max():.3g} at gamma={gamma}. "
        "Raise tol, lower gamma, or scale the rewards down."
    )
