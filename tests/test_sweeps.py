import gymnasium
import numpy as np
import pandas as pd
import pytest
from gymnasium.utils import EzPickle
from gymnasium.wrappers import NormalizeReward, TransformReward
from joblib import parallel_config

import rkrl_lab as rk
from rkrl_lab.studies import jobs
from tests.conftest import changed
from tests.environments import Counter, Drift, Locked, Tiring
from tests.unseen_task import Car

SMALL = {"n_samples": [2000], "representatives": [50]}
QUICK = {"episodes": 3, "progress": False}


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


def test_each_row_chooses_its_own_defaults(monkeypatch):
    def evaluate(agent, *rest):
        chosen.append(agent.model_neighbors_)
        return rk.evaluate(agent, *rest)

    chosen, gammas = [], [0.3, 0.99]
    monkeypatch.setattr(jobs, "evaluate", evaluate)
    data = rk.collect(Car(), 1500)
    noisy = changed(data, rewards=data.states[:, 0] + 30 * np.random.default_rng(0).random(1500))
    grid = {"gamma": gammas, "representatives": [80]}
    rk.sweep(noisy, grid, [0], {"car": Car()}, n_jobs=1, **QUICK)
    alone = [rk.RobustKBRL(gamma=g, representatives=80).fit(noisy).model_neighbors_ for g in gammas]
    assert chosen == alone
    assert alone[0] != alone[1]


def test_a_dask_cluster_serves_a_sweep():
    from distributed import Client

    local = {"host": "127.0.0.1", "dashboard_address": None}
    with Client(n_workers=2, threads_per_worker=1, **local), parallel_config(backend="dask"):
        table = small_sweep()
    pd.testing.assert_frame_equal(table, small_sweep(n_jobs=1), check_exact=True)


def test_an_interrupted_sweep_keeps_its_finished_rows(monkeypatch):
    def evaluate(agent, system, episodes, seed):
        if seed == 3 and agent.beta > 0:
            raise KeyboardInterrupt
        return rk.evaluate(agent, system, episodes, seed)

    whole = small_sweep(n_jobs=1)
    monkeypatch.setattr(jobs, "evaluate", evaluate)
    with pytest.warns(UserWarning, match="keeping 18 of 24"):
        pd.testing.assert_frame_equal(small_sweep(n_jobs=1), whole[:18])


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_failed_sweep_keeps_its_finished_rows(n_jobs):
    grid = SMALL | {"representatives": [50, 60, 70, 5000]}
    with pytest.raises(ValueError, match="distinct states") as failure:
        rk.sweep(rk.PuddleWorld(), grid, [0, 1], n_jobs=n_jobs, **QUICK)
    assert failure.value.rows.representatives.tolist() == [50, 60, 70] * n_jobs


def test_an_error_that_cannot_be_pickled_loses_nothing():
    class OddError(Exception):
        def __init__(self, first, second):
            super().__init__(f"{first} {second}")

    class Failing(rk.RobustKBRL):
        def fit(self, data):
            if self.beta:
                raise OddError("too", "robust")
            return super().fit(data)

    with pytest.raises(RuntimeError, match="OddError: too robust") as failure:
        rk.sweep(Car(), SMALL | {"beta": [0, 1]}, [0, 1], agent=Failing(), n_jobs=2, **QUICK)
    assert failure.value.rows.beta.tolist() == [0, 0]


def test_a_bad_setting_is_refused_before_any_work(monkeypatch):
    monkeypatch.delattr(jobs, "collect")
    for grid in ({"beta": [0, 3]}, {"hold": [1, 0]}, {"n_samples": [9, 0.5]}):
        with pytest.raises(ValueError, match=next(iter(grid))):
            rk.sweep(rk.PuddleWorld(), grid, n_jobs=1)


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


class Stubborn(rk.RobustKBRL):
    """Its own parameter, something derived from it, its own fit and a predict with state."""

    def __init__(self, slips=0.5, **settings):
        super().__init__(**settings)
        self.slips, self.keeps, self.rng = slips, 1 - slips, np.random.default_rng(0)

    def fit(self, data):
        self.fitted_beta = self.beta
        super().fit(data)

    def predict(self, states):
        keep = self.rng.random(len(states)) < self.keeps - self.fitted_beta
        return np.where(keep, super().predict(states), self.fallback)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_subclass_is_swept_as_itself(n_jobs):
    def stubborn(**settings):
        agent = Stubborn(representatives=50, **settings)
        agent.fallback = 1
        return agent

    grid = {"slips": [0.4, 0.0], "beta": [0, 0.2], "n_samples": [2000]}
    table = rk.sweep(Car(), grid, [0], agent=stubborn(), n_jobs=n_jobs, **QUICK)
    for row in table.itertuples():
        agent = stubborn(slips=row.slips, beta=row.beta)
        agent.fit(rk.collect(Car(), 2000))
        assert row.mean_return == rk.evaluate(agent, Car(), 3).mean
    assert table.mean_return.nunique() == 4
    assert rk.tune(table) == {"n_samples": [2000], "beta": [0], "slips": [0]}


def test_a_subclass_need_not_follow_scikit_learns_rules():
    class Fixed(rk.RobustKBRL):
        def __init__(self, action):
            super().__init__(gamma=0.5)
            self._action = action

        def predict(self, states):
            return np.full(len(states), self._action + (self.beta > 0))

    grid = {"n_samples": [300], "beta": [0, 1]}
    table = rk.sweep(Counter(), grid, [0], agent=Fixed(5), n_jobs=1, **QUICK)
    assert table.mean_return.tolist() == [15, 18]


class Paying(Drift, EzPickle):
    def __init__(self):
        EzPickle.__init__(self)
        self.bonus = 0

    def step(self, action):
        seen, reward, *rest = super().step(action)
        return seen, reward + self.bonus, *rest


def awkward_systems():
    paying, rng = Paying(), np.random.default_rng(0)
    paying.bonus = 100
    noisy = TransformReward(Drift(), lambda reward: reward + rng.normal())
    wrapped = {"tiring": Tiring(Drift()), "scaled": NormalizeReward(Drift()), "noisy": noisy}
    return {"plain": Drift(), "paying": paying} | wrapped


@pytest.mark.parametrize("backend", ["loky", "threading", "multiprocessing"])
def test_environments_with_changes_and_state_score_the_same_on_every_backend(backend):
    grid, rng = {"n_samples": [200], "beta": [0, 1]}, np.random.default_rng(0)

    def policy(states):
        return rng.integers(2, size=len(states))

    with parallel_config(backend=backend):
        table = rk.sweep(
            Tiring(Drift()), grid, [0, 1], awkward_systems(), policy=policy, n_jobs=2, **QUICK
        )
    for row in table.itertuples():
        rng = np.random.default_rng(0)
        agent = rk.RobustKBRL(beta=row.beta).fit(rk.collect(Tiring(Drift()), 200, policy, row.seed))
        system = awkward_systems()[row.system]
        assert row.mean_return == rk.evaluate(agent, system, 3, row.seed + 1).mean


def test_an_environment_that_cannot_be_copied_runs_here():
    grid = {"n_samples": [200], "beta": [0, 1]}
    one, two = (rk.sweep(Tiring(Locked()), grid, [0, 1], n_jobs=n, **QUICK) for n in (1, 2))
    pd.testing.assert_frame_equal(one, two, check_exact=True)


@pytest.mark.filterwarnings("ignore:The data cannot tell")  # at hold=1, no car arrives
def test_ways_of_collecting_and_baselines_share_a_table():
    baselines = {"random": rk.random_policy, "drive": lambda data: lambda s: ["drive"] * len(s)}
    grid = SMALL | {"hold": [1, 8], "beta": [0, 2]}
    table = rk.sweep(Car(), grid, [0, 1], baselines=baselines, n_jobs=1, **QUICK)
    assert table.groupby("method").size().to_dict() == {"agent": 8, "drive": 4, "random": 4}
    held = table[(table.hold == 8) & (table.seed == 1)].set_index("method").mean_return
    data = rk.collect(Car(), 2000, seed=1, hold=8)
    assert held["random"] == rk.evaluate(rk.random_policy(data), Car(), 3, 2).mean
    agent = rk.RobustKBRL(beta=0, representatives=50).fit(data)
    assert held["agent"].iloc[0] == rk.evaluate(agent, Car(), 3, 2).mean

    lines = rk.plots.plot_returns(table, "beta", by="hold")[-1].axes.lines
    levels = {line.get_label(): line.get_ydata()[0] for line in lines}
    assert levels["random, 8"] == table.query("method == 'random' and hold == 8").mean_return.mean()
    curve = rk.plots.plot_returns(table, "hold", by="beta")[-1].axes.lines[-1]
    assert (curve.get_label(), list(curve.get_xdata())) == ("drive", [1, 8])

    table.loc[table.method == "drive", "mean_return"] = 0  # no baseline is a setting to choose
    best = rk.tune(table)
    assert (best["representatives"], best["beta"]) == ([50], [0])
    sides = table[table.hold == 8]
    verdict = rk.compare(sides[sides.method == "drive"], sides[sides.method == "random"]).verdict
    assert verdict.item() == "better"
    with pytest.raises(TypeError, match="baselines must name functions"):
        rk.sweep(Car(), SMALL, baselines=[rk.random_policy])


def test_a_log_is_tested_on_its_other_half():
    data = rk.collect(gymnasium.make("CartPole-v1"), 1500)
    table = rk.sweep(data, {"beta": [0, 0.5]}, [0, 1], n_jobs=2, **QUICK)
    assert table[["seed", "beta"]].to_numpy().tolist() == [[0, 0], [0, 0.5], [1, 0], [1, 0.5]]
    fitting, testing = rk.LogSimulator(data).split(1)
    run = rk.evaluate(rk.RobustKBRL(beta=0.5).fit(fitting.data), testing, 3, 2)
    last = table.iloc[-1]
    assert (last.system, last.mean_return, last.unknown) == (
        "simulated",
        run.mean,
        run.unknown.sum(),
    )
    assert "unknown" in rk.compare(table[table.beta > 0], table[table.beta == 0])
    with pytest.warns(UserWarning, match="fitted to the rows"):
        rk.sweep(data, {"n_samples": [500]}, [0], {"same": testing}, n_jobs=1, **QUICK)
    with pytest.raises(ValueError, match="left to test on"):
        rk.sweep(data, {"n_samples": [1500]})

    def measuring(part):
        return lambda states: np.full(len(states), 5 + (len(part) == 20))

    table = rk.sweep(
        rk.collect(Counter(), 90),
        {"n_samples": [20, 90]},
        [0],
        {"true": Counter()},
        baselines={"size": measuring},
        n_jobs=1,
        **QUICK,
    )
    assert table[table.method == "size"].mean_return.tolist() == [18, 15]
    with pytest.raises(ValueError, match="gathered already"):
        rk.sweep(data, {"hold": [4]})
