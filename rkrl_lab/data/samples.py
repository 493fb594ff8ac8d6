"""A log in one canonical order, with equal rows merged, and whether it is a table."""

from functools import cached_property

import numpy as np
import pandas as pd

from rkrl_lab._types import Array
from rkrl_lab.data.sorting import merge_equal, ranks, sort_key
from rkrl_lab.data.transitions import Transitions


class Samples:
    """The distinct rows of a log, sorted so that the log's own order does not matter.

    A *site* is a distinct pair of a state and an action. Its samples, the outcomes seen there,
    are those from `starts[site]` up to `starts[site + 1]`. Rows of weight 0 are left out.
    """

    def __init__(self, data: Transitions) -> None:
        self.data, self.n_actions = data, len(data.action_labels)
        live = slice(None) if data.weights.all() else np.flatnonzero(data.weights)
        state = ranks(data.states[live].T[::-1])
        self.visits = np.bincount(state)  # rows at each distinct state
        key = site = state * self.n_actions
        site += data.action_numbers[live]
        self.has_repeats = len(self.visits) < len(site) and (
            self.visits.max() > self.n_actions or len(pd.unique(site)) < len(site)
        )
        if self.has_repeats:
            ended = [data.terminated[live]] if data.terminated.any() else []
            key = sort_key([*self.next_states(live).T[::-1], *ended], site)
        first, weights = merge_equal(key, data.rewards[live], data.weights[live])
        self.rows = first if isinstance(live, slice) else live[first]  # of the data
        self.weights, site = weights / weights.max(), site[first]
        self.starts = np.flatnonzero(np.r_[True, site[1:] != site[:-1], True])
        self.site_states, self.site_actions = np.divmod(site[self.starts[:-1]], self.n_actions)
        self.site_weights = np.add.reduceat(self.weights, self.starts[:-1])
        self.shares = self.weights / self.site_weights.repeat(np.diff(self.starts))  # of its site
        self.is_even = np.ptp(self.site_weights) == 0
        self._state_rows = self.rows[self.starts[:-1][np.diff(self.site_states, prepend=-1) > 0]]

    def __len__(self) -> int:
        return len(self.rows)

    def states(self) -> Array:
        """The distinct states."""
        return self.data.states.take(self._state_rows, axis=0)

    def next_states(self, rows: Array | slice) -> Array:
        """Where these rows led. A terminated row led nowhere, so its own state stands in."""
        after, ended = self.data.next_states[rows], self.data.terminated[rows]
        return np.where(ended[:, None], self.data.states[rows], after) if ended.any() else after

    def outcomes(self, sites: Array) -> tuple[Array, Array]:
        """The samples of these sites, end to end, and how many each site has."""
        first = self.starts[sites]
        sizes = self.starts[sites + 1] - first
        return (first + sizes - sizes.cumsum()).repeat(sizes) + np.arange(sizes.sum()), sizes

    @cached_property
    def successors(self) -> Array:
        """For each sample, the distinct state that it led to, or -1 if no row starts there."""
        states = self.states()
        rank = ranks(np.concatenate([states, self.next_states(self.rows)]).T)
        number = np.full(rank.max() + 1, -1)
        number[rank[: len(states)]] = np.arange(len(states))
        return number[rank[len(states) :]]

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
        return bool(self.weights[self.successors < 0].sum() <= 0.1 * self.weights[goes_on].sum())
