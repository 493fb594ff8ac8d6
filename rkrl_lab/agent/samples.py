"""A log in one canonical order, with equal rows merged, and whether it is a table."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
import pandas as pd

from rkrl_lab._jit import jit
from rkrl_lab._types import Array
from rkrl_lab.data.transitions import Transitions


class Samples:
    """The distinct rows of a log, sorted so that the log's own order does not matter.

    A *site* is a distinct pair of a state and an action. Its samples, the outcomes seen there,
    are those from `starts[site]` up to `starts[site + 1]`. Rows of weight 0 are left out.
    """

    def __init__(self, data: Transitions) -> None:
        self.data, self.n_actions = data, len(data.action_labels)
        live = slice(None) if data.weights.all() else np.flatnonzero(data.weights)
        numbers, weights = np.arange(len(data))[live], data.weights[live]
        state = _ranks(data.states[live].T[::-1])
        self.visits = np.bincount(state)  # rows at each distinct state
        site = state * self.n_actions + data.action_numbers[live]
        key = site
        if len(self.visits) < len(site) and len(pd.unique(site)) < len(site):
            outcome = *self.next_states(live).T[::-1], data.terminated[live], data.rewards[live]
            key = _sort_key(outcome, site)
        first, self.weights = _merge(key.argsort(), key, weights / weights.max())
        self.rows = numbers[first]  # each sample's first row in the data
        site = site[first]
        self.starts = np.flatnonzero(np.r_[True, site[1:] != site[:-1], True])
        self.site_states, self.site_actions = np.divmod(site[self.starts[:-1]], self.n_actions)
        self.site_weights = np.add.reduceat(self.weights, self.starts[:-1])
        self.shares = self.weights / self.site_weights.repeat(np.diff(self.starts))  # of its site
        self.is_even = np.ptp(self.site_weights) == 0
        self.has_repeats = len(self.site_states) < len(numbers)
        self._state_rows = self.rows[self.starts[:-1][np.diff(self.site_states, prepend=-1) > 0]]

    def __len__(self) -> int:
        return len(self.rows)

    def states(self) -> Array:
        """The distinct states."""
        return self.data.states.take(self._state_rows, axis=0)

    def next_states(self, rows: Array | slice) -> Array:
        """Where these rows led. A terminated row led nowhere, so its own state stands in."""
        after, ended = np.array(self.data.next_states[rows]), self.data.terminated[rows]
        after[ended] = self.data.states[rows][ended]
        return after

    def outcomes(self, sites: Array) -> tuple[Array, Array]:
        """The samples of these sites, end to end, and how many each site has."""
        first = self.starts[sites]
        sizes = self.starts[sites + 1] - first
        return (first + sizes - sizes.cumsum()).repeat(sizes) + np.arange(sizes.sum()), sizes

    @cached_property
    def successors(self) -> Array:
        """For each sample, the distinct state that it led to, or -1 if no row starts there."""
        states = self.states()
        ranks = _ranks(np.concatenate([states, self.next_states(self.rows)]).T)
        number = np.full(ranks.max() + 1, -1)
        number[ranks[: len(states)]] = np.arange(len(states))
        return number[ranks[len(states) :]]

    @cached_property
    def look_like_a_table(self) -> bool:
        """States recur, unlike a trajectory's, and lead to each other, unlike a simulator's.

        Rounded measurements do both. But they leave a fringe of states with a single outcome,
        and rounding makes even a certain step look random.
        """
        if np.sum(self.visits == 1) > self.visits.sum() / 2:
            return False
        states, goes_on = self.states(), ~self.data.terminated[self.rows]
        are_whole = np.array_equal(states, states.round())
        are_names = are_whole and (states.shape[1] == 1 or len(states) <= 100)
        fringe = np.mean(np.bincount(self.site_states, np.diff(self.starts)) == 1)
        is_certain = self.has_repeats and len(self) == len(self.site_states)
        most_fringe = 1 if are_names else 0.5 if is_certain else 0.05 if are_whole else 0.01
        if fringe > most_fringe or not (are_whole or self.has_repeats or goes_on.any()):
            return False
        return bool(self.weights @ (self.successors < 0) <= 0.1 * (self.weights @ goes_on))


def _ranks(columns: Iterable[Array]) -> Array:
    """For each row, its place among the distinct rows, sorted by one column after another."""
    key = _sort_key(columns)
    if key.max() < 4 * len(key):
        return (np.bincount(key) > 0).cumsum()[key] - 1
    return pd.factorize(key, sort=True)[0]


def _sort_key(columns: Iterable[Array], key: Array | int = 0) -> Array:
    """Whole numbers that sort as the rows do, by `key` and then by the columns."""
    for column in columns:
        codes, values = pd.factorize(column, sort=True)
        if values.dtype.kind == "f":  # 0.1 + 0.2 is the state 0.3
            rounding = min(0.5, 1e-14 * np.median(np.abs(values)))
            if not (apart := np.diff(values) > rounding).all():
                codes = np.r_[0, apart.cumsum()][codes]
        if (int(np.max(key)) + 1) * len(values) >= 2**62:
            key = pd.factorize(np.asarray(key), sort=True)[0]
        key = key * len(values) + codes
        if codes.max() + 1 == len(codes):
            break  # no ties are left
    return np.asarray(key)


@jit
def _merge(order: Array, key: Array, weights: Array) -> tuple[Array, Array]:
    """The first row and the total weight of each distinct key, given the order that sorts them."""
    first, total, n = np.empty_like(order), np.zeros(len(order)), -1
    for position, row in enumerate(order):
        if position == 0 or key[row] != key[order[position - 1]]:
            n += 1
            first[n] = row
        first[n] = min(first[n], row)
        total[n] += weights[row]
    return first[: n + 1], total[: n + 1]
