"""Paired episodes of two policies, and their return against β."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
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
EPISODES_A_SEED = 30  # over data seeds, as in docs/results.md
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
    """The episodes at β = 0 and at β, from the same starts and with the same noise."""

    runs: Sequence[Evaluation]

    @property
    def verdict(self) -> Verdict:
        return paired_verdict(self.runs[1].returns, self.runs[0].returns)

    def decisive(self) -> list[int]:
        """The episodes in which the verdict's winner succeeds, and its loser does not."""
        wanted = {"better": [False, True], "worse": [True, False]}.get(self.verdict.verdict)
        return [k for k in range(EPISODES) if [r.endings[k].success for r in self.runs] == wanted]

    def typical(self) -> int:
        """Among the decisive episodes, or else all: the commonest ending, at the median returns."""
        among = self.decisive() or range(EPISODES)
        endings = {k: tuple(run.endings[k] for run in self.runs) for k in among}
        commonest = Counter(endings.values()).most_common(1)[0][0]
        among = [k for k in among if endings[k] == commonest]
        first, second = (run.returns[among] for run in self.runs)
        gaps = [abs(values - np.median(values)) for values in (first, second, second - first)]
        return among[np.argmin(sum(gap / (gap.mean() or 1) for gap in gaps))]


@dataclass(frozen=True, eq=False)
class Curve:
    """Mean returns with their margins, at each x that is scored so far."""

    x: Array
    means: Array
    margins: Array
    is_complete: bool


@dataclass(frozen=True, eq=False)
class Mismatches:
    """The return at β = 0 and at β, against one field of the task."""

    beta: float
    field: str
    trained: float
    limits: tuple[float, float]
    curves: Sequence[Curve]

    @property
    def is_complete(self) -> bool:
        return all(each.is_complete for each in self.curves)


def curve(scores: Scores, wanted: Collection[float]) -> Curve:
    rows = np.reshape([(x, *scores[x]) for x in sorted(wanted) if x in scores], (-1, 3))
    x, means, margins = frozen(*rows.T)
    return Curve(x, means, margins, len(x) == len(wanted))


def seed_returns(agent: RobustKBRL, task: System, system: System, seed: int) -> tuple[float, ...]:
    """The mean returns in `system` at β = 0 and at β, on another draw of the data from `task`."""
    from rkrl_lab.studies.sweeps import sweep

    grid = {"beta": [0, agent.beta], "n_samples": [len(agent.data_)]}
    options = {"agent": agent, "episodes": EPISODES_A_SEED, "n_jobs": 1, "progress": False}
    return tuple(sweep(task, grid, [seed], {"test": system}, **options).mean_return)  # type: ignore[arg-type]
