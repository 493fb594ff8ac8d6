"""One step of a system that is known only from a log.

A model takes states, action numbers and a uniform draw for each. It gives the next states, the
rewards, which steps ended their episode, and how far each state is from its action's samples.
"""

import numpy as np
from scipy.spatial import cKDTree

from rkrl_lab._types import Array
from rkrl_lab.data.samples import Samples
from rkrl_lab.data.transitions import Transitions
from rkrl_lab.estimates.space import CLOSE, Space

Outcome = tuple[Array, Array, Array, Array]

RIDGE = 1e-3  # relative to the spread of those samples


class Steps:
    """Draw one of the nearest samples of that action, and carry its outcome over to the state.

    The draw keeps the system's noise. A plane through the samples around says how the step and
    the reward change from the sample's state to ours. A table draws from that very state.
    """

    def __init__(self, data: Transitions, space: Space) -> None:
        self.samples = samples = Samples(data)
        rows, self.space = samples.rows, space
        self.sizes, self.edges = np.diff(samples.pair_starts), samples.probabilities.cumsum()
        first = rows[samples.pair_starts[:-1]]  # of each site: a distinct state and action
        self.states, actions = data.states[first], space.actions(data)[first]
        self.tree = cKDTree(space.place(self.states, actions), balanced_tree=False)
        self.ended = data.terminated[rows]
        self.outcomes = np.c_[samples.next_states(rows) - data.states[rows], data.rewards[rows]]

        # What the planes are fitted to: for each site, its rows that go on and those that end.
        group = 2 * np.arange(self.tree.n).repeat(self.sizes) + self.ended
        weights = np.bincount(group, samples.weights, 2 * self.tree.n)
        sums = [np.bincount(group, samples.weights * y, len(weights)) for y in self.outcomes.T]
        self.weights, self.means = weights, (sums / weights.clip(min=1e-300)).T

    def __call__(self, states: Array, actions: Array, draws: Array) -> Outcome:
        k = max(self.space.fitted, 4 * states.shape[1])
        k = 1 if self.space.is_table else min(k, self.tree.n)
        distance, sites = self.tree.query(self.space.place(states, actions), range(1, k + 1))
        site, sample = self._draw(sites, distance, draws)
        if self.space.is_table:
            after = self.samples.data.next_states[self.samples.rows[sample]]
            return after, self.outcomes[sample, -1], self.ended[sample], distance[:, 0]
        outcome = self.outcomes[sample] + self._change(states, site, sample, sites, distance)
        after = self.space.keep(states + outcome[:, :-1])
        return after, outcome[:, -1], self.ended[sample], distance[:, 0]

    def _draw(self, sites: Array, distance: Array, draws: Array) -> tuple[Array, Array]:
        """By weight, from the nearest sites that hold enough samples between them."""
        each, sizes, starts = np.arange(len(sites)), self.sizes[sites], self.samples.pair_starts
        is_near = sizes.cumsum(axis=1) - sizes < self.space.drawn
        is_near |= self.space.is_noisy & (distance < CLOSE)  # more show rare events better
        likeness = np.exp((distance[:, :1] ** 2 - distance**2) / (2 * self.space.closeness**2))
        chances = self.samples.pair_weights[sites] * is_near * likeness
        edges = chances.cumsum(axis=1)
        at = draws * edges[:, -1]
        column = (edges > at[:, None]).argmax(axis=1)
        site, rest = sites[each, column], (edges[each, column] - at) / chances[each, column]
        sample = self.edges.searchsorted(site + rest)  # site k's samples divide [k, k + 1]
        return site, sample.clip(starts[site], starts[site + 1] - 1)

    def _change(
        self, states: Array, site: Array, sample: Array, sites: Array, distance: Array
    ) -> Array:
        """The rise of the outcome's plane, from each drawn site to its state."""
        groups, unit = 2 * sites + self.ended[sample, None], self.space.unit
        x, y = self.states[sites] / unit, self.means[groups] - self.outcomes[sample, None]
        is_like = self.space.same_action(distance) & (abs(y[..., :-1]) < self.space.jump).all(2)
        radius = distance.max(axis=1, keepdims=True, where=is_like, initial=1e-9)
        weights = self.weights[groups] * is_like * np.exp(-2 * (distance / radius) ** 2)
        weights /= weights.sum(axis=1, keepdims=True) + 1e-300

        x -= weights[:, None] @ x
        weighted = (x * weights[..., None]).transpose(0, 2, 1)
        spread = weighted @ x
        ridge = RIDGE * np.einsum("nii->n", spread) / len(unit) + 1e-12
        ridge += self.space.is_noisy * CLOSE**2  # within a closer huddle, slopes are all noise
        spread += ridge[:, None, None] * np.eye(len(unit))
        offset = (states - self.states[site]) / unit
        pull = np.linalg.solve(spread, offset[..., None]).transpose(0, 2, 1) @ weighted
        change, rewards = (pull @ y)[:, 0], y[..., -1] * (weights > 0)
        change[:, -1] = change[:, -1].clip(rewards.min(1, initial=0), rewards.max(1, initial=0))
        return change
