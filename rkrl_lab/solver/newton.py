"""The fixed point w* = Tw*, by Newton steps.

T contracts by γ, so ‖w - w*‖∞ ≤ ‖Tw - w‖∞ / (1 - γ). Only that bound ends a solve.
"""

import math
from typing import NamedTuple

import numpy as np

from rkrl_lab._jit import jit
from rkrl_lab._types import Array
from rkrl_lab.solver.adversary import Rows
from rkrl_lab.solver.bellman import SparseModel, backup, targets
from rkrl_lab.solver.linear import Matrix, bicgstab

EPS = math.ulp(1.0)
PATIENCE = 30  # Newton steps allowed for halving the residual
MOST_SWEEPS = 20_000  # plain sweeps allowed for the same, however near to 1 γ is
TOO_FINE = (
    "Could not certify tol={tol:g}: it is too fine for values as large as {size:.3g} at "
    "gamma={gamma}. Raise tol, or lower gamma."
)


class ConvergenceError(RuntimeError):
    """The solver could not certify `tol`, because double precision cannot resolve it.

    Examples
    --------
    >>> data = rk.Transitions([0, 1], [0, 0], [1, 2], [1, 0], [False, False])
    >>> try:
    ...     rk.RobustKBRL(tol=1e-18).fit(data)
    ... except rk.ConvergenceError:
    ...     print("tol is too fine")
    tol is too fine
    """


class Solution(NamedTuple):
    weights: Array
    error: float  # a certified bound on ‖w - w*‖∞


def solve(model: SparseModel, beta: float, gamma: float, tol: float) -> Solution:
    """Weights w, and a bound on ‖w - w*‖∞ that meets `tol`.

    A Newton step fixes the policy and the adversary, and solves the linear system that is
    left. It is fast but can cycle. From then on, the adversary answers each policy in full.
    If that stalls too, plain sweeps w ← Tw from the best point so far halve the residual, as
    they must, and Newton steps resume.
    """
    read = int(model.psi.samples.max()) + 1  # no row of Ψ reads the samples after these
    model = SparseModel._make([*(table[:read] for table in model[:4]), *model[4:]])
    tol *= min(1, 1e3 * np.abs(model.rewards).max())  # tiny rewards count too
    sweeps_to_halve = min(math.ceil(1 / (1 - gamma)), MOST_SWEEPS)  # γ^(1/(1-γ)) < 1/e
    w = np.zeros(len(model.extra_budget))
    best, best_residual, stalled, has_cycled = w, math.inf, 0, False
    while stalled <= 2 * PATIENCE + sweeps_to_halve:
        backed_up, chosen, worst = backup(model, targets(model, w, gamma), beta)
        residual, size = float(np.abs(backed_up - w).max()), float(np.abs(w).max())
        error = (residual + EPS * size) / (1 - gamma)
        # Double precision holds only so many digits, so for huge values tol is relative.
        allowed = tol * max(1, size * min(1, 1e-7 / (1 - gamma)))
        if error <= allowed < math.inf:
            w.flags.writeable = False
            return Solution(w, error)
        if EPS * (size - error) / (1 - gamma) > allowed:
            break  # rounding alone exceeds it
        stalled += 1
        if residual < best_residual / 2:
            best, best_residual, stalled = backed_up, residual, 0
        has_cycled |= stalled == PATIENCE
        if stalled < 2 * PATIENCE:
            w = w + bicgstab(collapse(model, chosen, worst), gamma, backed_up - w)
            if has_cycled:
                w = worst_value(following(model, chosen), w, beta, gamma, residual / 1000)
        else:
            w = best if stalled == 2 * PATIENCE else backed_up
    raise ConvergenceError(TOO_FINE.format(tol=tol, size=np.abs(w).max(), gamma=gamma))


def following(model: SparseModel, chosen: Array) -> SparseModel:
    """The model in which each representative offers only its chosen row of Ψ."""
    sizes = np.diff(model.psi.starts)
    is_chosen = np.isin(np.arange(len(sizes)), chosen)
    starts, kept = np.r_[0, (sizes * is_chosen).cumsum()], is_chosen.repeat(sizes)
    return model._replace(
        psi=Rows(starts.astype(np.uint32), model.psi.samples[kept], model.psi.p[kept])
    )


def worst_value(policy: SparseModel, w: Array, beta: float, gamma: float, enough: float) -> Array:
    """Newton steps in which only the adversary chooses, until the residual is small enough."""
    for _ in range(PATIENCE):
        backed_up, chosen, worst = backup(policy, targets(policy, w, gamma), beta)
        if np.abs(backed_up - w).max() < enough:
            break
        w = w + bicgstab(collapse(policy, chosen, worst), gamma, backed_up - w)
    return w


@jit
def collapse(model: SparseModel, chosen: Array, worst: Array) -> Matrix:
    """P, the m×m transition matrix under a fixed policy and adversary."""
    _, continues, phi_index, phi, (psi_starts, psi_samples, _), _ = model
    m = len(chosen)
    room = min(m * m, len(worst) * phi.shape[1]) + 1
    starts, columns, entries = np.zeros(m + 1, np.uint32), np.empty(room, np.uint32), np.empty(room)
    row, last_seen_in = np.zeros(m), np.full(m, -1)
    for j in range(m):
        end = starts[j]
        for e in range(psi_starts[chosen[j]], psi_starts[chosen[j] + 1]):
            i = psi_samples[e]
            mass = worst[e] * continues[i]
            for k in range(phi.shape[1] if mass else 0):
                column = phi_index[i, k]
                row[column] += mass * phi[i, k]
                columns[end] = column  # kept only if it is new; a branch here is slower
                end += np.uint32(last_seen_in[column] != j)
                last_seen_in[column] = j
        starts[j + 1] = end
        for e in range(starts[j], starts[j + 1]):
            entries[e], row[columns[e]] = row[columns[e]], 0.0
    return entries, columns, starts
