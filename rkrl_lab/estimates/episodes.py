"""What a log shows of its episodes: where they start, how long they last, and what they earned."""

import numpy as np

from rkrl_lab._types import Array
from rkrl_lab.data.transitions import Transitions

DEFAULT_STEPS = 500  # the horizon of a log that shows no time limit
MOST_STEPS = 2000  # a longer record is taken for a process that never restarts


class Episodes:
    """The log's episodes. If its rows form none, `known` is False and each row stands alone."""

    def __init__(self, data: Transitions) -> None:
        rows = np.flatnonzero(data.weights)
        ids = rows if data.episodes is None else data.episodes[rows]
        rows, ids = rows[np.argsort(ids, kind="stable")], np.sort(ids)
        follows = ids[1:] == ids[:-1]
        joins = follows & (data.next_states[rows[:-1]] == data.states[rows[1:]]).all(axis=1)
        are_shuffled = joins.sum() < follows.sum() / 2
        if data.episodes is None or are_shuffled:
            self.known, follows = bool(data.terminated[rows].all()), np.zeros_like(follows)
        else:
            self.known = True
        self.data, self.rows = data, rows  # episode after episode
        self.number = np.r_[0, np.cumsum(~follows)]  # of each of those rows' episode
        self.lengths = np.bincount(self.number)
        self.first, self.ended = (
            rows[np.r_[True, ~follows]],
            data.terminated[rows[np.r_[~follows, True]]],
        )
        self.step = np.arange(len(rows)) - (self.lengths.cumsum() - self.lengths)[self.number]
        self.has_gap = np.bincount(self.number, np.r_[False, follows & ~joins]) > 0

    def horizon(self) -> int:
        """The length of the longest episode, if a time limit cut it off."""
        longest = int(self.lengths.max())
        if self.data.terminated.all():
            return 1
        is_cut = self.known and not self.ended[self.lengths == longest].all()
        return min(longest if is_cut else max(longest, DEFAULT_STEPS), MOST_STEPS)

    def returns(self, horizon: int) -> Array:
        """What each episode earned within the horizon, of those that were logged whole."""
        earned = np.bincount(self.number, self.data.rewards[self.rows] * (self.step < horizon))
        return earned[self.known & ~self.has_gap & (self.ended | (self.lengths >= horizon))]
