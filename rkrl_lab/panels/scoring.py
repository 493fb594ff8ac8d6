"""Scoring policies in short turns, so that it never holds up a drag."""

import math
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from rkrl_lab.agent.estimator import RobustKBRL
from rkrl_lab.experiments.evaluation import Evaluation, evaluating
from rkrl_lab.plots.overview import EPISODES, time_limit
from rkrl_lab.tasks import Task


class Scoring:
    """One agent's episodes in one system, finished or not."""

    def __init__(self, agent: RobustKBRL, system: Any) -> None:
        self.agent, self.system, self.done = agent, system, False
        self.result: Evaluation
        self._parts: Any = None

    def is_for(self, agent: RobustKBRL, system: Any) -> bool:
        return agent.weights_ is self.agent.weights_ and system == self.system

    def work_until(self, deadline: float) -> None:
        if self.done:
            return
        # Taken out while it runs, so that after a failure the episodes start again.
        parts, self._parts = self._parts, None
        parts = parts or evaluating(self.agent, self.system, EPISODES, 1, time_limit(self.system))
        for self.result in parts:
            if time.monotonic() > deadline:
                self._parts = parts
                return
        self.done = True


def work_on(scorings: Sequence[Scoring], seconds: float = math.inf) -> bool:
    """Score for about this long, and say whether all is done."""
    deadline = time.monotonic() + seconds
    if isinstance(scorings[0].system, Task):
        with ThreadPoolExecutor() as pool:  # the search for neighbours releases the GIL
            list(pool.map(lambda scoring: scoring.work_until(deadline), scorings))
    else:  # an environment holds one episode at a time
        for scoring in scorings:
            scoring.work_until(deadline)
    return all(scoring.done for scoring in scorings)
