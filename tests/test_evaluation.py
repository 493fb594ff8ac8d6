import tracemalloc

import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Dict, Discrete, Sequence
from gymnasium.wrappers import TimeLimit, TransformObservation
from scipy import stats

import rkrl_lab as rk
from rkrl_lab.rollouts import evaluation, intervals
from rkrl_lab.rollouts.frames import can_render, render_episode
from rkrl_lab.rollouts.policies import batched
from tests.environments import Counter
from tests.unseen_task import Car


def always(action):
    return lambda states: np.full(len(states), action)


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


def test_other_spaces_get_advice():
    ragged = TransformObservation(Counter(), lambda seen: {"n": ()}, Dict(n=Sequence(Discrete(2))))
    pendulum = gymnasium.make("Pendulum-v1")
    for env, advice in ((pendulum, "TransformAction"), (ragged, "TransformObservation")):
        with pytest.raises(ValueError, match=advice):
            rk.collect(env)
        with pytest.raises(ValueError, match=advice):
            rk.evaluate(always(0), env)


def test_discrete_observations_come_as_integers_that_index_a_table():
    table = np.array([1, 0, 0, 0, 1, 0, 0, 0, 2, 1, 0, 0, 0, 2, 2, 0])
    lake = gymnasium.make("FrozenLake-v1", is_slippery=False)
    for policy in (lambda states: table[states], lambda states: table[states[:, 0]]):
        run = rk.evaluate(policy, lake, 3)
        assert (run.mean, np.ravel(run.trace).tolist()) == (1, [0, 4, 8, 9, 13, 14, 15])
        assert rk.collect(lake, 7, policy).states.ravel().tolist() == [0, 4, 8, 9, 13, 14, 0]
    hands = rk.collect(gymnasium.make("Blackjack-v1"), 200, lambda states: states[:, 0] < 17)
    assert hands.states.shape == (200, 3)
    assert (hands.actions == (hands.states[:, 0] < 17)).all()


def test_an_endless_environment_is_cut_and_says_so():
    cliff = gymnasium.make("CliffWalking-v1")
    run = rk.evaluate(always(0), cliff, 2)
    assert (run.steps.tolist(), run.cut.tolist()) == ([1000] * 2, [True] * 2)
    assert "2 cut at the default max_steps=1000" in repr(run)
    assert rk.evaluate(always(0), cliff, 1, max_steps=1200).steps == 1200
    limited = rk.evaluate(always(0), TimeLimit(cliff.unwrapped, 1100), 1)
    assert (limited.steps, "cut" in repr(limited)) == (1100, False)
    for limit, starts in ((None, [0, 1000, 2000]), (900, [0, 900, 1800])):
        data = rk.collect(cliff, 2100, always(0), max_steps=limit)
        assert np.flatnonzero(data.states == 36).tolist() == starts
        assert not data.terminated.any()


def test_each_episode_has_its_outcome_and_trace(monkeypatch):
    task = rk.DoublePole(actuator_noise=8)
    policy = rk.lqr_policy(rk.collect(task, 4000))
    whole = rk.evaluate(policy, task, 12, max_steps=200, traces=12)
    monkeypatch.setattr(evaluation, "EPISODES_AT_ONCE", 5)
    run = rk.evaluate(policy, task, 12, max_steps=200, traces=7)
    assert (run.returns == whole.returns).all()
    assert 0 < run.terminated.sum() < 12
    assert (run.cut == ~run.terminated).all()
    assert [ending.success for ending in run.endings] == run.cut.tolist()
    assert len(run.traces) == 7
    for episode, trace in enumerate(run.traces):
        assert np.array_equal(trace, whole.traces[episode])
        assert len(trace) - 1 == run.steps[episode]
        assert run.actions[episode] == policy(np.array(trace[:-1])).tolist()
        assert (
            np.abs(trace[-1][[0, 2, 3]]) > [2.4, *np.radians([36, 36])]
        ).any() == run.terminated[episode]


@pytest.mark.parametrize("system", [rk.DoublePole(), gymnasium.make("CartPole-v1")])
def test_scoring_can_pause_between_steps(system):
    turns = [run.finished.sum() for run in evaluation.evaluating(batched(always(0)), system, 5, 1)]
    assert (turns[0], turns[-1]) == (0, 5)
    assert turns == sorted(turns)


def test_memory_does_not_grow_with_the_noise_of_many_episodes(monkeypatch):
    monkeypatch.setattr(evaluation, "EPISODES_AT_ONCE", 100)
    tracemalloc.start()
    rk.evaluate(always(0), Car(), 2000, max_steps=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2000 * 1000 * 8 / 4
    with pytest.raises(ValueError, match="Too many episodes"):
        rk.evaluate(always(0), Car(), 10**12)


def test_an_agent_may_name_its_actions():
    task = rk.PuddleWorld()
    data = rk.collect(task, 4000)
    names = np.array(task.action_names)[data.actions]
    named = rk.Transitions(data.states, names, data.rewards, data.next_states, data.terminated)
    agent = rk.RobustKBRL(representatives=100).fit(named)
    by_number = rk.evaluate(
        lambda s: [task.action_names.index(a) for a in agent.predict(s)], task, 3
    )
    assert (rk.evaluate(agent, task, 3).returns == by_number.returns).all()
    assert len(rk.collect(task, 400, agent)) == 400


@pytest.mark.parametrize("system", [rk.Acrobot(), gymnasium.make("CartPole-v1")])
@pytest.mark.parametrize(
    ("policy", "advice"),
    [
        (lambda s: (np.zeros(len(s), int), None), "returned a tuple"),
        (lambda s: (s[0] > 0).astype(int), r"states\[:, 0\]"),
        (lambda s: int(s[2] > 0), r"states\[:, 0\]"),
        (lambda s: None, r"states\[:, 0\]"),
    ],
)
def test_a_policy_that_mistakes_its_batch_is_told_so(system, policy, advice):
    for episodes in (1, 4, 5):  # with 4, a row has the shape of a column
        with pytest.raises((TypeError, ValueError, IndexError), match=advice):
            rk.evaluate(policy, system, episodes, max_steps=3)
    with pytest.raises((TypeError, ValueError, IndexError), match=advice):
        rk.collect(system, 50, policy)


def test_any_episode_can_be_rendered_again():
    env = gymnasium.make("rkrl_lab/PuddleWorld-v0")
    run = rk.evaluate(
        lambda states: (states[:, 1] > 0.62).astype(int), env, 3, max_steps=2, traces=3
    )
    frames = list(render_episode(env, run.actions[2], 1, 2))
    assert len(frames) == 3
    watched = gymnasium.make("rkrl_lab/PuddleWorld-v0", render_mode="rgb_array")
    watched.reset()
    watched.unwrapped.state = run.traces[2][2]
    assert (frames[2] == watched.render()).all()
    assert (frames[2] != frames[0]).any()
    assert (env.render_mode, can_render(env), can_render(Counter())) == (None, True, False)


def test_intervals_are_students():
    rng, verdicts = np.random.default_rng(0), set()
    for gain in np.linspace(-1.5, 1.5, 30):
        a, b = rng.normal([[gain], [0]], 1, (2, 20))
        test = stats.ttest_rel(a, b)
        expected = "tie" if test.pvalue > 0.05 else "better" if test.statistic > 0 else "worse"
        assert intervals.paired_verdict(a, b).verdict == expected
        verdicts.add(expected)
    assert len(verdicts) == 3
