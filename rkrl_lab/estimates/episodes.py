"""What a log shows of its episodes, read from its states and never from the order of its rows."""

import numpy as np

from rkrl_lab._types import Array
from rkrl_lab.data.samples import Samples

LONGEST = 10_000  # steps for which an episode is followed


class Episodes:
    """The log as a graph, in which each sample leads from one distinct state to another."""

    def __init__(self, samples: Samples) -> None:
        self.samples, self.n_states = samples, len(samples.visits)
        self.origin = samples.site_states.repeat(np.diff(samples.starts))
        self.goes_on = ~samples.data.terminated[samples.rows]
        self.target = samples.successors  # -1 where no sample follows
        self.linked = self.goes_on & (self.target >= 0)

    def start_weights(self) -> Array:
        """For each state, how much more often it is left than entered.

        All are 0 if the rows are not episodes: if few of them lead to another, or if actions
        have equal weights everywhere, as in a table of probabilities.
        """
        samples, n = self.samples, self.n_states
        weights_are_counts = samples.look_like_a_table or np.ptp(samples.data.weights) == 0
        flow = samples.weights if weights_are_counts else np.ones(len(samples))
        left = np.bincount(self.origin, flow, n)
        excess = left - np.bincount(self.target[self.linked], flow[self.linked], n)
        is_loose = flow @ self.linked < flow @ self.goes_on / 2
        totals = samples.site_weights
        is_designed = len(totals) > 1.5 * n and np.ptp(totals) < 0.01 * totals.max()
        if is_loose or (is_designed and self.linked.any()):
            return np.zeros(n)
        share = np.where(excess > 1e-9 * left, excess / left, 0)
        return share * np.bincount(self.origin, samples.weights, n)

    def cut_lengths(self, starts: Array) -> Array:
        """The lengths of the episodes from these states that stop without having ended.

        An episode is given up where several samples leave one state, since any may be its own.
        """
        only = np.full(self.n_states, -1)
        only[self.origin] = np.arange(len(self.origin))
        only[np.bincount(self.origin) > 1] = -1
        at, lengths = np.flatnonzero(np.isin(self.origin, starts)), []
        for length in range(1, LONGEST + 1):
            lengths += [length] * int((self.goes_on[at] & ~self.linked[at]).sum())
            at = only[self.target[at[self.linked[at]]]]
            if not len(at := at[at >= 0]):
                break
        return np.array(lengths, dtype=int)
