"""One step of a system that is known only from a log.

Both models take states, action numbers and a uniform draw for each, and give the next states,
the rewards, which steps ended their episode, and which steps the log knows nothing about.
"""

from collections.abc import Iterator

import numpy as np
from scipy.spatial import cKDTree

from rkrl_lab._types import Array
from rkrl_lab.agent.metrics import tame_rows
from rkrl_lab.data.samples import Samples
from rkrl_lab.estimates.shape import Shape
from rkrl_lab.solver.metric import varying

Outcome = tuple[Array, Array, Array, Array]

NEIGHBOURS = 24  # samples behind each linear fit
RIDGE = 1e-3  # relative to the spread of those samples
JUMP = 2  # deviations by which a step must differ to be of another kind, as when an angle wraps
PROBES = 1000  # logged rows on which the model is tried
FEW_TRIES = 10


class TableSteps:
    """Draw one of the logged outcomes of that very state and action."""

    def __init__(self, samples: Samples) -> None:
        self.samples, self.tree = samples, cKDTree(samples.states())
        self.site = np.full((self.tree.n, samples.n_actions), -1)
        self.site[samples.site_states, samples.site_actions] = np.arange(len(samples.site_states))
        self.edges = samples.shares.cumsum()  # the outcomes of site k divide [k, k + 1]

    def __call__(self, states: Array, actions: Array, draws: Array) -> Outcome:
        distance, state = self.tree.query(states)
        site, starts, data = self.site[state, actions], self.samples.starts, self.samples.data
        unknown, site = (site < 0) | (distance > 1e-12 * np.abs(states).max(1)), site.clip(min=0)
        drawn = self.edges.searchsorted(site + draws).clip(starts[site], starts[site + 1] - 1)
        rows = self.samples.rows[drawn]
        return data.next_states[rows], data.rewards[rows], data.terminated[rows], unknown

    def doubts(self) -> Iterator[str]:
        samples = self.samples
        is_random = len(samples) > len(samples.site_states)
        # Rows of weight 1 are single tries. Other weights may stand for any number of them.
        are_tries = (samples.data.weights == 1).all()
        tries = np.median(samples.site_weights) / samples.weights.sum() * len(samples.data)
        if is_random and are_tries and tries < FEW_TRIES:
            yield (
                f"Outcomes are random, and the log tries a typical state and action {tries:.0f} "
                "times: it misses rare outcomes, and flatters a policy that was fitted to it."
            )


class SmoothSteps:
    """Draw a nearby sample of that action, and carry its outcome over to the state.

    The draw keeps the system's noise. A linear fit to the samples around says how the step and
    the reward change between the sample's state and ours. A log need not say where a terminated
    step led, so such rows teach only where episodes end, and what that pays.
    """

    def __init__(self, samples: Samples) -> None:
        data, after = samples.data, samples.next_states(samples.rows)
        tame = np.arange(len(samples))[tame_rows(np.c_[data.states[samples.rows], after])]
        kept = np.random.default_rng(0).permutation(tame)  # so that any first few are a fair draw
        rows, self.weights = samples.rows[kept], samples.weights[kept]
        self.states, self.actions = data.states[rows], data.action_numbers[rows]
        self.rewards, self.terminated = data.rewards[rows], data.terminated[rows]

        self.unit = np.where(varying(self.states), self.states.std(axis=0), 1)
        self.points = self.states / self.unit
        self.outcomes = np.c_[(after[kept] - self.states) / self.unit, self.rewards]
        self.k = max(NEIGHBOURS, 4 * len(self.unit))
        self.going, self.ending = (
            _ByAction(self.points, self.actions, among, samples.n_actions)
            for among in (~self.terminated, self.terminated)
        )
        self.shape = Shape(self.states)

        # A state may be twice as far from every sample as the log's own outskirts are.
        probes, rank = self.points[:PROBES], min(10, 2 + len(rows) // 500)
        trees = self.going.trees + self.ending.trees
        spacing = np.min([tree.query(probes, [rank])[0] for tree in trees], axis=0)
        self.reach = 2 * np.quantile(np.nan_to_num(spacing, posinf=0), 0.99)
        self._learn_endings()

    def __call__(self, states: Array, actions: Array, draws: Array) -> Outcome:
        after, rewards, gap = self._move(states, actions, draws)
        ended, beyond = np.zeros(len(states), dtype=bool), gap > self.reach
        if self.arrivals is None:
            return after, rewards, ended, beyond

        draws = draws * 1e6 % 1  # later digits are a fresh draw
        distance, index = self.arrivals.query(np.c_[after / self.unit, actions] * self.telling, 8)
        like = self._draw(index.clip(max=self.arrivals.n - 1), distance, draws)
        ended = self.terminated[like]
        if len(last := np.flatnonzero(ended | beyond)):
            index, distance = self.ending.nearest(states[last] / self.unit, actions[last], self.k)
            is_near = distance[:, 0] <= self.reach
            paid = np.where(is_near, self._draw(index, distance, draws[last] * 1e3 % 1), like[last])
            rewards[last], ended[last] = self.rewards[paid], True
            beyond[last] &= ~is_near
        return after, rewards, ended, beyond

    def _move(
        self, states: Array, actions: Array, draws: Array, skip: int = 0
    ) -> tuple[Array, Array, Array]:
        """Next states and rewards if the episode goes on, and the distance to the nearest sample.

        `skip=1` leaves that sample out, to try the model on a logged row.
        """
        points = states / self.unit
        index, distance = (a[:, skip:] for a in self.going.nearest(points, actions, self.k))
        drawn, found = self._draw(index, distance, draws), np.isfinite(distance)
        x, y = self.points[index], self.outcomes[index] - self.outcomes[drawn, None]
        radius = distance.max(axis=1, keepdims=True, where=found, initial=1e-9)
        weights = self.weights[index] * np.exp(-2 * (distance / radius) ** 2)
        weights *= np.abs(y[:, :, :-1]).max(axis=2) < JUMP
        change = _linear_change(x, y, weights, points - self.points[drawn])
        change[:, -1] = change[:, -1].clip(y[:, :, -1].min(axis=1), y[:, :, -1].max(axis=1))
        outcome = (self.outcomes[drawn] + change) * found[:, :1]
        after = self.shape.keep(states + outcome[:, :-1] * self.unit)
        return after, outcome[:, -1], distance[:, 0]

    def _draw(self, index: Array, distance: Array, draws: Array) -> Array:
        """One sample of each row, by weight, and most often one of the very nearest."""
        chance = np.cumsum(self.weights[index] / (distance + 1e-9) ** 4, axis=1)
        return index[np.arange(len(index)), (chance > draws[:, None] * chance[:, -1:]).argmax(1)]

    def _learn_endings(self) -> None:
        """A step ends its episode if a similar logged arrival did.

        Similar is judged on the columns that tell: each is dropped if logged endings are
        recognised better without it.
        """
        self.arrivals: cKDTree | None = None
        ends = np.flatnonzero(self.terminated)
        if not len(ends):
            return
        after = self.states + self.outcomes[:, :-1] * self.unit
        for rows in np.array_split(ends, 1 + len(ends) // PROBES):
            after[rows] = self._move(self.states[rows], self.actions[rows], np.zeros(len(rows)))[0]
        arrivals, probes = np.c_[after / self.unit, self.actions], ends[:PROBES]

        def recognised(columns: Array) -> float:
            tree = cKDTree(arrivals[: 50 * PROBES] * columns, balanced_tree=False)
            found = tree.query(arrivals[probes] * columns, 4)[1]
            return float(self.terminated.take(found, mode="clip")[found != probes[:, None]].mean())

        self.telling = np.ones(arrivals.shape[1])
        best = recognised(self.telling)
        for column in np.flatnonzero(arrivals.std(axis=0))[::-1][:20]:
            fewer = self.telling * (np.arange(len(self.telling)) != column)
            if (score := recognised(fewer)) > best:
                self.telling, best = fewer, score
        self.arrivals = cKDTree(arrivals * self.telling, balanced_tree=False)

    def doubts(self) -> Iterator[str]:
        if len(self.states) < 4 * self.k * len(self.going.trees):
            yield (
                f"The log has {len(self.states)} distinct samples, and each simulated step is "
                f"fitted to {self.k} of one action: it is too small to support an estimate."
            )
        probes = np.flatnonzero(~self.terminated)[:PROBES]
        if len(probes) < 2:
            return
        states, steps = self.states[probes], self.outcomes[probes, :-1]
        after = self._move(states, self.actions[probes], np.zeros(len(probes)), skip=1)[0]
        error = np.abs((after - states) / self.unit - steps).mean()
        # With no model, one would guess that nothing changes, or else the mean state.
        guess = min(np.abs(steps).mean(), self.points.std(axis=0).mean())
        if error > 0.5 * guess > 0:
            yield (
                f"Logged steps are hard to predict: the error is {error / guess:.0%} of a step. "
                "Unless the system is that noisy, the state lacks a column, or the log is too "
                "thin to support an estimate."
            )


class _ByAction:
    """Some of the samples, searchable action by action."""

    def __init__(self, points: Array, actions: Array, among: Array, n_actions: int) -> None:
        self.rows = [np.flatnonzero(among & (actions == a)) for a in range(n_actions)]
        self.trees = [cKDTree(points[rows], balanced_tree=False) for rows in self.rows]

    def nearest(self, points: Array, actions: Array, k: int) -> tuple[Array, Array]:
        """The k nearest samples of each action. Those that the log lacks are at infinity."""
        index, distance = np.zeros((len(points), k), dtype=int), np.full((len(points), k), np.inf)
        for a in set(actions.tolist()):
            if len(self.rows[a]):
                taken = actions == a
                distance[taken], found = self.trees[a].query(points[taken], k)
                index[taken] = self.rows[a].take(found, mode="clip")
        return index, distance


def _linear_change(x: Array, y: Array, weights: Array, offset: Array) -> Array:
    """For each state, fit y [K, outputs] to x [K, columns], and give y's change over `offset`."""
    weights = weights / (weights.sum(axis=1, keepdims=True) + 1e-300)
    x = x - weights[:, None] @ x
    weighted = (x * weights[:, :, None]).transpose(0, 2, 1)
    spread = weighted @ x
    ridge = RIDGE * np.einsum("nii->n", spread) / x.shape[2] + 1e-12
    spread += ridge[:, None, None] * np.eye(x.shape[2])
    return (np.linalg.solve(spread, offset[:, :, None]).transpose(0, 2, 1) @ weighted @ y)[:, 0]
