"""One step of a system that is known only from a log.

Both models take states, action numbers and a uniform draw for each, and give the next states,
the rewards, which steps ended their episode, and which steps the log knows nothing about.
"""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
from scipy.spatial import cKDTree

from rkrl_lab._types import Array
from rkrl_lab.agent.metrics import tame_rows
from rkrl_lab.agent.samples import Samples
from rkrl_lab.solver.metric import varying

Outcome = tuple[Array, Array, Array, Array]

NEIGHBOURS = 40  # samples behind each linear fit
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
        tries = np.median(samples.site_weights) if (samples.data.weights == 1).all() else np.inf
        if is_random and tries < FEW_TRIES:
            yield (
                f"Outcomes are random, and the log tries a typical state and action {tries:g} "
                "times: it misses rare outcomes, and flatters a policy that was fitted to it."
            )


class SmoothSteps:
    """Draw a nearby sample of that action, and carry its outcome over to the state.

    The draw keeps the system's noise. A linear fit to the samples around says how the step and
    the reward change between the sample's state and ours.
    """

    def __init__(self, samples: Samples) -> None:
        data, after = samples.data, samples.next_states(samples.rows)
        tame = np.arange(len(samples))[tame_rows(np.c_[data.states[samples.rows], after])]
        kept = np.random.default_rng(0).permutation(tame)  # so that any first few are a fair draw
        rows = samples.rows[kept]
        self.states, self.actions = data.states[rows], data.action_numbers[rows]
        self.rewards, self.terminated = data.rewards[rows], data.terminated[rows]
        self.unit = np.where(varying(self.states), self.states.std(axis=0), 1)
        self.points = self.states / self.unit
        self.outcomes = np.c_[(after[kept] - self.states) / self.unit, self.rewards]
        # A log need not say where a terminated step led, so such rows teach no step.
        self.trust = samples.weights[kept] * ~self.terminated
        self.rows = [np.flatnonzero(self.actions == a) for a in range(samples.n_actions)]
        self.trees = [cKDTree(self.points[rows]) for rows in self.rows]
        self.k = max(NEIGHBOURS, 4 * len(self.unit))
        self.circles = _circles(self.states[:PROBES])
        self.whole = (self.states == self.states.round()).all(axis=0)
        self.reach = self._reach()
        self._learn_endings()

    def __call__(self, states: Array, actions: Array, draws: Array) -> Outcome:
        after, rewards, gap = self.move(states, actions, draws)
        if self.endings is None:
            return after, rewards, np.zeros(len(after), bool), gap > self.reach
        like = self.endings.query(self._arrivals(after, actions) * self.telling)[1]
        ended = self.terminated[like]
        return after, np.where(ended, self.rewards[like], rewards), ended, gap > self.reach

    def move(
        self, states: Array, actions: Array, draws: Array, skip: int = 0
    ) -> tuple[Array, Array, Array]:
        """Next states and rewards if the episode goes on, and the distance to the nearest sample.

        `skip=1` leaves that sample out, to try the model on a logged row.
        """
        points, each = states / self.unit, np.arange(len(states))
        index, distance = self._nearest(points, actions)
        index, distance = index[:, skip:], distance[:, skip:]
        trust = self.trust[index] * np.isfinite(distance)
        gap, distance = distance[:, 0], np.where(trust > 0, distance, 0)

        chance = np.cumsum(trust / (distance + 1e-9) ** 4, axis=1)
        drawn = index[each, (chance > draws[:, None] * chance[:, -1:]).argmax(axis=1)]
        x, y = self.points[index], self.outcomes[index] - self.outcomes[drawn, None]
        closeness = np.exp(-2 * (distance / (distance.max(axis=1, keepdims=True) + 1e-9)) ** 2)
        weights = trust * closeness * (np.abs(y[:, :, :-1]).max(axis=2) < JUMP)
        change = _linear_change(x, y, weights, points - self.points[drawn])
        change[:, -1] = change[:, -1].clip(y[:, :, -1].min(axis=1), y[:, :, -1].max(axis=1))
        outcome = (self.outcomes[drawn] + change) * (self.trust[drawn, None] > 0)

        after = states + outcome[:, :-1] * self.unit
        after[:, self.whole] = after[:, self.whole].round()
        for pair, radius in self.circles:
            after[:, pair] *= radius / np.hypot(*after[:, pair].T)[:, None].clip(min=1e-12)
        return after, np.where(self.trust[drawn] > 0, outcome[:, -1], self.outcomes[drawn, -1]), gap

    def doubts(self) -> Iterator[str]:
        if (fewest := min(map(len, self.rows))) < 2 * self.k:
            yield (
                f"The rarest action has {fewest} distinct samples, and each simulated step is "
                f"fitted to {self.k}: the log is too small to support an estimate."
            )
        probes = np.flatnonzero(self.trust)[:PROBES]
        if len(probes) < 2:
            return
        states, steps = self.states[probes], self.outcomes[probes, :-1]
        after = self.move(states, self.actions[probes], np.zeros(len(probes)), skip=1)[0]
        error = np.abs((after - states) / self.unit - steps).mean()
        # Small steps are easy to guess as none, and a state drawn afresh as the mean.
        guess = min(np.abs(steps).mean(), self.points.std(axis=0).mean())
        if error > 0.5 * guess > 0:
            yield (
                f"Logged steps are hard to predict: the error is {error / guess:.0%} of a step. "
                "Unless the system is that noisy, the state lacks a column, or the log is too "
                "thin to support an estimate."
            )

    def _nearest(self, points: Array, actions: Array) -> tuple[Array, Array]:
        """The k nearest samples of each action. Those that the log lacks are at infinity."""
        shape = len(points), self.k
        index, distance = np.zeros(shape, dtype=int), np.full(shape, np.inf)
        for a in set(actions.tolist()):
            if len(self.rows[a]):
                taken = actions == a
                distance[taken], found = self.trees[a].query(points[taken], self.k)
                index[taken] = self.rows[a].take(found, mode="clip")
        return index, distance

    def _reach(self) -> float:
        """How far a state may be from every sample: twice the spacing at the log's outskirts."""
        rank = min(10, 2 + len(self.points) // 500)
        probes = self.points[:PROBES]
        spacing = np.min([tree.query(probes, [rank])[0][:, 0] for tree in self.trees], axis=0)
        return 2 * float(np.quantile(np.nan_to_num(spacing, posinf=0), 0.99))

    def _arrivals(self, after: Array, actions: Array) -> Array:
        return np.column_stack([after / self.unit, actions])

    def _learn_endings(self) -> None:
        """A step ends its episode if the most similar logged arrival did.

        Similar is judged on the columns that tell: each is dropped if logged endings are
        recognised as well without it.
        """
        self.endings: cKDTree | None = None
        ends = np.flatnonzero(self.terminated)
        if not len(ends):
            return
        after = self.states + self.outcomes[:, :-1] * self.unit
        for rows in np.array_split(ends, 1 + len(ends) // PROBES):
            middle = np.full(len(rows), 0.5)
            after[rows] = self.move(self.states[rows], self.actions[rows], middle)[0]
        arrivals, probes = self._arrivals(after, self.actions), ends[:PROBES]

        def recognised(columns: Array) -> float:
            tree = cKDTree(arrivals[:50_000] * columns, balanced_tree=False)
            found = tree.query(arrivals[probes] * columns, 4)[1]
            others = found != probes[:, None]
            return float(self.terminated.take(found, mode="clip")[others].mean())

        self.telling = np.ones(arrivals.shape[1])
        best = recognised(self.telling)
        for column in np.flatnonzero(arrivals.std(axis=0))[::-1][:20]:
            fewer = self.telling * (np.arange(len(self.telling)) != column)
            if (score := recognised(fewer)) > best:
                self.telling, best = fewer, score
        self.endings = cKDTree(arrivals * self.telling)


def _linear_change(x: Array, y: Array, weights: Array, offset: Array) -> Array:
    """For each state, fit y [K, outputs] to x [K, columns], and give y's change over `offset`."""
    weights = weights / (weights.sum(axis=1, keepdims=True) + 1e-300)
    x = x - weights[:, None] @ x
    weighted = (x * weights[:, :, None]).transpose(0, 2, 1)
    spread = weighted @ x
    ridge = RIDGE * np.einsum("nii->n", spread) / x.shape[2] + 1e-12
    spread += ridge[:, None, None] * np.eye(x.shape[2])
    return (np.linalg.solve(spread, offset[:, :, None]).transpose(0, 2, 1) @ weighted @ y)[:, 0]


def _circles(states: Array) -> list[tuple[list[int], float]]:
    """Pairs of columns that hold an angle's cosine and sine, off which linear steps would drift."""
    found = []
    for pair in map(list, combinations(np.flatnonzero(np.abs(states).std(axis=0) > 0), 2)):
        radius = np.hypot(*states[:, pair].T)
        if np.ptp(radius) < 0.02 * np.ptp(states[:, pair], axis=0).min():
            found.append((pair, float(radius.mean())))
    return found
