import numpy as np
import pandas as pd
import pytest
from scipy.stats import sem

import rkrl_lab as rk
from rkrl_lab.studies.comparison import mean_interval


def rows(returns, **more):
    return pd.DataFrame(
        {"seed": range(len(returns)), "system": "s", "mean_return": returns, **more}
    )


def test_compare_pairs_by_seed():
    luck, noise = np.random.default_rng(0).normal(0, [[100], [1]], (2, 30))
    noise -= noise.mean()
    for gain, verdict in ((1, "better"), (0.1, "tie"), (-1, "worse")):
        result = rk.compare(rows(luck + noise + gain)[::-1], rows(luck)).loc["s"]
        assert (result.verdict, result.difference) == (verdict, pytest.approx(gain))
        assert result.high - result.low == pytest.approx(2 * 2.045 * sem(noise), rel=0.05)
    assert rk.compare(rows(luck), rows(luck)).verdict.item() == "tie"
    with pytest.raises(ValueError, match="same systems and seeds"):
        rk.compare(rows(luck), rows(luck)[1:])
    with pytest.raises(ValueError, match="one setting"):
        rk.compare(rows([1, 2], beta=[0.1, 0.2]), rows([0, 0]))


@pytest.mark.parametrize("seeds", [2, 3, 5, 10])
def test_pure_noise_seldom_gets_a_verdict(seeds):
    noise = np.random.default_rng(0).normal(size=(400, seeds))
    assert 0.02 < np.mean([np.prod(mean_interval(gains)) > 0 for gains in noise]) < 0.085


def test_tune_takes_the_best_mean():
    table = pd.concat(
        [rows([0, 9], beta=0.0, representatives=5), rows([5, 5], beta=0.5, representatives=7)]
    )
    assert rk.tune(table) == {"representatives": [7], "beta": [0.5]}


def test_baselines_learn():
    pole, puddle = rk.DoublePole(), rk.PuddleWorld()
    data = rk.collect(pole)
    assert rk.evaluate(rk.lqr_policy(data), pole, 10).mean == 1000
    assert rk.evaluate(rk.random_policy(data), pole, 10).mean < 50
    trees = rk.fitted_q_iteration(rk.collect(puddle, 8000), iterations=40, trees=5)
    assert rk.evaluate(trees, puddle, 10).mean > -60


def test_baselines_follow_weights_and_the_order_of_actions():
    # "risk" pays 10 or -10 and "safe" pays 1. Only the weights say which is better.
    actions = pd.Categorical(["risk", "risk", "safe", "never"], ["safe", "never", "risk"])
    for weights, best in (([9, 1, 1, 0], "risk"), ([1, 9, 1, 0], "safe")):
        data = rk.Transitions(
            [0] * 4, actions, [10, -10, 1, 99], [0] * 4, [True] * 4, weights=weights
        )
        assert rk.fitted_q_iteration(data, iterations=1, trees=1)(np.zeros((1, 1))) == best
        assert set(rk.random_policy(data)(np.zeros((50, 1)))) == {"risk", "safe"}
    data = rk.collect(rk.DoublePole(), 4000)
    pushes = pd.Categorical.from_codes(data.actions, ["west", "east"])
    named = rk.Transitions(data.states, pushes, data.rewards, data.next_states, data.terminated)
    east = rk.lqr_policy(named)(data.states) == "east"
    assert (east == rk.lqr_policy(data)(data.states)).all()
