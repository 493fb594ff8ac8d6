"""Episodes that run side by side must give what they give one after another."""

import os
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium import wrappers
from gymnasium.spaces import Discrete

import rkrl_lab as rk
from rkrl_lab.rollouts.gym_episodes import independent_copies
from rkrl_lab.rollouts.independence import policy_is_stateless
from rkrl_lab.rollouts.policies import batched
from rkrl_lab.rollouts.snapshots import Snapshot
from tests.environments import Locked, Tiring

SEEN = []


@batched
def lean(states):
    return (states[:, -1] > 0).astype(int)


def by_hand(policy, env, episodes):
    """Gymnasium's usual loop."""
    returns = np.zeros(episodes)
    for episode in range(episodes):
        seed = int(np.random.SeedSequence([1, episode]).generate_state(1)[0])
        seen, over = env.reset(seed=seed)[0], False
        while not over:
            action = np.ravel(policy(np.array(seen, float).reshape(1, -1)))[0]
            seen, reward, terminated, truncated, _ = env.step(int(action))
            returns[episode] += float(reward)
            over = terminated or truncated
    return returns.tolist()


class Reporting(gymnasium.RewardWrapper):
    def reward(self, reward):
        SEEN.append(reward)
        return reward


def cart():
    return gymnasium.make("CartPole-v1", max_episode_steps=60)


def pendulum():
    env = gymnasium.make("Pendulum-v1", max_episode_steps=30)
    return wrappers.TransformAction(env, lambda a: np.array([4 * a - 2], np.float32), Discrete(2))


def longer_pole():
    env = cart()
    env.unwrapped.length = 2.0
    return env


def smoothed():
    last = np.zeros(4)

    def smooth(seen):
        last[:] = (last + seen) / 2
        return last.copy()

    return wrappers.TransformObservation(cart(), smooth, None)


def noisy():
    rng = np.random.default_rng(0)
    return wrappers.TransformReward(cart(), lambda reward: reward + rng.normal())


def counting():
    steps = 0

    def count(reward):
        nonlocal steps
        steps += 1
        return steps

    return wrappers.TransformReward(cart(), count)


FORGETFUL = {
    "changed": longer_pole,
    "flattened": lambda: wrappers.FlattenObservation(gymnasium.make("Blackjack-v1")),
    "stacked": lambda: wrappers.FrameStackObservation(cart(), 2),
    "sticky": lambda: wrappers.StickyAction(cart(), 0.5),
    "our task": lambda: gymnasium.make("rkrl_lab/DoublePole-v0"),
    "our acrobot": lambda: rk.gymnasium_acrobot(max_episode_steps=10),
}
OTHERS = {
    "lambda": pendulum,
    "locked": Locked,
    "counting": counting,
    "tiring": lambda: Tiring(cart()),
    "normalized": lambda: wrappers.NormalizeObservation(cart()),
    "closure": smoothed,
    "noise": noisy,
}


@pytest.mark.parametrize("name", FORGETFUL | OTHERS)
def test_returns_are_those_of_the_usual_loop(name):
    make = (FORGETFUL | OTHERS)[name]
    assert rk.evaluate(lean, make(), 7).returns.tolist() == by_hand(lean, make(), 7)
    assert (independent_copies(make()) is not None) == (name in FORGETFUL)


def test_recorders_see_every_episode_in_order():
    statistics = wrappers.RecordEpisodeStatistics(cart())
    run = rk.evaluate(lean, statistics, 5)
    assert list(statistics.return_queue) == run.returns.tolist()
    SEEN.clear()
    rk.evaluate(lean, Reporting(cart()), 5)
    assert np.add.reduceat(SEEN, run.steps.cumsum() - run.steps) == pytest.approx(run.returns)
    SEEN.clear()
    assert rk.collect(Reporting(cart()), 33, lean).rewards.tolist() == SEEN


def test_policies_with_state_or_for_one_state_at_a_time_give_the_same():
    def slipping():
        rng = np.random.default_rng(0)
        return lambda states: lean(states) ^ (rng.random(len(states)) < 0.3)

    for make in (slipping, lambda: lambda states: [int(states[0, 0] > 0)]):
        assert rk.evaluate(make(), cart(), 6).returns.tolist() == by_hand(make(), cart(), 6)


@pytest.mark.parametrize("n", [1, 40, 700])
def test_an_agent_is_batched_and_logs_the_same(n):
    env = cart()
    agent = rk.RobustKBRL(representatives=20).fit(rk.collect(env, 500))
    assert policy_is_stateless(agent.predict)
    watched = wrappers.RecordEpisodeStatistics(env)
    assert rk.collect(env, n, agent).to_frame().equals(rk.collect(watched, n, agent).to_frame())
    assert rk.evaluate(agent, env, 3).returns.tolist() == by_hand(agent.predict, env, 3)


def test_a_copy_keeps_changes_to_a_physics_engine():
    pytest.importorskip("Box2D")
    env = gymnasium.make("LunarLander-v3")
    usual = by_hand(lean, env, 2)
    env.unwrapped.gravity = -3.0
    assert by_hand(lean, Snapshot(env).copy(), 2) == by_hand(lean, env, 2) != usual


@pytest.mark.parametrize("name", ["CartPole-v1", "FrozenLake-v1", "Blackjack-v1"])
def test_an_environment_that_has_rendered_can_be_copied(name):
    env = gymnasium.make(name, render_mode="rgb_array")
    env.reset(seed=0)
    frame = env.render()
    assert (Snapshot(env).copy().render() == frame).all()


def test_rendering_with_no_display_prints_nothing():
    script = (
        "import gymnasium; from rkrl_lab.rollouts.frames import can_render;"
        "assert all(can_render(gymnasium.make(n)) for n in ('CartPole-v1', 'FrozenLake-v1'))"
    )
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "XDG_", "SDL_")
    bare = {name: value for name, value in os.environ.items() if not name.startswith(hidden)}
    run = subprocess.run([sys.executable, "-c", script], env=bare, capture_output=True, text=True)
    assert (run.returncode, run.stdout, run.stderr) == (0, "", "")
