"""Ten noisy problems, on which the package's rules were developed."""

import numpy as np
from scipy.special import ndtri as normal

from tools.study.noisy.base import Problem


class Machine(Problem):
    """Keep a wearing machine, or replace it."""

    n_actions, grid = 2, (np.linspace(0, 30, 601),)

    def starts(self, n, rng):
        return rng.uniform(0, 2, (n, 1))

    def step(self, state, replace, luck):
        wear = np.where(replace, 0, state[0]) - 2 * np.log1p(-luck[0])
        return [wear], np.where(replace, -30, -4 * state[0]), False


class MachineWithJunk(Machine):
    """The same, with three columns of pure noise."""

    draws = 4

    def starts(self, n, rng):
        return np.hstack([super().starts(n, rng), rng.normal(size=(n, 3))])

    def step(self, state, replace, luck):
        wear, reward, ended = super().step(state, replace, luck)
        return [*wear, *normal(luck[1:])], reward, ended


class Inventory(Problem):
    """Order 0 to 20 units. Random orders fill the shelves, which are best kept low."""

    n_actions, draws, grid = 11, 2, (np.linspace(0, 40, 401),)

    def starts(self, n, rng):
        return rng.uniform(0, 10, (n, 1))

    def demand(self, luck):
        return -2 * np.log1p(-luck).sum(axis=0)

    def step(self, state, action, luck):
        order = 2 * action
        shelved = np.minimum(state[0] + order, 40)
        left = np.maximum(shelved - self.demand(luck), 0)
        return [left], 5 * (shelved - left) - 2 * order - 8 * (order > 0) - left / 4, False


class WholeInventory(Inventory):
    """The same in whole units."""

    grid = (np.arange(41),)

    def starts(self, n, rng):
        return np.zeros((n, 1))

    def demand(self, luck):
        return np.round(super().demand(luck))


class Battery(Problem):
    """Sell, hold or buy charge, at a price that follows the hour."""

    n_actions, horizon = 3, 96
    grid = np.arange(7), np.arange(24), np.linspace(-20, 120, 57)
    usual_price = 50 - 20 * np.sin(np.arange(25) * np.pi / 12)

    def starts(self, n, rng):
        return np.column_stack([np.zeros((n, 2)), rng.normal(50, 8, n)])

    def step(self, state, action, luck):
        charge, hour, price = state
        now, later = self.usual_price[[hour.astype(int), hour.astype(int) + 1]]
        stored = np.clip(charge + action - 1, 0, 6)
        income = price * (charge - stored) * np.where(stored < charge, 0.9, 1)
        price = later + 0.7 * (price - now) + 6 * normal(luck[0])
        return [stored, (hour + 1) % 24, price], income, False


class Thermostat(Problem):
    """Hold a room at 21°. The logger aims at 19°, and a tenth of its actions are random."""

    n_actions, horizon, draws = 2, 200, 2
    grid = np.linspace(8, 32, 121), np.linspace(-12, 22, 18), np.arange(2)

    def logger(self, states, rng):
        slips = rng.random(len(states)) < 0.1
        return np.where(slips, super().logger(states, rng), states[:, 0] < 19)

    def starts(self, n, rng):
        return np.column_stack([rng.uniform(17, 23, n), rng.normal(5, 4, n), np.zeros(n)])

    def step(self, state, heat, luck):
        room, outside, heated = state
        room = 0.95 * room + 0.05 * outside + 1.5 * heat + 0.15 * normal(luck[0])
        outside = 0.1 + 0.98 * outside + 0.8 * normal(luck[1])
        cost = ((room - 21) ** 2 + heat) / 2 + (heat != heated)
        return [room, outside, heat], -cost, False


class Fishery(Problem):
    """Harvest up to half of a stock that can collapse."""

    n_actions, grid = 6, (np.linspace(0, 2, 801),)

    def starts(self, n, rng):
        return rng.uniform(0.5, 1, (n, 1))

    def step(self, state, tenths, luck):
        spared, weather = state[0] * (1 - tenths / 10), 0.15 * normal(luck[0]) - 0.15**2 / 2
        stock = spared * np.exp((1 - spared) / 2 + weather)
        return [stock], tenths * state[0], stock < 0.15


class Option(Problem):
    """Hold or exercise a put within 21 days. The logger exercises on a tenth of its days."""

    n_actions, horizon, discount, test_episodes = 2, 21, 1, 8000
    grid = np.linspace(40, 200, 641), np.arange(21)

    def logger(self, states, rng):
        return rng.random(len(states)) < 0.1

    def starts(self, n, rng):
        return np.column_stack([rng.uniform(95, 105, n), np.zeros(n)])

    def step(self, state, exercise, luck):
        price, day = state
        over = (exercise == 1) | (day == 20)
        pay = np.where(over, (100 - price).clip(0) / np.exp(0.004 * day), 0)
        return [price * np.exp(0.0032 + 0.04 * normal(luck[0])), day + 1], pay, over


class Trading(Problem):
    """Go short, stay out or go long, on a signal a tenth the size of the noise."""

    n_actions, draws, test_episodes = 3, 3, 2000
    grid = np.linspace(-4, 4, 81), np.array([-4, 4])

    def starts(self, n, rng):
        return rng.normal(size=(n, 2))

    def step(self, state, action, luck):
        position, move = action - 1, state[0] / 10 + normal(luck[2])
        signals = 0.9 * state + 0.436 * normal(luck[:2])
        return list(signals), position * move - 0.02 * abs(position), False


class Trial(Problem):
    """One decision: a treatment that helps most patients. A tenth were treated."""

    n_actions, horizon, test_episodes, grid = 2, 1, 20_000, (np.linspace(0, 1, 101),)
    logger = Option.logger

    def starts(self, n, rng):
        return rng.random((n, 2))

    def step(self, state, treat, luck):
        chance = 0.3 + 0.7 * treat * (state[0] - 0.2)
        return list(state), 1.0 * (luck[0] < chance), True


KINDS = Machine, MachineWithJunk, Inventory, WholeInventory, Battery
KINDS += Thermostat, Fishery, Option, Trading, Trial
PROBLEMS = {kind.__name__: kind() for kind in KINDS}
