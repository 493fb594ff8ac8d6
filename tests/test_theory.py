from itertools import product

import numpy as np
import pytest

from rkrl_lab import theory


def random_example(seed):
    rng = np.random.default_rng(seed)
    n, n_actions = rng.integers(2, 7), rng.integers(1, 4)
    m = rng.integers(1, n + 1)
    phi = rng.random((n, m)) * (rng.random((n, m)) < 0.3) + np.eye(m)[np.arange(n) % m]
    P = rng.dirichlet(np.full(n, 0.2), (n_actions, n))
    gamma = rng.choice([0, 0.5, 0.9, 0.99])
    return P, rng.normal(size=(n_actions, n)), gamma, phi / phi.sum(axis=1, keepdims=True)


def test_both_inequalities_hold_on_random_mdps():
    results = [theory.check_bound(*random_example(seed)) for seed in range(600)]
    for result in results:
        assert (result.robust_values <= result.policy_values + 1e-8).all()
        assert result.loss <= result.bound + 1e-8
    assert sum(result.loss > 1e-3 for result in results) > 50  # the bound had work to do


@pytest.mark.parametrize("seed", range(25))
def test_against_brute_force(seed):
    P, r, gamma, phi = random_example(seed)
    result, states = theory.check_bound(P, r, gamma, phi), np.arange(len(phi))
    every_policy = [
        np.linalg.solve(np.eye(len(phi)) - gamma * P[policy, states], r[policy, states])
        for policy in product(range(len(P)), repeat=len(phi))
    ]
    assert result.optimal_values == pytest.approx(np.max(every_policy, axis=0))
    backed_up = (r + gamma * P @ phi @ result.weights).max(axis=0)
    assert result.weights == pytest.approx([backed_up[column > 0].min() for column in phi.T])
    w0 = theory.best_approximation(result.optimal_values, phi)[1]
    nearby = w0[:, None] + np.random.default_rng(0).normal(0, 0.01, (len(w0), 500))
    assert (
        np.abs(result.optimal_values[:, None] - phi @ nearby).max(axis=0).min()
        >= result.epsilon - 1e-7
    )
    meeting = np.argwhere(phi.T @ phi > 0)
    assert result.l0 == pytest.approx(max(abs(w0[j] - w0[k]) for j, k in meeting))


@pytest.mark.parametrize(("gamma", "loss", "bound"), [(0.9, 170, 20), (0.99, 19_700, 200)])
def test_the_three_state_example(gamma, loss, bound):
    losses = {"exact": 0, "non-robust": loss, "robust": 0, "its bound": bound}
    assert theory.examples.three_state_losses(gamma) == pytest.approx(losses)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"P": np.full((2, 3, 3), 0.3)}, r"P must be row-stochastic.*Row \[0, 0\] sums to 0.9"),
        ({"P": np.ones((2, 3, 1))}, "P must have shape"),
        ({"r": np.zeros((3, 2))}, "r must have shape"),
        ({"phi": [[1, 0], [2, -1], [0, 1]]}, r"phi must be row-stochastic.*Row \[1\]"),
        ({"phi": [[1, 0], [np.nan, 1], [0, 1]]}, "phi must be row-stochastic"),
        ({"phi": [[1, 0]] * 3}, "Representative 1 has no members"),
        ({"gamma": 1}, "gamma"),
    ],
)
def test_bad_input(change, message):
    with pytest.raises(ValueError, match=message):
        theory.check_bound(**theory.three_state_example(0.9)._asdict() | change)


def test_the_non_robust_solver_needs_members():
    P, r, gamma, phi = theory.three_state_example(0.9)
    with pytest.raises(ValueError, match="State 2 is not a member of representative 0"):
        theory.nonrobust_weights(theory.MDP(P, r, gamma), phi, [2, 2])


def test_with_no_future_one_sweep_settles_the_cliff():
    zeros, settled = theory.cliff_example(gamma=0).sweeps(beta=0)
    assert (zeros[0], settled[0]) == (0, -1)
