"""One job of a sweep: gather data, fit and score, each from a fresh copy of what was passed."""

import copy
import os
import traceback
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar

import cloudpickle
import numpy as np

from rkrl_lab._types import Policy
from rkrl_lab.agent.estimator import RobustKBRL
from rkrl_lab.data.transitions import Transitions
from rkrl_lab.estimates.simulator import LogSimulator
from rkrl_lab.rollouts.collection import collect
from rkrl_lab.rollouts.evaluation import evaluate
from rkrl_lab.rollouts.policies import Agent
from rkrl_lab.rollouts.snapshots import CopyError, Snapshot
from rkrl_lab.rollouts.spaces import System
from rkrl_lab.studies.grids import DATA_SETTINGS, Setting, as_cell
from rkrl_lab.tasks import Task

T = TypeVar("T")
Baseline = Callable[[Transitions], Agent | Policy]
Rows = dict[tuple[int, int, int], Setting]  # by the positions of their seed, entry and system
AGENT = "agent"


class Original(Generic[T]):
    """Something that the user passed. Each `fresh()` gives it as it was, if it can be copied."""

    def __init__(self, value: T) -> None:
        self._held: T | Snapshot[T] = value
        self.can_travel = True
        if not isinstance(value, Transitions | LogSimulator):
            try:
                snapshot = Snapshot(value)
                self._held = value if isinstance(value, Task) else snapshot  # a task is frozen
            except CopyError:
                self.can_travel = False

    def fresh(self) -> T:
        return self._held.copy() if isinstance(self._held, Snapshot) else self._held


Tests = dict[Hashable, Original[System]]


class Entry(NamedTuple):
    """One thing to fit and test."""

    position: int
    method: str  # AGENT, or a baseline's name
    setting: Setting


@dataclass
class Experiment:
    source: Original[System | Transitions]
    policy: Original[Agent | Policy | None]
    agent: Original[RobustKBRL]
    baselines: dict[str, Original[Baseline]]
    systems: Tests  # none if the source is a log to hold out from
    hold: int
    episodes: int
    process: int = field(default_factory=os.getpid)

    def can_travel(self) -> bool:
        trains = self.source.can_travel and self.policy.can_travel and self.agent.can_travel
        rivals = all(baseline.can_travel for baseline in self.baselines.values())
        return trains and rivals and all(system.can_travel for system in self.systems.values())

    def run(self, seeds: dict[int, int], entries: list[Entry]) -> tuple[Rows, BaseException | None]:
        """The rows that finish, and what stopped the rest. The seeds, by position, share data."""
        rows: Rows = {}
        try:
            for entry, fitted, systems in self._fits(next(iter(seeds.values())), entries):
                shown = {name: as_cell(value) for name, value in entry.setting.items()}
                for place, seed in seeds.items():
                    for number, (name, system) in enumerate(systems.items()):
                        result = evaluate(fitted, system.fresh(), self.episodes, seed + 1)
                        rows[place, entry.position, number] = shown | {
                            "method": entry.method,
                            "seed": seed,
                            "system": name,
                            "mean_return": result.mean,
                            "margin": result.margin,
                            "unknown": int(result.unknown.sum()),
                        }
        except (Exception, KeyboardInterrupt) as error:
            return rows, error if os.getpid() == self.process else _fit_to_travel(error)
        return rows, None

    def _fits(
        self, seed: int, entries: list[Entry]
    ) -> Iterator[tuple[Entry, Agent | Policy, Tests]]:
        gathered = None
        for entry in entries:
            wanted = entry.setting.get("n_samples"), entry.setting.get("hold", self.hold)
            if wanted != gathered:
                (data, tests), gathered, earlier = self._data(seed, *wanted), wanted, None
            changes = {k: v for k, v in entry.setting.items() if k not in DATA_SETTINGS}
            if entry.method != AGENT:
                yield entry, self.baselines[entry.method].fresh()(data), tests
            elif earlier:
                yield entry, (earlier := earlier.refit(**changes)), tests
            else:
                agent = configured(self.agent.fresh(), changes)
                fitted = agent.fit(data) or agent
                # Only the stock agent is sure to give the same from `refit` as from `fit`.
                is_stock = type(agent) is RobustKBRL and not any(
                    map(callable, vars(agent).values())
                )
                earlier = agent if is_stock else None
                yield entry, fitted, tests

    def _data(self, seed: int, n_samples: int | None, hold: int) -> tuple[Transitions, Tests]:
        source, tests = self.source.fresh(), self.systems
        if isinstance(source, LogSimulator) and not tests:
            spare = 1 - (n_samples or 0) / len(source.data)
            fitting, testing = source.split(seed, 1 + int(1.1 / spare))  # episodes are uneven
            source, tests = fitting.data, {"simulated": Original(testing)}
        if not isinstance(source, Transitions):
            return collect(source, n_samples, self.policy.fresh(), seed, hold=hold), tests
        if n_samples is not None:
            rows = np.random.default_rng(seed).permutation(len(source))[:n_samples]
            source = source[np.sort(rows)]
        return source, tests


def parameters_of(agent: RobustKBRL) -> Setting:
    try:
        return agent.get_params()
    except AttributeError:  # a constructor that keeps its arguments under other names
        return {}


def configured(agent: RobustKBRL, changes: Setting) -> RobustKBRL:
    """A copy with these changes, and with whatever a subclass's constructor derives from them."""
    agent, parameters = copy.copy(agent), parameters_of(agent)
    agent.__dict__.update(changes)
    if arguments := {name: value for name, value in changes.items() if name in parameters}:
        before, after = (vars(type(agent)(**parameters | more)) for more in ({}, arguments))
        for name, value in after.items():
            if name in arguments or _differ(value, before.get(name)):
                setattr(agent, name, value)
    return agent


def _differ(first: object, second: object) -> bool:
    try:
        return cloudpickle.dumps(first) != cloudpickle.dumps(second)
    except TypeError:  # such as a lock
        return False


def _fit_to_travel(error: BaseException) -> BaseException:
    """An error that a worker can send back, with its traceback as a note."""
    story = "".join(traceback.format_exception(error))
    try:
        error = Snapshot(error).copy()
    except CopyError:
        error = RuntimeError(f"{type(error).__name__}: {error}")
    error.add_note(f"In the worker:\n{story}")
    return error
