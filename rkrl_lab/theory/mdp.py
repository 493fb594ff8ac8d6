"""A finite Markov decision process (MDP), solved exactly."""

import numpy as np
from numpy.typing import ArrayLike

from rkrl_lab._checks import check_gamma
from rkrl_lab._types import Array
from rkrl_lab.theory.tables import as_dense, as_stochastic

# Two actions tie if their values differ by less than this fraction of the largest value.
TIE_TOLERANCE = 1e-12


class MDP:
    """A finite Markov decision process with A actions and n states.

    Parameters
    ----------
    P : array of shape (A, n, n), or a list of A matrices
        P[a, i, k] is the probability that action a leads from state i to state k.
        Sparse matrices are accepted, and are converted to a dense array.
    r : array of shape (A, n)
        r[a, i] is the reward for taking action a in state i.
    gamma : float
        The discount factor, at least 0 and below 1.

    Examples
    --------
    There are two states, and staying in state 1 earns 1. So it is best to get there and stay.

    >>> stay = [[1, 0], [0, 1]]
    >>> swap = [[0, 1], [1, 0]]
    >>> mdp = rk.theory.MDP([stay, swap], r=[[0, 1], [0, 0]], gamma=0.5)
    >>> mdp.optimal_values()
    array([1., 2.])
    >>> mdp.greedy(mdp.optimal_values())
    array([1, 0])
    >>> mdp.loss([0, 0])  # the policy that always stays
    1.0
    """

    def __init__(self, P: ArrayLike, r: ArrayLike, gamma: float) -> None:
        check_gamma(gamma)
        P = as_dense("P", P)
        r = as_dense("r", r).astype(float)
        _check_shapes(P, r)
        _check_rewards(r)

        self.P = as_stochastic("P", P)
        self.r = r
        self.gamma = gamma
        self.n_actions, self.n_states = r.shape

    def q_values(self, v: ArrayLike) -> Array:
        """Look one step ahead to the values v: Q[a, i] = r[a, i] + γ Σₖ P[a, i, k] v[k].

        `v` has shape (n,), and the result has shape (A, n).
        """
        return self.r + self.gamma * self.P @ np.asarray(v)

    def greedy(self, v: ArrayLike) -> Array:
        """Return the action with the highest Q in each state. In a tie, the first action wins."""
        q = self.q_values(v)
        tolerance = TIE_TOLERANCE * np.abs(v).max()
        is_best = q >= q.max(axis=0) - tolerance
        return is_best.argmax(axis=0)  # the first True

    def policy_values(self, policy: ArrayLike) -> Array:
        """Return the values v^π, of shape (n,), of the policy that takes policy[i] in state i."""
        policy = np.asarray(policy)
        is_integer = np.issubdtype(policy.dtype, np.integer)
        all_are_actions = is_integer and np.isin(policy, range(self.n_actions)).all()
        if policy.shape != (self.n_states,) or not all_are_actions:
            raise ValueError(
                f"policy must give an action for each of {self.n_states} states, "
                f"as a whole number from 0 to {self.n_actions - 1}."
            )
        return evaluate_policy(self.P, self.r, self.gamma, policy)

    def optimal_values(self) -> Array:
        """Return the optimal values v*, of shape (n,). They are found by policy iteration."""
        return policy_iteration(self.P, self.r, self.gamma)

    def loss(self, policy: ArrayLike) -> float:
        """Return ‖v^π - v*‖∞, the most that the policy loses against the best one in any state."""
        gaps = self.policy_values(policy) - self.optimal_values()
        return float(np.abs(gaps).max())


def evaluate_policy(P: Array, r: Array, gamma: float, policy: Array) -> Array:
    """Solve the linear equations v = r_π + γ P_π v for the values of a policy."""
    states = np.arange(len(policy))
    P_policy = P[policy, states]  # (n, n)
    r_policy = r[policy, states]  # (n,)
    return np.linalg.solve(np.eye(len(states)) - gamma * P_policy, r_policy)


def policy_iteration(P: Array, r: Array, gamma: float) -> Array:
    """Find the optimal values: evaluate a policy, switch to the greedy one, and repeat."""
    policy = r.argmax(axis=0)
    # No switch lowers the values, so a policy that comes up a second time is optimal.
    tried = set()
    while policy.tobytes() not in tried:
        tried.add(policy.tobytes())
        v = evaluate_policy(P, r, gamma, policy)
        q = r + gamma * P @ v
        policy = q.argmax(axis=0)
    return v


def _check_shapes(P: Array, r: Array) -> None:
    if P.ndim != 3 or P.shape[1] != P.shape[2] or P.size == 0:
        raise ValueError(f"P must have shape (actions, states, states), not {P.shape}.")
    if r.shape != P.shape[:2]:
        raise ValueError(f"r must have shape (actions, states), here {P.shape[:2]}, not {r.shape}.")


def _check_rewards(r: Array) -> None:
    # Some libraries mark a forbidden action with a reward of -inf, so explain what to do instead.
    if np.isneginf(r).any():
        a, i = np.argwhere(np.isneginf(r))[0]
        raise ValueError(
            f"r must hold finite numbers, but r[{a}, {i}] is -inf. If state {i} does not allow "
            f"action {a}, make it a copy of an allowed action b, which changes no value: "
            f"P[{a}, {i}] = P[b, {i}] and r[{a}, {i}] = r[b, {i}]."
        )
    if not np.isfinite(r).all():
        raise ValueError("r must hold finite numbers, without NaN or infinity.")
