"""A task as a user would write it, on rk.Task alone. The package knows nothing of it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

import rkrl_lab as rk


@dataclass(frozen=True)
class Car(rk.Task):
    """Drive along a road, against the wind, to x = 10."""

    power: float = 3.0
    wind: float = -1
    gusts: float = 0
    passengers: int = 2

    state_names = ("x", "v")
    action_names = ("brake", "coast", "drive")
    n_actions = 3
    max_steps = 100
    steps_per_second = 10
    bounds = ((0, 10), (-3, 3))

    def advance(self, states, actions, noise):
        x, v = states.T
        force = self.power * (actions - 1) + self.wind + self.gusts * (noise - 0.5)
        v = np.clip(v + 0.2 * force / (1 + 0.1 * self.passengers), -3, 3)
        x = np.clip(x + 0.2 * v, 0, 10)
        return np.column_stack([x, v]), np.full(len(x), -1.0), x >= 10

    def sample_starts(self, n, rng):
        return np.column_stack([rng.uniform(0, 1, n), np.zeros(n)])
