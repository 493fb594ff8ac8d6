"""One job of a sweep: gather data, fit and score, each from a fresh copy of what was passed."""

import copy
import traceback
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple, TypeVar

import cloudpickle
import numpy as np

from rkrl_lab._types import Policy
from rkrl_lab.agent.estimator import RobustKBRL
from rkrl_lab.agent.settings import SETTINGS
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
Seeds = dict[int, int]  # by their positions
Finished = tuple[Rows, BaseException | None]
Tests = Mapping[Hashable, System]
AGENT = "agent"
LOGS = (Transitions, LogSimulator)  # large, and never changed, so copies share them


class Entry(NamedTuple):
    """One thing to fit and test."""

    position: int
    method: str  # AGENT, or a baseline's name
    setting: Setting


class Experiment(NamedTuple):
    """What the user passed. Only `fresh` copies are used, so it stays as it was."""

    source: System | Transitions
    policy: Agent | Policy | None
    agent: RobustKBRL
    baselines: Mapping[str, Baseline]
    systems: Tests  # none if the source is a log to hold out from
    hold: int
    episodes: int

    def run(self, seeds: Seeds, entries: list[Entry]) -> Finished:
        """The rows that finish, and what stopped the rest. The seeds share their data."""
        rows: Rows = {}
        try:
            for entry, fitted, systems in self._fits(next(iter(seeds.values())), entries):
                shown = {name: as_cell(value) for name, value in entry.setting.items()}
                for place, seed in seeds.items():
                    for number, (name, system) in enumerate(systems.items()):
                        result = evaluate(fitted, fresh(system), self.episodes, seed + 1)
                        rows[place, entry.position, number] = shown | {
                            "method": entry.method,
                            "seed": seed,
                            "system": name,
                            "mean_return": result.mean,
                            "margin": result.margin,
                            "unknown": int(result.unknown.sum()),
                        }
        except (Exception, KeyboardInterrupt) as error:
            return rows, error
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
                yield entry, fresh(self.baselines[entry.method])(data), tests
                continue
            agent = _configured(fresh(self.agent), changes)
            if earlier:  # every setting is named, or `refit` would hold what it chose before
                fitted = earlier.refit(**{name: getattr(agent, name) for name in SETTINGS})
            else:
                fitted = agent.fit(data) or agent
            # Only the stock agent is sure to give the same from `refit` as from `fit`.
            if type(agent) is RobustKBRL and not any(map(callable, vars(agent).values())):
                earlier = fitted
            yield entry, fitted, tests

    def _data(self, seed: int, n_samples: int | None, hold: int) -> tuple[Transitions, Tests]:
        source, tests = fresh(self.source), self.systems
        if isinstance(source, LogSimulator) and not tests:
            spare = 1 - (n_samples or 0) / len(source.data)
            fitting, testing = source.split(seed, 1 + int(1.1 / spare))  # episodes are uneven
            source, tests = fitting.data, {"simulated": testing}
        if not isinstance(source, Transitions):
            return collect(source, n_samples, fresh(self.policy), seed, hold=hold), tests
        if n_samples is not None:
            rows = np.random.default_rng(seed).permutation(len(source))[:n_samples]
            source = source[np.sort(rows)]
        return source, tests


def fresh(value: T) -> T:
    """A copy, if it can be copied. A task is frozen, and needs none."""
    with suppress(CopyError):
        return value if isinstance(value, Task) else Snapshot(value, LOGS).copy()
    return value


def run_in_worker(packed: Snapshot[Experiment], seeds: Seeds, entries: list[Entry]) -> Finished:
    """`Experiment.run`, with an error that can be sent back and has its traceback as a note."""
    rows, error = packed.copy().run(seeds, entries)
    if error is not None:
        story = "".join(traceback.format_exception(error))
        try:
            error = Snapshot(error).copy()
        except CopyError:
            error = RuntimeError(f"{type(error).__name__}: {error}")
        error.add_note(f"In the worker:\n{story}")
    return rows, error


def parameters_of(agent: RobustKBRL) -> Setting:
    try:
        return agent.get_params()
    except AttributeError:  # a constructor that keeps its arguments under other names
        return {}


def _configured(agent: RobustKBRL, changes: Setting) -> RobustKBRL:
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
