"""A finite MDP."""

import math

import numpy as np
from numpy.typing import ArrayLike

from rkrl_lab._checks import MAX_TABLE_ENTRIES, check_gamma, check_limit
from rkrl_lab._types import Array

ROUNDING = 1e-12  # relative gains below this are ties


class MDP:
    """A finite Markov decision process with A actions and n states, solved exactly.

    Parameters
    ----------
    P : array of shape (A, n, n), or a list of A dense or sparse matrices
        P[a, i, k] is the chance that action a leads from state i to state k. It is held dense.
    r : array of shape (A, n)
        r[a, i] is the reward for action a in state i.
    gamma : float in [0, 1)
        The discount.

    Examples
    --------
    >>> stay, swap = [[1, 0], [0, 1]], [[0, 1], [1, 0]]
    >>> mdp = rk.theory.MDP([stay, swap], [[0, 1], [0, 0]], gamma=0.5)
    >>> mdp.optimal_values()
    array([1., 2.])
    >>> mdp.greedy(mdp.optimal_values())
    array([1, 0])
    >>> mdp.loss([0, 0])
    1.0
    """

    def __init__(self, P: ArrayLike, r: ArrayLike, gamma: float) -> None:
        check_gamma(gamma)
        self.P, self.r, self.gamma = _dense("P", P), _dense("r", r).astype(float), gamma
        if self.P.ndim != 3 or self.P.shape[1] != self.P.shape[2] or not self.P.size:
            raise ValueError(f"P must have shape (actions, states, states), not {self.P.shape}.")
        if self.r.shape != self.P.shape[:2]:
            raise ValueError(
                f"r must have shape (actions, states), here {self.P.shape[:2]}, not {self.r.shape}."
            )
        if np.isneginf(self.r).any():
            a, i = np.argwhere(np.isneginf(self.r))[0]
            raise ValueError(
                f"r must hold finite numbers, but r[{a}, {i}] is -inf. If state {i} does not allow "
                f"action {a}, make it a copy of an allowed action b, which changes no value: "
                f"P[{a}, {i}] = P[b, {i}] and r[{a}, {i}] = r[b, {i}]."
            )
        if not np.isfinite(self.r).all():
            raise ValueError("r must hold finite numbers, without NaN or infinity.")
        self.P = as_stochastic("P", self.P)

    def q_values(self, v: ArrayLike) -> Array:
        """Q[a, i] = r(i, a) + γ P(i, a, ·) v, of shape (A, n), for values v of shape (n,)."""
        return self.r + self.gamma * self.P @ np.asarray(v)

    def greedy(self, v: ArrayLike) -> Array:
        """The best action in each state, looking one step ahead to v. Ties go to the first."""
        q = self.q_values(v)
        return (q >= q.max(axis=0) - ROUNDING * np.abs(v).max()).argmax(axis=0)

    def policy_values(self, policy: ArrayLike) -> Array:
        """The values v^π, of shape (n,), of the policy that takes action policy[i] in state i."""
        actions, states = np.asarray(policy), np.arange(self.r.shape[1])
        is_action = actions.dtype.kind in "iu" and np.isin(actions, range(len(self.r))).all()
        if actions.shape != states.shape or not is_action:
            raise ValueError(
                f"policy must give each of {len(states)} states an action below {len(self.r)}."
            )
        return discounted_sum(self.P[actions, states], self.r[actions, states], self.gamma)

    def optimal_values(self) -> Array:
        """The optimal values v*, of shape (n,), by policy iteration."""
        return policy_iteration(self.P, self.r, self.gamma)

    def loss(self, policy: ArrayLike) -> float:
        """‖v^π - v*‖∞: the most that the policy loses against the best one, in any state."""
        return float(np.abs(self.policy_values(policy) - self.optimal_values()).max())


def discounted_sum(P: Array, r: Array, gamma: float) -> Array:
    return np.linalg.solve(np.eye(len(r)) - gamma * P, r)


def policy_iteration(P: Array, r: Array, gamma: float) -> Array:
    states, policy = np.arange(r.shape[1]), r.argmax(axis=0)
    seen = set()
    while True:
        v = discounted_sum(P[policy, states], r[policy, states], gamma)
        seen.add(policy.tobytes())
        policy = (r + gamma * P @ v).argmax(axis=0)
        if policy.tobytes() in seen:  # values only rise, so a repeat is optimal
            return v


def as_stochastic(name: str, values: ArrayLike) -> Array:
    """A new array of doubles whose rows sum to 1, from rows that do within their own precision."""
    given = _dense(name, values)
    table, is_rounded = given.astype(float), given.dtype.itemsize < 8
    tolerance = 16 * np.finfo(given.dtype).eps if is_rounded else 1e-9
    sums, least = table.sum(axis=-1), table.min(axis=-1)
    if (bad := ~((least >= 0) & (np.abs(sums - 1) <= tolerance))).any():
        row = tuple(np.argwhere(bad)[0].tolist())
        is_close = least[row] >= 0 and abs(sums[row] - 1) < 0.02
        raise ValueError(
            f"{name} must be row-stochastic, with no entry below 0 and rows that sum to 1. "
            f"Row {list(row)} sums to {sums[row]:.10g}, and its least entry is {least[row]:g}."
            + (" If that is rounding, divide each row by its sum." if is_close else "")
        )
    return table / sums[..., None] if is_rounded else table


def _dense(name: str, values: ArrayLike) -> Array:
    """An array from an array, a sparse one, or a list of sparse matrices."""
    is_list = isinstance(values, list | tuple) or getattr(values, "dtype", None) == np.dtype(object)
    parts: list = list(values) if is_list else [values]  # type: ignore[arg-type]
    size = sum(math.prod(part.shape) for part in parts if hasattr(part, "toarray"))
    check_limit(f"entries in {name}, which is held dense", size, MAX_TABLE_ENTRIES)
    parts = [part.toarray() if hasattr(part, "toarray") else part for part in parts]
    try:
        table = np.asarray(parts if is_list else parts[0])
        return table if table.dtype.kind == "f" else table.astype(float)
    except (TypeError, ValueError):
        raise ValueError(f"{name} must be an array of numbers, with rows of one length.") from None
