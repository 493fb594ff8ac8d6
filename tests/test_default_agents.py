import gymnasium
import numpy as np
import pytest

import rkrl_lab as rk


@pytest.mark.parametrize("seed", range(3))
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


def test_defaults_find_the_shortest_way_along_the_cliff():
    env = gymnasium.make("CliffWalking-v1")
    agent = rk.RobustKBRL().fit(rk.collect(env, 60_000))
    assert rk.evaluate(agent, env, 2).returns.tolist() == [-13, -13]


def test_defaults_cross_the_frozen_lake():
    env = gymnasium.make("FrozenLake-v1")
    agent = rk.RobustKBRL().fit(rk.collect(env, 100_000))
    assert rk.evaluate(agent, env, 2000).mean >= 0.70
