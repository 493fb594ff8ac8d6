"""Playing candidates on the same episodes, within a budget of environment steps."""

import copy
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from rkrl_lab._types import Array, Policy
from rkrl_lab.estimates.score import fit_like
from rkrl_lab.estimates.shortcut import remembering
from rkrl_lab.estimates.simulator import LogSimulator
from rkrl_lab.rollouts.evaluation import Evaluation, evaluating
from rkrl_lab.rollouts.intervals import margin
from rkrl_lab.rollouts.spaces import System, own_time_limit, time_limit
from rkrl_lab.search.candidates import Candidate
from rkrl_lab.tasks import Task

Result = TypeVar("Result")
Turns = Generator[None, None, Result]  # work that pauses often, and then returns its result


@dataclass
class Budget:
    """Steps in Gymnasium environments. A task is a simulator, and its steps are free."""

    total: int
    spent: int = 0


@dataclass
class Judge:
    """A candidate is worth its worst system's returns.

    With `held_out`, the systems are the two halves of a log. Each tests the candidate as fitted
    to the other, and both count.
    """

    systems: Sequence[System]
    max_steps: int | None
    budget: Budget
    held_out: bool = False

    @property
    def cost(self) -> int:
        """The most environment steps that one episode on each system can take."""
        return sum(horizon(s, self.max_steps) for s in self.systems if not isinstance(s, Task))

    def policies(self, candidate: Candidate) -> list[Policy]:
        """One for each system."""
        if not self.held_out:
            return [remembering(candidate.fit())] * len(self.systems)
        agent = copy.copy(candidate.base).set_params(**candidate.settings)
        halves = [half for half in self.systems[::-1] if isinstance(half, LogSimulator)]
        return [remembering(fit_like(agent, half.data)) for half in halves]

    def play(
        self, entrants: Sequence[Sequence[Policy]], episodes: int, seed: int, steps: int = 0
    ) -> Turns[list[list[Evaluation]]]:
        """Each entrant's result on each system, from as many `episodes` as `steps` pay for."""
        batches: list[list[list[Evaluation]]] = [[[] for _ in self.systems] for _ in entrants]
        stop, cost = self.budget.spent + steps, self.cost * len(entrants)
        # Episodes that end early leave steps over, which pay for more.
        while count := min(episodes, (stop - self.budget.spent) // cost) if cost else episodes:
            for policies, by_system in zip(entrants, batches, strict=True):
                for policy, system, runs in zip(policies, self.systems, by_system, strict=True):
                    for run in evaluating(policy, system, count, seed, self.max_steps):  # noqa: B007
                        yield
                    self.budget.spent += 0 if isinstance(system, Task) else int(run.steps.sum())
                    runs.append(run)
            episodes, seed = episodes - count, seed + 1
        return [[Evaluation.pooled(runs) for runs in by_system] for by_system in batches]

    def worth(self, results: Sequence[Evaluation]) -> Array:
        """The returns that count. A run that left the data counts for the least that it may be."""
        returns = [
            run.returns
            - run.unknown * (system.stake(run) if isinstance(system, LogSimulator) else 0)
            for system, run in zip(self.systems, results, strict=True)
        ]
        return np.concatenate(returns) if self.held_out else min(returns, key=np.mean)


def clearly_better(returns: Array, others: Array) -> bool:
    """Beyond the luck of the episodes, and in each half of them, which for a log is its own."""
    gains = returns - others
    return gains.mean() > margin(gains) and all(half.sum() > 0 for half in np.array_split(gains, 2))


def horizon(system: System, max_steps: int | None) -> int:
    """An episode's most steps. `max_steps` replaces a task's limit, and only shortens others."""
    if max_steps is None:
        return time_limit(system)
    own = None if isinstance(system, Task) else own_time_limit(system)
    return min(max_steps, own or max_steps)
