"""The environments and logs on which autofit is measured."""

import gymnasium
import numpy as np

import rkrl_lab as rk

CONTROLLERS = {
    "CartPole-v1": lambda s: (s @ [0.1, 0.5, 5, 1] > 0).astype(int),
    "MountainCar-v0": lambda s: 2 * (s[:, 1] > 0),
    "Acrobot-v1": lambda s: 2 * (s[:, 5] - 2 * s[:, 4] > 0),
}
RANDOM = {  # samples, and the steps for which an action is held
    "CartPole-v1": (20_000, 1),
    "MountainCar-v0": (50_000, 20),
    "Acrobot-v1": (50_000, 4),
    "Pendulum-v1": (20_000, 1),
}
LOGS = [("random log", name) for name in RANDOM] + [("good log", name) for name in CONTROLLERS]
TABLES = ["FrozenLake-v1", "CliffWalking-v1", "Taxi-v4"]
UNSEEN = ["LunarLander-v3", "Blackjack-v1"]  # neither had a say in any rule or constant
TEST_EPISODES = {"FrozenLake-v1": 1000, "Taxi-v4": 500, "Blackjack-v1": 20_000}  # or else 50


def make(name):
    env = gymnasium.make(name)
    if name == "Pendulum-v1":  # torques -2, 0 and 2
        env = gymnasium.wrappers.TransformAction(
            env, lambda a: np.array([2.0 * (a - 1)], np.float32), gymnasium.spaces.Discrete(3)
        )
    return env


def behaviour(name, slips, seed):
    """The controller, which takes a random action on a share `slips` of its steps."""
    rng, n = np.random.default_rng(seed), make(name).action_space.n
    return lambda s: np.where(
        rng.random(len(s)) < slips, rng.integers(n, size=len(s)), CONTROLLERS[name](s)
    )


def good_log(name, slips, seed):
    return rk.collect(make(name), 10_000, policy=behaviour(name, slips, seed), seed=seed)


def log(source, name, seed):
    if source == "good log":
        return good_log(name, 0.05, seed)
    samples, hold = RANDOM[name]
    return rk.collect(make(name), samples, seed=seed, hold=hold)


def true_return(policy, name, seed, episodes=None):
    """The mean return on episodes that no log, search or estimate has met."""
    episodes = episodes or TEST_EPISODES.get(name, 50)
    return rk.evaluate(policy, make(name), episodes, seed=1000 + seed).mean
