"""Steps of exact physics, where an episode ends by where it arrives."""

import numpy as np
from scipy.spatial import cKDTree

from rkrl_lab._types import Array
from rkrl_lab.data.samples import Samples
from rkrl_lab.estimates.space import Space
from rkrl_lab.estimates.steps import MOST_DRAWN, Outcome, Steps

LIKE = 3  # logged arrivals among which one is drawn


def learn_steps(samples: Samples, space: Space) -> "Steps | StepsToAnEnding":
    steps = Steps(samples, space)
    is_exact = not space.is_table and steps.drawn < MOST_DRAWN / 2
    return StepsToAnEnding(steps) if is_exact and 0 < steps.ended.mean() < 1 else steps


class StepsToAnEnding:
    """Move as the rows that go on do, and end if a similar logged arrival did.

    Endings are often too rare for the nearest sample to tell. But they hang on few columns of
    the next state, and the others are dropped. A log need not say where a terminated step led,
    so those arrivals are simulated.
    """

    def __init__(self, steps: Steps) -> None:
        samples, self.space, self.ended = steps.samples, steps.space, steps.ended
        data, rows = samples.data, samples.rows
        self.going = Steps(Samples(data[~data.terminated]), self.space)
        self.ending = Steps(Samples(data[data.terminated]), self.space)
        after, actions = samples.next_states(rows), self.space.actions(data)[rows]
        ends = np.flatnonzero(self.ended)
        for part in np.array_split(ends, 1 + len(ends) // 1000):
            after[part] = self.going(after[part], actions[part], np.zeros(len(part)))[0]
        arrivals, probes = np.c_[after / self.space.unit, actions], ends[:: 1 + len(ends) // 500]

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

    def __call__(self, states: Array, actions: Array, draws: Array) -> Outcome:
        after, rewards, _, gap = self.going(states, actions, draws)
        like = self.arrivals.query(np.c_[after / self.space.unit, actions] * self.telling, LIKE)[1]
        drawn = (draws * 1e6 % LIKE).astype(int)  # later digits are a fresh draw
        ended = self.ended.take(like[np.arange(len(like)), drawn], mode="clip")
        if ended.any():
            _, rewards[ended], _, to_an_end = self.ending(
                states[ended], actions[ended], draws[ended]
            )
            gap[ended] = np.minimum(gap[ended], to_an_end)
        return after, rewards, ended, gap
