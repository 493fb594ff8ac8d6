"""A log in one canonical order, with equal rows merged."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
import pandas as pd

from rkrl_lab._checks import MAX_TABLE_ENTRIES, check_limit
from rkrl_lab._types import Array
from rkrl_lab.data.transitions import Transitions


class Samples:
    """The distinct rows of a log, sorted so that the log's own order does not matter.

    A *site* is a distinct pair of a state and an action. Its samples, the outcomes seen there,
    are those from `starts[site]` up to `starts[site + 1]`. Rows of weight 0 are left out.
    """

    def __init__(self, data: Transitions) -> None:
        self.data, self.n_actions = data, len(data.action_labels)
        live = np.flatnonzero(data.weights)
        state = ranks(data.states[live].T[::-1])
        key = site = state * self.n_actions + data.action_numbers[live]
        self.has_repeats = len(pd.unique(site)) < len(site)
        if self.has_repeats:
            ends = data.terminated[live], data.rewards[live]
            key = ranks([site, *self.next_states(live).T[::-1], *ends])
        _, first, sample = np.unique(key, return_index=True, return_inverse=True)
        self.rows, site, weights = live[first], site[first], data.weights[live]
        self.rewards, self.continues = data.rewards[self.rows], ~data.terminated[self.rows]
        self.weights = np.bincount(sample, weights / weights.max())
        self.is_counted = not (weights % 1).any()  # or else the weights are probabilities
        self.counts = np.bincount(sample, weights if self.is_counted else None)

        self.starts = np.flatnonzero(np.r_[True, site[1:] != site[:-1], True])
        self.site_states, self.site_actions = np.divmod(site[self.starts[:-1]], self.n_actions)
        self.site_weights, self.site_counts = map(self.by_site, (self.weights, self.counts))
        self.shares = self.weights / self.site_weights.repeat(np.diff(self.starts))  # of its site
        self.is_even = np.ptp(self.site_weights) == 0
        self.n_states = int(state.max()) + 1
        self.is_complete = not self.has_repeats and len(self) == self.n_states * self.n_actions

    def __len__(self) -> int:
        return len(self.rows)

    def by_site(self, values: Array) -> Array:
        """From a number for each sample to their sum at each site."""
        return np.add.reduceat(values, self.starts[:-1]) if self.has_repeats else values

    @cached_property
    def sites(self) -> Array:
        """The site of each sample."""
        return np.arange(len(self.site_states)).repeat(np.diff(self.starts))

    def states(self) -> Array:
        """The distinct states."""
        first_sites = np.diff(self.site_states, prepend=-1) > 0
        return self.data.states[self.rows[self.starts[:-1][first_sites]]]

    def next_states(self, rows: Array | slice) -> Array:
        """Where these rows led. A terminated row led nowhere, so its own state stands in."""
        after, ended = self.data.next_states[rows], self.data.terminated[rows]
        return np.where(ended[:, None], self.data.states[rows], after) if ended.any() else after

    def outcomes(self, sites: Array) -> tuple[Array, Array]:
        """The samples of these sites, end to end, and how many each site has."""
        first = self.starts[sites]
        sizes = self.starts[sites + 1] - first
        check_limit("outcomes near these states", sizes.sum(), MAX_TABLE_ENTRIES)
        return (first + sizes - sizes.cumsum()).repeat(sizes) + np.arange(sizes.sum()), sizes

    @cached_property
    def successors(self) -> Array:
        """The distinct state that each sample led to, numbered below 0 if no row starts there."""
        rank = ranks(np.concatenate([self.states(), self.next_states(self.rows)]).T)
        number = -1 - np.arange(rank.max() + 1)
        number[rank[: self.n_states]] = np.arange(self.n_states)
        return number[rank[self.n_states :]]


def ranks(columns: Iterable[Array]) -> Array:
    """For each row, its place among the distinct rows, sorted by one column after another."""
    rank = np.zeros(1, int)
    for column in columns:
        places, values = pd.factorize(column, sort=True)
        # 0.1 + 0.2 counts as 0.3.
        apart = np.diff(values.astype(float)) > min(0.5, 1e-14 * np.median(np.abs(values * 1.0)))
        places = np.r_[0, apart.cumsum()][places]
        rank = pd.factorize(rank * len(values) + places, sort=True)[0] if rank.any() else places
        if rank.max() == len(rank) - 1:
            break  # no ties are left
    return rank
