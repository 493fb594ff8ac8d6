"""The baselines take the data that the agent takes."""

import numpy as np
import pytest

import rkrl_lab as rk


@pytest.mark.parametrize(("origin", "unit"), [(0, 1), (1.7e9, 1), (-1e12, 100), (0, 1e-9)])
def test_trees_split_a_column_of_any_origin_and_unit(origin, unit):
    rng = np.random.default_rng(0)
    x, actions = rng.uniform(-1, 1, 1000), rng.integers(2, size=1000)
    states = origin + unit * x[:, None]
    data = rk.Transitions(states, actions, x * (2 * actions - 1), None, True)
    policy = rk.fitted_q_iteration(data, iterations=1, trees=5)
    assert np.mean(policy(states) == (x > 0)) > 0.95


def test_baselines_read_a_table_by_name():
    data = rk.collect(rk.DoublePole(), 1000)
    reversed_table = data.to_frame()[list(data.state_names[::-1])]
    for policy in (rk.lqr_policy(data), rk.fitted_q_iteration(data, iterations=2, trees=2)):
        assert (policy(reversed_table) == policy(data.states)).all()
