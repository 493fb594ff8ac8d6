"""autofit's promises. docs/autofit.md has its returns on the full-size problems."""

from dataclasses import dataclass

import gymnasium
import numpy as np
import pandas as pd
import pytest

import rkrl_lab as rk
from rkrl_lab.search import exploring, judging
from rkrl_lab.search.recipes import LADDERS, learned_metric
from rkrl_lab.search.run import Search
from tests.test_log_simulator import corridor


@dataclass(frozen=True)
class Bet(rk.Task):
    """One choice: 4 for sure, or 10 with chance `odds`."""

    odds: float = 0.6
    state_names, action_names, n_actions = ("x",), ("keep", "bet"), 2
    max_steps, steps_per_second, bounds, n_samples = 2, 1, ((0, 1),), 4000

    def advance(self, states, actions, noise):
        at_table = states[:, 0] == 1
        rewards = np.where(at_table, 10.0 * (noise < self.odds), 4.0 * (actions == 0))
        return np.ones_like(states), rewards, at_table | (actions == 0)

    def sample_starts(self, n, rng):
        return np.zeros((n, 1))


class BetEnv(gymnasium.Env):
    observation_space = action_space = gymnasium.spaces.Discrete(2)

    def __init__(self, odds):
        self.task = Bet(odds)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.x = 0
        return 0, {}

    def step(self, action):
        _, reward, ended = self.task.step([self.x], action, self.np_random)
        self.x = 1
        return 1, reward.item(), ended.item(), False, {}


class Counting(gymnasium.Wrapper):
    steps = 0

    def step(self, action):
        self.steps += 1
        return super().step(action)


def autofit(source, *args, **keywords):
    return rk.autofit(source, *args, progress=False, **keywords)


@pytest.fixture(scope="module")
def log():
    return corridor(episodes=60, last_reward=5)


@pytest.fixture(scope="module")
def found(log):
    with pytest.warns(UserWarning, match="scored the same"):  # all walk straight on
        return autofit(log, max_steps=30)


@pytest.fixture(scope="module")
def puddle():
    task = rk.PuddleWorld()
    return rk.LogSimulator(rk.collect(task, 2000), [[0.6, 0.6], [0.7, 0.5]], max_steps=25)


def test_the_result_is_an_ordinary_agent_on_the_log(found, log, tmp_path):
    assert type(found) is rk.RobustKBRL
    assert found.data_ is log
    assert found.score_.mean == pytest.approx(-4, abs=0.1)
    found.save(tmp_path / "agent.npz")
    again = rk.RobustKBRL(**found.get_params()).fit(log)
    for twin in (again, rk.load(tmp_path / "agent.npz")):
        assert np.array_equal(twin.q_values(log.states), found.q_values(log.states))
    assert not hasattr(found.refit(beta=1), "score_")


def test_the_table_shows_every_setting_varied_and_the_winner(found):
    table = found.search_
    assert (table[["metric", *LADDERS]].nunique() > 1).all()
    (winner,) = table[table.chosen].to_dict("records")
    assert {name: winner[name] for name in LADDERS}.items() <= found.get_params().items()


def test_the_seed_decides_the_search(puddle):
    one, same, other = (autofit(puddle, seed).search_ for seed in (3, 3, 4))
    pd.testing.assert_frame_equal(one, same)
    assert not one.equals(other)
    assert one[one.chosen].race.item() > one.estimate.median()


def test_the_score_comes_from_episodes_that_chose_nothing(log, monkeypatch):
    played, evaluating = [], judging.evaluating

    def noting(agent, system, episodes, seed, max_steps):
        played.append((seed, system.starts))
        return evaluating(agent, system, episodes, seed, max_steps)

    monkeypatch.setattr(judging, "evaluating", noting)
    list(Search(log, max_steps=12))
    *choosing, (seed, starts) = played
    assert all(seed != other and not np.isin(starts, theirs).any() for other, theirs in choosing)


@pytest.mark.parametrize("after", [0, 3])
def test_an_interrupt_returns_the_best_so_far(puddle, monkeypatch, after):
    calls, evaluating = [], judging.evaluating

    def interrupting(*args):
        if len(calls) == after:
            raise KeyboardInterrupt
        calls.append(args)
        return evaluating(*args)

    monkeypatch.setattr(judging, "evaluating", interrupting)
    if not after:
        with pytest.raises(KeyboardInterrupt):
            autofit(puddle)
        return
    with pytest.warns(UserWarning, match="Interrupted"):
        agent = autofit(puddle)
    assert agent.score_ is None
    assert len(agent.search_) == 3
    assert agent.search_.chosen.argmax() == agent.search_.estimate.argmax()
    assert agent.predict([0.5, 0.5]).shape == (1,)


def test_an_environment_is_learned_within_its_steps_and_all_are_counted():
    env = Counting(gymnasium.make("CartPole-v1"))
    agent = autofit(env, steps=8000, max_steps=100)
    assert env.steps == agent.search_.attrs["steps"] <= 8000
    assert agent.search_["round"].unique().tolist() == [0, 1, 2]
    assert rk.evaluate(agent, env.env, 10, max_steps=100).mean == 100


def test_a_table_is_explored_and_solved():
    env = gymnasium.make("CliffWalking-v1")
    agent = autofit(env, steps=10_000, max_steps=100)
    assert agent.is_table_
    assert agent.score_.mean == rk.evaluate(agent, env, 1).mean == -13


def test_completed_samples_try_every_action_and_keep_a_rare_goal(monkeypatch):
    monkeypatch.setattr(exploring, "COMPLETED_ROWS", 200)
    data = corridor(episodes=150, end=1.8)
    assert data.terminated.mean() < 0.01
    turns = exploring.completed(rk.LogSimulator(data), np.random.default_rng(0))
    with pytest.raises(StopIteration) as stop:  # noqa: PT012
        while True:
            next(turns)
    made = stop.value.value
    assert made.terminated.sum() >= 0.8 * data.terminated.sum() > 0
    assert np.array_equal(made.states[::2], made.states[1::2])
    steps = (made.next_states - made.states).ravel()
    assert steps == pytest.approx(np.where(made.actions == "on", 0.1, -0.1))


def test_a_task_starts_from_its_own_settings():
    search = Search(rk.Acrobot(), max_steps=150)
    next(_ for _ in search if search.best)
    agent, own = search.result(), rk.default_agent(rk.Acrobot())
    for name, value in own.get_params().items():
        assert name == "random_state" or np.array_equal(getattr(agent, name), value), name


@pytest.mark.parametrize("kind", [Bet, BetEnv])
def test_systems_choose_for_the_worst(kind):
    assert autofit(Bet()).predict([0]) == 1
    agent = autofit(Bet(), systems={"fair": kind(0.6), "rigged": kind(0.1)}, max_steps=2)
    assert agent.predict([0]) == 0
    assert agent.beta >= 0.4
    assert agent.score_.mean == 4


def test_progress_rises_to_the_end_in_many_turns():
    search = Search(Bet())
    assert search.best is None
    done = [search.done for _ in search]
    assert len(done) > 20
    assert done == sorted(done)
    assert search.done == 1


def test_a_score_that_the_log_cannot_support_comes_with_a_warning():
    with pytest.warns(UserWarning) as caught:  # noqa: PT030
        autofit(corridor(episodes=40, end=9, walks_to=0.5, step_reward=0), max_steps=40)
    assert any("scored the same" in str(warning.message) for warning in caught)
    drifting = rk.Transitions(
        np.arange(300) / 7, [0] * 300, [1] * 300, np.arange(1, 301) / 7, [0] * 300
    )
    with pytest.warns(UserWarning) as caught:  # noqa: PT030
        autofit(rk.LogSimulator(drifting, starts=[41.0], max_steps=40))
    assert any("50 of 50 runs" in str(warning.message) for warning in caught)


def test_the_learned_metric_finds_the_direction_that_matters():
    rng = np.random.default_rng(0)
    states = rng.normal(size=(3000, 4)) * [1, 100, 1, 0]
    data = rk.Transitions(states, [0] * 3000, states @ [1, 0.01, 0, 0], states, [True] * 3000)
    metric = learned_metric(rk.RobustKBRL(beta=0).fit(data), 1)
    along, across, idle = np.linalg.norm(
        [[1, 100, 0, 0], [1, -100, 0, 0], [0, 0, 1, 0]] @ metric, axis=1
    )
    assert along > 5 * max(across, idle)


@pytest.mark.parametrize(
    ("source", "keywords", "error", "words"),
    [
        (pd.DataFrame(), {}, TypeError, "from_frame"),
        ("log.csv", {}, TypeError, "from_csv"),
        (gymnasium.make("Pendulum-v1"), {}, ValueError, "Discrete"),
        (gymnasium.make("CartPole-v1"), {"steps": 2000}, ValueError, "max_steps"),
        (Bet(), {"seed": -1}, ValueError, "seed"),
        (Bet(), {"systems": {}}, ValueError, "one or more"),
        (Bet(), {"systems": [rk.Acrobot()]}, ValueError, "1 columns"),
        (corridor(episodes=2), {"systems": [BetEnv(0)]}, ValueError, "'back', 'on'"),
    ],
)
def test_bad_input_is_refused_at_once(source, keywords, error, words):
    with pytest.raises(error, match=words):
        Search(source, **keywords)
