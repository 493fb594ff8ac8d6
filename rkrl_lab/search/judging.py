"""Playing candidates on one system or on several, within a budget of environment steps."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from rkrl_lab._types import Array
from rkrl_lab.agent.estimator import RobustKBRL
from rkrl_lab.rollouts.evaluation import Evaluation, evaluating
from rkrl_lab.rollouts.spaces import System, own_time_limit, time_limit
from rkrl_lab.tasks import Task

Result = TypeVar("Result")
Turns = Generator[None, None, Result]  # work that pauses often, and then returns its result


@dataclass
class Budget:
    """Steps in Gymnasium environments. A task is a simulator, and its steps are free."""

    total: int
    spent: int = 0

    @property
    def left(self) -> int:
        return self.total - self.spent


@dataclass
class Judge:
    systems: Sequence[System]
    max_steps: int | None
    budget: Budget

    @property
    def cost(self) -> int:
        """The most environment steps that one episode on each system can take."""
        envs = [system for system in self.systems if not isinstance(system, Task)]
        return sum(horizon(env, self.max_steps) for env in envs)

    def affords(self, episodes: int, steps: int) -> int:
        """As many of these episodes as surely fit in so many steps."""
        return max(0, min(episodes, steps // self.cost)) if self.cost else episodes

    def play(self, agent: RobustKBRL, episodes: int, seed: int) -> Turns[list[Evaluation]]:
        results = []
        for system in self.systems:
            for result in evaluating(agent, system, episodes, seed, self.max_steps):  # noqa: B007
                yield
            if not isinstance(system, Task):
                self.budget.spent += int(result.steps.sum())
            results.append(result)
        return results

    def race(
        self, agents: Sequence[RobustKBRL], heats: Sequence[int], steps: int, seed: int
    ) -> Turns[tuple[int, list[Array]]]:
        """Play heats of so many episodes, and drop the worse half of the agents after each.

        All in a heat meet the same starts and noise. The result is the winner's number, and
        each agent's returns as [system, episode]. Ties go to the first.
        """
        returns = [np.empty((len(self.systems), 0)) for _ in agents]
        field, stop = list(range(len(agents))), self.budget.spent + steps
        for heat, wanted in enumerate(heats):
            tied = heat > 1 and all(np.array_equal(returns[k], returns[field[0]]) for k in field)
            if len(field) == 1 or tied:
                break
            until = self.budget.spent + (stop - self.budget.spent) // (len(heats) - heat)
            # Episodes that end early leave steps over, which pay for more.
            while count := self.affords(wanted, (until - self.budget.spent) // len(field)):
                for k in field:
                    results = yield from self.play(agents[k], count, seed)
                    returns[k] = np.c_[returns[k], [result.returns for result in results]]
                wanted, seed = wanted - count, seed + 1
            if returns[field[0]].size:
                field.sort(key=lambda k: -returns[k].mean(axis=1).min())
                field = field[: (len(field) + 1) // 2]
        return field[0], returns


def worst(results: Sequence[Evaluation]) -> Evaluation:
    return min(results, key=lambda result: result.mean)


def horizon(system: System, max_steps: int | None) -> int:
    """An episode's most steps. `max_steps` replaces a task's limit, and only shortens others."""
    if max_steps is None:
        return time_limit(system)
    own = None if isinstance(system, Task) else own_time_limit(system)
    return min(max_steps, own or max_steps)
