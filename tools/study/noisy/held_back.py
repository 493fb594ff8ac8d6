"""Four problems that are only reported. No rule or constant may be chosen by their results."""

import numpy as np
from scipy.special import ndtri as normal
from scipy.stats import binom

from tools.study.noisy.base import Problem


class Queues(Problem):
    """Serve one of two queues, where waiting costs differ and switching wastes a turn."""

    n_actions, horizon, draws = 2, 200, 3
    grid = np.arange(16), np.arange(16), np.arange(2)

    def logger(self, states, rng):
        return (states[:, 2] == 1) ^ (rng.random(len(states)) < 0.15)

    def starts(self, n, rng):
        return rng.integers([4, 4, 2], size=(n, 3))

    def step(self, state, desk, luck):
        served = (desk == state[2]) & (luck[2] < 0.8)
        lengths = (state[:2] - served * np.array([1 - desk, desk])).clip(0)
        first, second = (lengths + (luck[:2] < [[0.2], [0.35]])).clip(0, 15)
        return [first, second, desk], -3 * first - second, False


class Reservoir(Problem):
    """Release water through the seasons. Rare storms overflow a full dam, at great cost."""

    n_actions, horizon, test_episodes = 5, 120, 1000
    grid = np.linspace(0, 100, 101), np.arange(12)

    def logger(self, states, rng):
        return np.round(states[:, 0] / 25 + rng.normal(0, 1.2, len(states))).clip(0, 4)

    def starts(self, n, rng):
        return np.column_stack([rng.uniform(30, 70, n), np.zeros(n)])

    def step(self, state, gates, luck):
        level, month = state
        release, wet = np.minimum(6 * gates, level), np.cos(month * np.pi / 6)
        level = level - release + (8 + 6 * wet) * np.exp(0.7 * normal(luck[0]))
        reward = (2 - wet) * np.sqrt(release) - 2 * (level - 100).clip(0)
        return [level.clip(0, 100), (month + 1) % 12], reward, False


class Crossing(Problem):
    """Row over a gusty river, above a weir. Reward comes only on the far bank."""

    n_actions, horizon, draws, test_episodes = 4, 60, 2, 2000
    grid = np.linspace(0, 1, 51), np.linspace(0, 1, 51)
    strokes = 0.08 * np.array([[1, 0.7, 0, 0.7], [0, 0.7, 1, -0.7]])

    def starts(self, n, rng):
        return np.column_stack([np.zeros(n), rng.uniform(0.2, 0.6, n)])

    def step(self, state, heading, luck):
        across, up = state + self.strokes[:, heading] + 0.04 * normal(luck)
        up = up - 0.11 * np.sin(np.pi * state[0])
        swept, landed = up < 0, across >= 1
        reward = np.select([swept, landed], [-20, 20], -0.3)
        return [across.clip(0, 1), up.clip(0, 1)], reward, swept | landed


class Seats(Problem):
    """Price 30 seats over 25 days, for a flight whose popularity is known."""

    n_actions, horizon, discount, test_episodes = 5, 25, 1, 2000
    grid = np.arange(31), np.arange(26), np.linspace(0.5, 1.5, 11)

    def starts(self, n, rng):
        return np.column_stack([np.full(n, 30), np.full(n, 25), rng.uniform(0.5, 1.5, n)])

    def step(self, state, fare, luck):
        seats, days, popularity = state
        price = 60 + 40 * fare
        chance = np.exp(-price / (popularity * (160 - 4 * days)))
        sold = np.minimum(binom.ppf(luck[0], 6, chance), seats)
        return [seats - sold, days - 1, popularity], price * sold, (sold == seats) | (days <= 1)


HELD_BACK = {kind.__name__: kind() for kind in (Queues, Reservoir, Crossing, Seats)}
