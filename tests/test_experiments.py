import gymnasium
import numpy as np
import pandas as pd
import pytest
from gymnasium.spaces import Box, Discrete
from joblib import parallel_config
from scipy.stats import sem

import rkrl_lab as rk
from rkrl_lab.experiments import sweeps
from rkrl_lab.experiments.comparison import mean_interval

SMALL = {"n_samples": [2000], "representatives": [50]}
QUICK = {"episodes": 3, "progress": False}


class Counter(gymnasium.Env):
    """It reuses its observation array, and its actions do not start at 0."""

    observation_space, action_space = Box(-np.inf, np.inf, (1, 1)), Discrete(2, start=5)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.count = np.zeros((1, 1), np.float32)
        return self.count, {}

    def step(self, action):
        assert action in (5, 6)
        self.count += 1
        return self.count, float(action), False, self.count.item() == 3, {}


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize(
    ("task", "least"), [(rk.PuddleWorld(), -45), (rk.Acrobot(), -125), (rk.DoublePole(), 950)]
)
def test_default_agents_solve_their_tasks(task, least, seed):
    agent = rk.default_agent(task).fit(rk.collect(task, seed=seed))
    assert rk.evaluate(agent, task).mean >= least


def test_the_default_acrobot_solves_gymnasiums():
    agents = (
        rk.default_agent(rk.Acrobot()).fit(rk.collect(rk.Acrobot(), seed=s)) for s in range(4)
    )
    means = [rk.evaluate(agent, rk.gymnasium_acrobot(), 25).mean for agent in agents]
    assert np.mean(means) >= -90
    assert min(means) >= -110


def test_the_default_poles_stay_up_for_long():
    agent, start = rk.default_agent(rk.DoublePole()), [0, 0, np.radians(4.5), 0, 0, 0]
    agent.fit(rk.collect(rk.DoublePole()))
    assert rk.evaluate(agent, rk.DoublePole(0), 1, max_steps=100_000, start=start).mean == 100_000


def test_starts_and_noise_depend_on_seed_episode_and_step_alone():
    task = rk.DoublePole(actuator_noise=8)
    policy = rk.lqr_policy(rk.collect(task, 4000))
    few, many = rk.evaluate(policy, task, 4), rk.evaluate(policy, task, 12)
    assert len(set(many.returns)) > 1  # episodes drop out at different steps
    assert (few.returns == many.returns[:4]).all()
    assert (rk.evaluate(policy, task, 12, seed=2).returns != many.returns).any()
    up, down = (
        np.array(rk.evaluate(lambda s, a=a: [a], rk.PuddleWorld(), 1, max_steps=5).trace)
        for a in (0, 1)
    )
    assert (up[:, 0] == down[:, 0]).all()


def test_any_environment_can_be_logged_and_scored():
    data = rk.collect(Counter(), 7)
    assert data.states.ravel().tolist() == [0, 1, 2, 0, 1, 2, 0]
    assert (data.next_states == data.states + 1).all()
    assert not data.terminated.any()
    assert rk.collect(Counter(), 7, policy=lambda states: [6]).actions.tolist() == [6] * 7
    assert np.ptp(rk.collect(Counter(), 40, hold=4).actions.reshape(-1, 4), axis=1).max() == 0
    agent = rk.RobustKBRL().fit(rk.collect(Counter(), 300))
    assert rk.evaluate(agent, Counter(), 2).returns.tolist() == [18, 18]
    with pytest.raises(ValueError, match=r"actions are \[5, 6\]"):
        rk.evaluate(lambda states: [0], Counter())


@pytest.mark.parametrize("source", [rk.Acrobot(), gymnasium.make("CartPole-v1")])
def test_collect_repeats_by_seed(source):
    first, same, other = (rk.collect(source, 100, seed=seed).to_frame() for seed in (1, 1, 2))
    assert len(first) == 100
    assert first.equals(same)
    assert not first.equals(other)


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("Pendulum-v1", "TransformAction"),
    ],
)
def test_other_spaces_get_advice(name, advice):
    with pytest.raises(ValueError, match=advice):
        rk.collect(gymnasium.make(name))
    with pytest.raises(ValueError, match=advice):
        rk.evaluate(lambda states: [0], gymnasium.make(name))


def small_sweep(**options):
    systems = {"same": rk.PuddleWorld(), "wide": rk.PuddleWorld(0.2)}
    grid = SMALL | {"beta": [0, 0.5], "value_bandwidth_scale": [1, 2]}
    return rk.sweep(rk.PuddleWorld(), grid, range(3), systems, **QUICK, **options)


def test_a_sweep_is_a_table_of_fresh_fits_at_any_worker_count():
    table = small_sweep(n_jobs=1)
    assert len(table) == 4 * 3 * 2
    for row in table.iloc[[0, 13, 23]].itertuples():
        agent = rk.default_agent(rk.PuddleWorld()).set_params(
            beta=row.beta, representatives=50, value_bandwidth_scale=row.value_bandwidth_scale
        )
        agent.fit(rk.collect(rk.PuddleWorld(), 2000, seed=row.seed))
        system = rk.PuddleWorld(0.2 if row.system == "wide" else 0.1)
        assert row.mean_return == rk.evaluate(agent, system, 3, row.seed + 1).mean
    pd.testing.assert_frame_equal(small_sweep(n_jobs=2), table, check_exact=True)


def test_a_dask_cluster_serves_a_sweep():
    from distributed import Client

    local = {"host": "127.0.0.1", "dashboard_address": None}
    with Client(n_workers=2, threads_per_worker=1, **local), parallel_config(backend="dask"):
        table = small_sweep()
    pd.testing.assert_frame_equal(table, small_sweep(n_jobs=1), check_exact=True)


def test_an_interrupted_sweep_keeps_its_finished_rows(monkeypatch):
    def collect(task, n_samples, seed):
        if seed == 2:
            raise KeyboardInterrupt
        return rk.collect(task, n_samples, seed=seed)

    whole = small_sweep(n_jobs=1)
    monkeypatch.setattr(sweeps, "collect", collect)
    with pytest.warns(UserWarning, match="keeping 16 of 24"):
        pd.testing.assert_frame_equal(small_sweep(n_jobs=1), whole[:16])


def test_a_failed_sweep_keeps_its_finished_rows(monkeypatch):
    monkeypatch.setattr(sweeps, "ROWS_PER_JOB", 1)
    with pytest.raises(ValueError, match="distinct states") as failure:
        rk.sweep(rk.PuddleWorld(), SMALL | {"representatives": [50, 5000]}, n_jobs=1, **QUICK)
    assert failure.value.rows.representatives.tolist() == [50]
    monkeypatch.delattr(sweeps, "collect")  # a bad setting is refused before any work
    with pytest.raises(ValueError, match="beta"):
        rk.sweep(rk.PuddleWorld(), {"beta": [0, 3]}, n_jobs=1)


def test_an_environment_can_be_swept_and_grids_may_overlap():
    grids = [{"n_samples": [300], "beta": betas} for betas in ([0, 1], [1.0, 2])]
    table = rk.sweep(Counter(), grids, [0], n_jobs=1, **QUICK)
    assert table[["beta", "mean_return"]].to_numpy().tolist() == [[0, 18], [1, 18], [2, 18]]


@pytest.mark.parametrize(
    "grid", [{"betta": [0]}, {"beta": 0.1}, {"metric": "riccati"}, {"beta": []}]
)
def test_bad_grids(grid):
    with pytest.raises(ValueError, match="grid"):
        rk.sweep(rk.PuddleWorld(), grid)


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
