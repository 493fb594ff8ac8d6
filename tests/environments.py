"""Small environments and wrappers of the kinds that users write."""

import threading

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete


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


class Drift(gymnasium.Env):
    """A noisy walk to either side. It keeps nothing from one episode to the next."""

    observation_space, action_space = Box(-np.inf, np.inf, (1,)), Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.x = self.np_random.normal()
        return np.array([self.x]), {}

    def step(self, action):
        self.x += action - self.np_random.random()
        return np.array([self.x]), self.x, abs(self.x) > 3, False, {}


class Locked(Drift):
    """It cannot be copied."""

    def __init__(self):
        self.lock = threading.Lock()


class Tiring(gymnasium.Wrapper):
    """Each episode pays less than the one before."""

    episodes = 0

    def reset(self, **options):
        self.episodes += 1
        return super().reset(**options)

    def step(self, action):
        seen, reward, *rest = super().step(action)
        return seen, reward - self.episodes, *rest
