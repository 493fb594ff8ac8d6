import gymnasium
import numpy as np
import pytest

import rkrl_lab as rk
from tests.conftest import changed, random_data
from tests.test_solver import grid_data


def mapped(data, function):
    return changed(data, states=function(data.states), next_states=function(data.next_states))


def linear_system(A, B, n=500):
    rng = np.random.default_rng(0)
    states, actions = rng.normal(5, [1, 3], (n, 2)), rng.choice([10, 20, 70], n)
    u = np.searchsorted([10, 20, 70], actions) - 1
    after = states @ np.transpose(A) + np.outer(u, B) + 0.3
    return rk.Transitions(states, actions, rng.normal(size=n), after, [False] * n)


@pytest.mark.parametrize("make", [random_data, grid_data])
@pytest.mark.parametrize(
    "function", [lambda s: s * [1000, 0.3], lambda s: np.c_[s, [0.1] * len(s)]]
)
def test_units_and_constant_columns_leave_the_policy_alone(make, function):
    data = make(0, n=200)
    first, second = (
        rk.RobustKBRL(representatives=9).fit(d) for d in (data, mapped(data, function))
    )
    assert second.q_values(function(data.states)) == pytest.approx(first.q_values(data.states))
    assert second.representatives_ == pytest.approx(function(first.representatives_))


def test_a_matrix_metric_is_euclidean_on_the_mapped_states(data):
    W = np.array([[1, 2, 0], [0, -1, 3]])
    first = rk.RobustKBRL(representatives=data.states[:9], metric=W).fit(data)
    second = rk.RobustKBRL(representatives=data.states[:9] @ W, metric="euclidean")
    assert first.weights_ == pytest.approx(second.fit(mapped(data, lambda s: s @ W)).weights_)


def test_riccati_agrees_with_its_own_recursion():
    A, B = np.array([[1.1, 0.2], [0, 0.9]]), np.array([[0.0], [0.5]])
    data = linear_system(A, B)
    Q = P = np.diag(np.abs(data.states - data.states.mean(axis=0)).max(axis=0) ** -2)
    for _ in range(2000):
        P = Q + A.T @ P @ A - A.T @ P @ B @ B.T @ P @ A / (1 + B.T @ P @ B)
    agent = rk.RobustKBRL(metric="riccati").fit(mapped(data, lambda s: np.c_[s, [7] * len(s)]))
    W = agent.embed(np.eye(3)[:2]) - agent.embed([0, 0, 0])
    assert pytest.approx(P) == W @ W.T


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: linear_system(np.diag([1.5, 0.5]), [0, 1]), "no solution"),
        (lambda: linear_system(np.diag([1.5, 0.5]), [0, 0]), "no linear effect"),
        (lambda: rk.collect(rk.PuddleWorld(), 2000), "linear fit is poor"),
        (lambda: rk.collect(rk.Acrobot(), 6000), "linear fit is poor"),
        (lambda: random_data(n_actions=1), "two actions"),
    ],
)
def test_riccati_refuses_data_that_it_does_not_suit(make, cause):
    with pytest.raises(ValueError, match=f"riccati.*{cause}"):
        rk.RobustKBRL(metric="riccati").fit(make())


@pytest.mark.parametrize("seed", range(3))
def test_riccati_solves_cartpole_from_a_random_log(seed):
    env = gymnasium.make("CartPole-v1")
    agent = rk.RobustKBRL(metric="riccati").fit(rk.collect(env, 20_000, seed=seed))
    assert rk.evaluate(agent, env, episodes=10).mean >= 475
