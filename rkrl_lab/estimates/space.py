"""What counts as near in a log, and what all its states obey."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy.spatial import cKDTree

from rkrl_lab._types import Array
from rkrl_lab.data.samples import Samples
from rkrl_lab.data.transitions import Transitions

APART = 1e6  # the distance between two actions, so that one tree serves them all
# Samples to draw from, and samples behind a plane. In exact physics only the nearest are a guide.
UNDER_NOISE, WHEN_EXACT = (12, 72), (2, 24)
CLOSE = 0.1  # deviations within which any two states are alike
PILE = 10  # samples at a column's very limit that show a wall there


class Space:
    """Units, the reach of the data, whole numbers, walls, and an angle's cosine and sine."""

    def __init__(self, samples: Samples, is_table: bool) -> None:
        data, self.is_table, self.labels = samples.data, is_table, samples.data.action_labels
        states, after = data.states[samples.rows], samples.next_states(samples.rows)
        bulk = states.clip(*np.quantile(states, [0.01, 0.99], axis=0))  # far states set no scale
        spread = np.where(np.ptp(bulk, axis=0) > 0, bulk.std(axis=0), states.std(axis=0))
        self.unit = np.where(spread > 1e-14 * abs(states).max(axis=0), spread, 1)

        both = np.r_[states, after]
        self.whole = (both == both.round()).all(axis=0)
        # Steps that differ by more are of another kind, as when an angle wraps round.
        steps = after - states
        self.jump = 2 * spread + 1e-9 + 4 * np.median(abs(steps - np.median(steps, axis=0)), axis=0)

        low, high = both.min(axis=0), both.max(axis=0)
        self.low = np.where((both == low).sum(axis=0) >= PILE, low, -np.inf)
        self.high = np.where((both == high).sum(axis=0) >= PILE, high, np.inf)
        self.circles = []
        probes = states[:: 1 + len(states) // 1000]
        for pair in map(list, combinations(np.flatnonzero(~self.whole), 2)):
            radius = np.hypot(*probes[:, pair].T)
            if np.ptp(radius) < 0.02 * np.ptp(probes[:, pair], axis=0).min() and len(probes) > PILE:
                self.circles.append((pair, radius.mean()))

        points = self.place(states, data.action_numbers[samples.rows])
        outcomes, ended = np.c_[steps, data.rewards[samples.rows]], data.terminated[samples.rows]
        self.is_noisy = len(samples) > 1.1 * len(samples.pair_states)  # one try, two outcomes
        self.is_noisy |= any(_is_noisy(points[rows], outcomes[rows]) for rows in (ended, ~ended))
        self.drawn, self.fitted = UNDER_NOISE if self.is_noisy else WHEN_EXACT

        # A state may be twice as far from every sample as planes reach in the log's outskirts.
        rank = min(self.fitted // 2 + 1, 2 + len(points) // 500)
        usual, outskirts = _spacing(points, rank)
        if self.is_noisy and not is_table and usual > 1:  # neighbours are no longer near
            self.unit = self.unit * _idleness(points, outcomes)
            points = self.place(states, data.action_numbers[samples.rows])
            usual, outskirts = _spacing(points, rank)
        self.closeness = max(usual, CLOSE)
        self.reach = 1e-9 + (0 if is_table else 2 * outskirts)

    def actions(self, data: Transitions) -> Array:
        """Each row's action by its number in the whole log, for a part that may lack some."""
        return pd.Index(self.labels).get_indexer(data.action_labels)[data.action_numbers]

    def place(self, states: Array, actions: Array) -> Array:
        return np.column_stack([states / self.unit, APART * actions])

    @staticmethod
    def same_action(distance: Array) -> Array:
        """Which neighbours took the same action as the first."""
        return distance < distance[:, :1] + APART / 2

    def keep(self, states: Array) -> Array:
        """The states, moved back to where they obey what all logged states do."""
        states = np.where(self.whole, states.round(), states).clip(self.low, self.high)
        for pair, radius in self.circles:
            states[:, pair] *= radius / np.hypot(*states[:, pair].T)[:, None].clip(min=1e-12)
        return states


def _is_noisy(points: Array, outcomes: Array) -> bool:
    """Whether, in some column, a sample's 16 neighbours miss its outcome barely more than the
    nearest does. The miss grows by a factor of 1 under noise, and of 1.5 to 3 in physics."""
    if len(points) < 2 * PILE:
        return False
    near = cKDTree(points, balanced_tree=False).query(points[:: 1 + len(points) // 10_000], 17)[1]
    misses = abs(outcomes[near[:, 1:]] - outcomes[near[:, :1]]).mean(axis=0)
    varies = misses[0] > 1e-4 * abs(outcomes).mean(axis=0)  # by more than rounding
    return bool((misses.mean(axis=0) < 1.25 * misses[0])[varies].any())


def _spacing(points: Array, rank: int) -> Array:
    """The usual distance to the neighbour of this rank, and that in the log's outskirts."""
    tree = cKDTree(points, balanced_tree=False)
    distance = tree.query(points[:: 1 + len(points) // 1000], [rank])[0]
    return np.quantile(np.where(distance < APART / 2, distance, 0), [0.5, 0.99])


def _idleness(points: Array, outcomes: Array) -> Array:
    """A large factor for each column without which neighbours foretell the rewards better."""
    every = 1 + len(points) // 5000
    points, rewards, factors = points[::every], outcomes[::every, -1], np.ones(points.shape[1])

    def error(factors: Array) -> float:
        near = cKDTree(points / factors).query(points[:: 1 + len(points) // 1000] / factors, 13)[1]
        seen = rewards.take(near, mode="clip")
        return float(np.mean((seen[:, 1:].mean(axis=1) - seen[:, 0]) ** 2))

    for column in np.eye(len(factors))[:-1][:20]:
        factors = min(factors, factors * 10**column, key=error)
    return factors[:-1]
