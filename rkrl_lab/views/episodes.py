"""Paired episodes of two policies, and their return against β."""

import copy
from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from rkrl_lab._types import Array
from rkrl_lab.agent.estimator import RobustKBRL
from rkrl_lab.rollouts.collection import collect
from rkrl_lab.rollouts.evaluation import Evaluation, evaluate, evaluating
from rkrl_lab.rollouts.intervals import Verdict, paired_verdict
from rkrl_lab.rollouts.spaces import System
from rkrl_lab.views.caches import Job

EPISODES = 20
SEED = 1
EPISODES_A_SEED = 30  # over data seeds, as in docs/results.md
CURVE_BETAS = (0.0, 2.0, 0.3, 1.0, 0.1, 0.6, 0.02, 1.5, 0.2, 0.05)  # its outline comes first


def scoring(agent: RobustKBRL, system: System, traces: int) -> Job[Evaluation]:
    start = partial(evaluating, agent, system, EPISODES, SEED, traces=traces)
    return Job(start, Evaluation(EPISODES, traces))


class Pairs(NamedTuple):
    """The episodes at β = 0 and at β, from the same starts and with the same noise."""

    runs: Sequence[Evaluation]

    @property
    def verdict(self) -> Verdict:
        return paired_verdict(self.runs[1].returns, self.runs[0].returns)

    def alike(self) -> list[int]:
        """The episodes that bear out the verdict and end alike, by success if they can."""
        first, second = self.runs
        sign = {"better": 1, "tie": 0, "worse": -1}[self.verdict.verdict]
        successes = np.array([[bool(end.success) for end in run.endings] for run in self.runs], int)
        gains = successes[1] - successes[0], second.returns - first.returns
        among = next((g * sign > 0 for g in gains if any(g * sign > 0)), np.ones(EPISODES, bool))
        endings = {k: (first.endings[k], second.endings[k]) for k in np.flatnonzero(among).tolist()}
        commonest = Counter(endings.values()).most_common(1)[0][0]
        return [k for k in endings if endings[k] == commonest]

    def typical(self) -> int:
        """Of those, the one whose two returns, and their difference, lie nearest to the medians."""
        among = self.alike()
        first, second = (run.returns[among] for run in self.runs)
        gaps = [abs(values - np.median(values)) for values in (first, second, second - first)]
        return among[np.argmin(sum(gap / (gap.mean() or 1) for gap in gaps))]


class Curve(NamedTuple):
    """Mean returns with their margins, at each x that is scored so far."""

    x: Array
    means: Array
    margins: Array
    is_complete: bool


class Mismatches(NamedTuple):
    """The return at β = 0 and at β, against one field of the task."""

    beta: float
    field: str
    trained: float
    values: Sequence[float]
    curves: Sequence[Curve]
    is_complete: bool


def seed_returns(agent: RobustKBRL, task: System, system: System, seed: int) -> list[float]:
    """The mean returns at β = 0 and at β on another draw of the data, as `sweep` finds them."""
    robust = copy.copy(agent).fit(collect(task, len(agent.data_), seed=seed))
    agents = robust.refit(beta=0), robust
    return [evaluate(each, system, EPISODES_A_SEED, seed + 1).mean for each in agents]
