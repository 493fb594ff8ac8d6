"""Paired episodes of two policies, and their return against β."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from rkrl_lab._types import Array
from rkrl_lab.agent.estimator import RobustKBRL
from rkrl_lab.rollouts.evaluation import Evaluation, evaluating
from rkrl_lab.rollouts.intervals import Verdict, paired_verdict
from rkrl_lab.rollouts.spaces import System
from rkrl_lab.views.slices import frozen

EPISODES = 20
SEED = 1
Scores = dict[float, tuple[float, float]]  # from x to a mean and its margin
CURVE_BETAS = (0.0, 2.0, 0.3, 1.0, 0.1, 0.6, 0.02, 1.5, 0.2, 0.05)  # its outline comes first


class Scoring:
    """One agent's episodes in one system, finished or not."""

    def __init__(self, agent: RobustKBRL, system: System, traces: int) -> None:
        self._arguments = agent, system, EPISODES, SEED, None, None, traces
        self._steps: Iterator[Evaluation] | None = None
        self.result = Evaluation(EPISODES, traces)
        self.done = False

    def step(self) -> None:
        if not self.done:
            # Taken out while it runs, so that after a failure the episodes start again.
            steps, self._steps = self._steps or evaluating(*self._arguments), None
            self.result = next(steps)
            self._steps, self.done = steps, bool(self.result.finished.all())


@dataclass(frozen=True, eq=False)
class Pairs:
    """The finished episodes at β = 0 and at β, from the same starts and with the same noise."""

    runs: Sequence[Evaluation]

    @property
    def verdict(self) -> Verdict:
        return paired_verdict(self.runs[1].returns, self.runs[0].returns)


@dataclass(frozen=True, eq=False)
class Curve:
    """Mean returns with their margins, at each x that is scored so far."""

    x: Array
    means: Array
    margins: Array


@dataclass(frozen=True, eq=False)
class Mismatches:
    """The return at β = 0 and at β, against one field of the task."""

    beta: float
    field: str
    trained: float
    limits: tuple[float, float]
    curves: Sequence[Curve]
    is_complete: bool


def curve(scores: Scores) -> Curve:
    rows = np.reshape([(x, *scores[x]) for x in sorted(scores)], (-1, 3))
    return Curve(*frozen(*rows.T))


def typical_episode(runs: Sequence[Evaluation]) -> int:
    """The one whose two returns, and their difference, lie nearest to the medians."""
    first, second = (run.returns for run in runs)
    gaps = [abs(values - np.median(values)) for values in (first, second, second - first)]
    return int(np.argmin(sum(gap / (gap.mean() or 1) for gap in gaps)))
