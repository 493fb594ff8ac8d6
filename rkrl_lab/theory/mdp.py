"""A finite MDP."""

from typing import Any

import numpy as np

from rkrl_lab._checks import check_gamma
from rkrl_lab._types import Array

ROUNDING = 1e-12  # relative gains below this are ties


class MDP:
    """P[a, i, k] is the chance that action a leads from i to k, and r[a, i] is its reward."""

    def __init__(self, P: Any, r: Any, gamma: float) -> None:
        check_gamma(gamma)
        self.P, self.r, self.gamma = np.array(P, dtype=float), np.array(r, dtype=float), gamma
        if self.P.ndim != 3 or self.P.shape[1] != self.P.shape[2] or not self.P.size:
            raise ValueError(f"P must have shape (actions, states, states), not {self.P.shape}.")
        if self.r.shape != self.P.shape[:2]:
            raise ValueError(f"r must have shape {self.P.shape[:2]}, not {self.r.shape}.")
        if not np.isfinite(self.r).all():
            raise ValueError("r must hold finite numbers, without NaN or infinity.")
        check_stochastic("P", self.P)

    def q_values(self, v: Array) -> Array:
        """Q[a, i] = r(i, a) + γ P(i, a, ·) v."""
        return self.r + self.gamma * self.P @ v

    def greedy(self, v: Array) -> Array:
        """The best action in each state, looking one step ahead to v. Ties go to the first."""
        q = self.q_values(v)
        return (q >= q.max(axis=0) - ROUNDING * np.abs(v).max()).argmax(axis=0)

    def policy_values(self, policy: Array) -> Array:
        """v^π."""
        states = np.arange(len(policy))
        return discounted_sum(self.P[policy, states], self.r[policy, states], self.gamma)

    def optimal_values(self) -> Array:
        """v*."""
        return policy_iteration(self.P, self.r, self.gamma)

    def loss(self, policy: Array) -> float:
        """‖v^π - v*‖∞."""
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


def check_stochastic(name: str, table: Array) -> None:
    sums, least = table.sum(axis=-1), table.min(axis=-1)
    bad = ~((least >= 0) & (np.abs(sums - 1) <= 1e-9))
    if bad.any():
        row = tuple(np.argwhere(bad)[0].tolist())
        raise ValueError(
            f"{name} must be row-stochastic, with no entry below 0 and rows that sum to 1. "
            f"Row {list(row)} sums to {sums[row]:.10g}, and its least entry is {least[row]:g}."
        )
