"""The exact robust MDP of an averager Φ, and the theorem about it.

With M(j) = {i : Φ_ij > 0}, the members of representative j,

    w*(j) = min over i in M(j) of  max_a [ r(i, a) + γ P(i, a, ·) Φ w* ].

If π is greedy for Φw*, then  Φw* ≤ v^π  and  ‖v^π - v*‖∞ ≤ (2ε + L₀) / (1 - γ).
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from rkrl_lab._types import Array
from rkrl_lab.theory.mdp import MDP, as_stochastic, policy_iteration


@dataclass(frozen=True)
class BoundCheck:
    """Both sides of the theorem, from `check_bound`.

    It holds `weights` (w*), `policy` (π), `epsilon`, `l0`, `bound` and `loss`, and three values of
    shape (n,): `robust_values` (Φw*), `policy_values` and `optimal_values`.

    >>> result = rk.theory.check_bound(*rk.theory.three_state_example(0.5))
    >>> result.epsilon, result.l0, result.bound
    (1.0, 0.0, 4.0)
    """

    weights: Array  # w*
    policy: Array  # π
    epsilon: float
    l0: float
    bound: float
    loss: float  # ‖v^π - v*‖∞
    robust_values: Array  # Φw*
    policy_values: Array  # v^π
    optimal_values: Array  # v*


def check_bound(P: ArrayLike, r: ArrayLike, gamma: float, phi: ArrayLike) -> BoundCheck:
    """Both sides of the theorem as a `BoundCheck`, for the `MDP` of P (A, n, n) and r (A, n).

    In the averager `phi` (n, m), each row sums to 1 and no column is all 0.

    >>> result = rk.theory.check_bound(*rk.theory.chain_example())
    >>> result.loss <= result.bound
    True
    """
    mdp = MDP(P, r, gamma)
    phi = _averager(phi, mdp.r.shape[1])
    weights, optimal = robust_weights(mdp, phi), mdp.optimal_values()
    policy = mdp.greedy(phi @ weights)
    epsilon, w0 = best_approximation(optimal, phi)
    l0 = smoothness(w0, phi)
    bound, values = (2 * epsilon + l0) / (1 - gamma), mdp.policy_values(policy)
    loss = float(np.abs(values - optimal).max())
    return BoundCheck(weights, policy, epsilon, l0, bound, loss, phi @ weights, values, optimal)


def nonrobust_weights(mdp: MDP, phi: ArrayLike, members: ArrayLike) -> Array:
    """The weights (m,) for `phi` (n, m), when representative j backs up at state members[j] alone.

    >>> P, r, gamma, phi = rk.theory.three_state_example(0.5)
    >>> rk.theory.nonrobust_weights(rk.theory.MDP(P, r, gamma), phi, [0, 2])
    array([3., 0.])
    """
    phi, members = _averager(phi, mdp.r.shape[1]), np.asarray(members)
    if members.shape != phi.shape[1:] or members.dtype.kind not in "iu":
        raise ValueError(f"members must number one state for each of {phi.shape[1]} columns.")
    for j, i in enumerate(members):
        if not (0 <= i < len(phi) and phi[i, j] > 0):
            raise ValueError(f"State {i} is not a member of representative {j}.")
    return policy_iteration(mdp.P[:, members] @ phi, mdp.r[:, members], mdp.gamma)


def robust_weights(mdp: MDP, phi: ArrayLike) -> Array:
    """w* (m,) for `phi` (n, m). The adversary keeps choosing worse members, and the agent replies.

    >>> P, r, gamma, phi = rk.theory.three_state_example(0.5)
    >>> rk.theory.robust_weights(rk.theory.MDP(P, r, gamma), phi)
    array([-1.,  0.])
    """
    phi = _averager(phi, mdp.r.shape[1])
    members, seen = phi.argmax(axis=0), set()
    while True:
        weights = nonrobust_weights(mdp, phi, members)
        seen.add(members.tobytes())
        backed_up = mdp.q_values(phi @ weights).max(axis=0)
        members = np.where(phi > 0, backed_up[:, None], np.inf).argmin(axis=0)
        if members.tobytes() in seen:  # weights only fall, so a repeat is the fixed point
            return weights


def best_approximation(v: ArrayLike, phi: ArrayLike) -> tuple[float, Array]:
    """ε = min_w ‖v - Φw‖∞ and a minimiser w₀ (m,), by a linear programme.

    `v` has shape (n,), and `phi` (n, m).

    >>> rk.theory.best_approximation([1, 5], [[1], [1]])
    (2.0, array([3.]))
    """
    from scipy.optimize import linprog

    v = np.asarray(v, dtype=float)
    phi = _averager(phi, len(v))
    centre, spread = v.mean(), np.ptp(v) or 1.0  # the LP's tolerances are absolute
    scaled, gap = (v - centre) / spread, -np.ones((len(v), 1))
    cost = np.r_[np.zeros(phi.shape[1]), 1]
    rows = np.block([[phi, gap], [-phi, gap]])
    result = linprog(cost, rows, np.r_[scaled, -scaled], bounds=(None, None))
    if not result.success:
        raise RuntimeError(f"The linear programme for ε failed: {result.message}")
    w0 = centre + spread * result.x[:-1]
    return float(np.abs(v - phi @ w0).max()), w0


def smoothness(w0: ArrayLike, phi: ArrayLike) -> float:
    """L₀: the largest gap between the weights of two representatives that share a member.

    `w0` has shape (m,), and `phi` (n, m).

    >>> rk.theory.smoothness([0, 2, 9], [[0.5, 0.5, 0], [0, 0, 1]])
    2.0
    """
    w0 = np.asarray(w0)
    return float(max(np.ptp(w0[row > 0]) for row in np.asarray(phi)))


def _averager(phi: ArrayLike, n_states: int) -> Array:
    shape = np.shape(phi)
    if len(shape) != 2 or shape[0] != n_states or not shape[1]:
        raise ValueError(f"phi must have one row for each of {n_states} states, not {shape}.")
    phi = as_stochastic("phi", phi)
    if not (has_members := phi.any(axis=0)).all():
        empty = has_members.argmin()
        raise ValueError(f"Representative {empty} has no members: its column of phi is 0.")
    return phi
