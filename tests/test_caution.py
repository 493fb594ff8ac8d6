"""Logs that did not try every action everywhere."""

import gymnasium
import numpy as np
import pytest
from scipy.spatial.distance import cdist

import rkrl_lab as rk
from tests import oracles
from tests.conftest import changed
from tools.study.autofit.problems import good_log


def bandit(states, actions, rewards, **settings):
    data = rk.Transitions(states, actions, rewards, states, np.ones(len(states), bool))
    return rk.RobustKBRL(**settings).fit(data)


@pytest.mark.parametrize("caution", [0.5, 3])
def test_the_extra_budget_follows_its_formula(data, caution):
    actions = (data.states[:, 0] + np.random.default_rng(0).normal(0, 0.3, 150) > 0.5).astype(int)
    rewards, queries = data.rewards, data.next_states[:40].clip(0, 1)
    settings = {"metric": "euclidean", "model_bandwidth": 0.2, "model_neighbors": 6}
    agent = bandit(data.states, actions, rewards, beta=0.3, caution=caution, **settings)
    mean = [np.sort(cdist(queries, data.states[actions == a]))[:, :6].mean(axis=1) for a in (0, 1)]
    extra = np.clip(caution * (mean / np.min(mean, axis=0) - 1.1), 0, 2)
    assert 0.2 < (extra > 0).mean() < 0.5
    for a, q in enumerate(agent.q_values(queries).T):
        index, psi = oracles.averager(data.states[actions == a], queries, 6, 0.2)
        expected = oracles.worst_values(psi, rewards[actions == a][index], extra[a, :, None])
        assert q[q > -np.inf] == pytest.approx(expected[q > -np.inf])
        assert (q > -np.inf).mean() > 0.7


def test_nothing_changes_where_all_actions_share_their_states():
    data = rk.collect(rk.PuddleWorld(), 4000)
    careful, plain = (rk.RobustKBRL(caution=caution).fit(data) for caution in (1, 0))
    assert (careful.q_values(data.next_states) == plain.q_values(data.next_states)).all()
    assert (careful.predict(data.next_states) == plain.predict(data.next_states)).all()


def test_an_action_is_not_chosen_far_from_where_it_was_tried():
    rng, grid = np.random.default_rng(0), np.linspace(0, 1, 500)
    x = rng.random(5000)
    tried = (x > 0.8) & (rng.random(5000) < 0.5)
    agent = bandit(x, tried, 1 + tried)
    assert grid[agent.predict(grid)].min() == pytest.approx(0.8, abs=0.02)
    assert agent.refit(caution=0).predict(grid).all()


def test_a_mistyped_action_stays_where_it_was_typed(data):
    typed = changed(data, actions=[11, *data.actions[1:]], rewards=[9, *data.rewards[1:]])
    with pytest.warns(UserWarning, match="near them alone"):
        agent = rk.RobustKBRL(model_neighbors=3).fit(typed)
    assert (agent.predict(data.states) == 11).mean() < 0.3


@pytest.mark.parametrize("width", [1, 2, 6])
def test_a_plainly_better_action_is_chosen_on_a_twentieth_of_the_samples(width):
    rng = np.random.default_rng(width)
    states, rare = rng.random((6000, width)), rng.random(6000) < 0.05
    agent = bandit(states, rare, rare + rng.normal(0, 0.2, 6000))
    assert agent.predict(rng.random((500, width))).mean() > 0.95


@pytest.mark.parametrize("seed", [171, 189])
def test_the_policy_does_not_rest_in_a_gap_of_a_rare_actions_samples(seed):
    """These logs never idle near the start, and idling further on has a higher value."""
    agent = rk.RobustKBRL().fit(good_log("Acrobot-v1", 0.05, seed))
    assert rk.evaluate(agent, gymnasium.make("Acrobot-v1"), 10, seed + 1).terminated.all()


@pytest.mark.filterwarnings("ignore:The data cannot tell")
@pytest.mark.parametrize(
    ("name", "least"), [("CartPole-v1", 400), ("MountainCar-v0", -145), ("Acrobot-v1", -110)]
)
def test_a_good_controllers_log_gives_a_good_policy(name, least):
    """One seed of each log. docs/agents.md has the mean over ten."""
    agents = [rk.RobustKBRL().fit(good_log(name, slips, seed=0)) for slips in (0, 0.05, 0.3)]
    careful, plain = (
        np.mean([rk.evaluate(a.refit(caution=c), gymnasium.make(name), 5).mean for a in agents])
        for c in (1, 0)
    )
    assert plain < least < careful
