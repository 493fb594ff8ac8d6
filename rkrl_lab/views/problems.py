"""What the lab works on: a task, an environment, a log or a fit, behind one interface."""

import dataclasses
from contextlib import suppress
from functools import cached_property
from typing import Any

import gymnasium
import numpy as np

from rkrl_lab.agent.estimator import RobustKBRL
from rkrl_lab.data.transitions import Transitions
from rkrl_lab.estimates.simulator import LogSimulator
from rkrl_lab.rollouts.collection import ENV_SAMPLES
from rkrl_lab.rollouts.frames import can_render
from rkrl_lab.rollouts.snapshots import CopyError, Snapshot
from rkrl_lab.rollouts.spaces import System, action_range, state_width
from rkrl_lab.tasks import Task
from rkrl_lab.tasks.defaults import default_agent
from rkrl_lab.views.caches import Memo
from rkrl_lab.views.grids import Shape, stated_shape
from rkrl_lab.views.presets import NAMED_TASKS

Source = str | System | Transitions | RobustKBRL


class Problem:
    """Where the data come from, how they are fitted at first, and where the policies run.

    `log` is the data, if they are given and not collected from `system`. `agent` gives the
    settings, and is fitted if `is_fitted`.
    """

    def __init__(
        self, source: Source, env: System | None = None, grid: Shape | None = None
    ) -> None:
        if isinstance(source, str):
            if source not in NAMED_TASKS:
                raise ValueError(f"The task must be one of {list(NAMED_TASKS)}, not {source!r}.")
            source = NAMED_TASKS[source]
        self.is_fitted = isinstance(source, RobustKBRL)
        self.log: Transitions | None = None
        if isinstance(source, RobustKBRL | Transitions):
            self.log = source.data_ if isinstance(source, RobustKBRL) else source
            if env is not None:
                _check_that_it_suits(env, self.log)
        elif hasattr(source, "columns"):
            raise TypeError("Turn the table into Transitions first, with Transitions.from_frame.")
        elif not isinstance(source, Task | gymnasium.Env):
            raise TypeError(
                f"Expected a task, an environment, Transitions or a fitted agent, not {source!r}."
            )
        elif env is not None:
            raise ValueError(
                "env is for testing a log's or an agent's policy: rk.Lab(data, env=env)."
            )
        else:
            env = source
        self.given_system, self.system = env, own_copy(env)  # it runs between the user's cells
        self.task = env if isinstance(env, Task) else None
        self.grid = stated_shape(env) if grid is None else grid

        if isinstance(source, RobustKBRL):
            self.agent = source
            if not np.array_equal(source.refit().weights_, source.weights_):
                raise ValueError("This agent's parameters changed after its fit: fit it again.")
        else:
            self.agent = default_agent(source) if isinstance(source, Task) else RobustKBRL()
        self.n_samples = self.task.n_samples if self.task else ENV_SAMPLES
        self.angles = self.task.angles if self.task else ()
        self.ranges = self.task.ranges() if self.task else {}
        self.no_rollouts = ""  # the reason, once it is known
        self.fitting_half: Transitions | None = None  # of a log, if `trained` simulates the other
        self._systems = Memo[System](32)

    def mismatched(self, field: str | None, value: float) -> System | None:
        """The task with one field changed, or None if that changes nothing."""
        if (task := self.task) is None or field is None or getattr(task, field) == value:
            return None
        changes: dict[str, Any] = {field: value}
        return self._systems.get(lambda: dataclasses.replace(task, **changes), field, value)

    @cached_property
    def trained(self) -> System | None:
        """The system with no mismatch. For a log alone, it simulates one half of it."""
        if self.system is not None or self.log is None or self.no_rollouts:
            return self.system
        try:
            fitting, judging = LogSimulator(self.log).split(0)
        except ValueError as error:
            self.no_rollouts = f"No rollouts: {error}"
            return None
        self.fitting_half = None if fitting is judging else fitting.data  # if it holds no luck
        return judging

    @cached_property
    def renders(self) -> bool:
        return isinstance(self.system, gymnasium.Env) and can_render(self.system)


def own_copy(system: System | None) -> System | None:
    """An environment that nobody else steps, if it can be copied. A task holds no state."""
    with suppress(CopyError):
        return Snapshot(system).copy() if isinstance(system, gymnasium.Env) else system
    return system


def _check_that_it_suits(system: System, log: Transitions) -> None:
    labels = log.action_labels.tolist()
    if isinstance(system, Task):
        actions = [*system.action_labels.tolist(), *system.action_names]
        width = len(system.state_names)
    else:
        actions, width = list(action_range(system)), state_width(system)
    if width != np.shape(log.states)[1]:
        raise ValueError(f"env has {width} columns, but the log has {log.states.shape[1]}.")
    if not set(labels) <= set(actions):
        raise ValueError(f"Relabel the log's actions {labels} as those of env, {actions}.")
