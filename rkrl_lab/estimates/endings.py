"""Where episodes end in exact physics: by where a step arrives."""

import numpy as np
from scipy.spatial import cKDTree

from rkrl_lab._types import Array
from rkrl_lab.data.samples import Samples
from rkrl_lab.estimates.space import Space
from rkrl_lab.estimates.steps import Outcome, Steps

LIKE = 3  # logged arrivals among which one is drawn


class Endings:
    """A step ends its episode if a similar logged arrival did.

    Endings are often too rare for the nearest sample to tell. But they hang on few columns of
    the next state, and the others are dropped. A log need not say where a terminated step led,
    so those arrivals are simulated.
    """

    def __init__(self, samples: Samples, space: Space) -> None:
        data, rows, self.unit = samples.data, samples.rows, space.unit
        self.ended = data.terminated[rows]
        self.last_steps, going = (Steps(data[data.terminated == end], space) for end in (1, 0))
        after, actions = samples.next_states(rows), data.action_numbers[rows]
        ends = np.flatnonzero(self.ended)
        for part in np.array_split(ends, 1 + len(ends) // 1000):
            after[part] = going(after[part], actions[part], np.zeros(len(part)))[0]
        arrivals, probes = np.c_[after / self.unit, actions], ends[:: 1 + len(ends) // 500]

        def recognised(columns: Array) -> float:
            points = arrivals * columns
            found = cKDTree(points, balanced_tree=False).query(points[probes], LIKE + 1)[1]
            return float(self.ended.take(found, mode="clip")[found != probes[:, None]].mean())

        self.telling = np.ones(arrivals.shape[1])
        best = recognised(self.telling)
        for column in np.flatnonzero(arrivals.std(axis=0))[::-1][:20]:
            fewer = self.telling * (np.arange(len(self.telling)) != column)
            if (score := recognised(fewer)) > best:
                self.telling, best = fewer, score
        self.arrivals = cKDTree(arrivals * self.telling, balanced_tree=False)
        self.follow_a_rule = best > np.sqrt(self.ended.mean())  # far more often than by chance

    def apply(self, outcome: Outcome, states: Array, actions: Array, draws: Array) -> Outcome:
        """The outcome of steps that were taken as if none could end."""
        after, rewards, _, gap = outcome
        like = self.arrivals.query(np.c_[after / self.unit, actions] * self.telling, LIKE)[1]
        drawn = (draws * 1e6 % LIKE).astype(int)  # later digits are a fresh draw
        ended = self.ended.take(like[np.arange(len(like)), drawn], mode="clip")
        if ended.any():
            _, rewards[ended], _, to_end = self.last_steps(
                states[ended], actions[ended], draws[ended]
            )
            gap[ended] = np.minimum(gap[ended], to_end)
        return after, rewards, ended, gap
