"""What `rk.Lab` works on: a task, an environment or a log, behind one interface."""

import dataclasses
import warnings
from functools import lru_cache
from typing import Any

import gymnasium
import numpy as np
import pandas as pd

from rkrl_lab.agent.estimator import RobustKBRL
from rkrl_lab.data.transitions import Transitions
from rkrl_lab.experiments.collection import ENV_SAMPLES, collect
from rkrl_lab.experiments.defaults import default_agent
from rkrl_lab.experiments.presets import NAMED_TASKS
from rkrl_lab.experiments.spaces import action_range
from rkrl_lab.solver.metric import METRICS
from rkrl_lab.tasks import Task

PARAMETERS = {  # control: the agent's parameter
    "beta": "beta",
    "gamma": "gamma",
    "representatives": "representatives",
    "value_bandwidth": "value_bandwidth_scale",
    "model_bandwidth": "model_bandwidth_scale",
    "value_neighbors": "value_neighbors",
    "model_neighbors": "model_neighbors",
}


class Problem:
    def __init__(self, source: Any, env: Any = None) -> None:
        if isinstance(source, str):
            if source not in NAMED_TASKS:
                raise ValueError(f"The task must be one of {list(NAMED_TASKS)}, not {source!r}.")
            source = NAMED_TASKS[source]
        self.source = source
        self.task = source if isinstance(source, Task) else None
        self.is_log = isinstance(source, Transitions)
        if env is not None and not self.is_log:
            raise ValueError("env is for testing the policy of a log: rk.Lab(data, env=env).")
        if hasattr(source, "columns"):
            raise TypeError("Turn the table into Transitions first, with Transitions.from_frame.")
        if not (self.task or self.is_log or isinstance(source, gymnasium.Env)):
            raise TypeError(f"Expected a task, an environment or Transitions, not {source!r}.")
        self.env = env if self.task or self.is_log else source
        if env is not None:
            _check_that_it_suits(env, source)
        self.agent = default_agent(self.task) if self.task else RobustKBRL()
        self.metrics: dict[str, Any] = {name: name for name in METRICS[:3]}
        for name, matrix in (self.task.metrics() if self.task else {}).items():
            self.metrics = {name: matrix} | self.metrics
        self.mismatches = self.task.ranges() if self.task else {}
        self.n_samples = (
            source.n_samples if self.task else len(source) if self.is_log else ENV_SAMPLES
        )
        self.data = lru_cache(maxsize=1)(self._collect)
        self.distinct_states = lru_cache(maxsize=8)(self._count_distinct)
        self._last: RobustKBRL | None = None

    def _count_distinct(self, n_samples: int, seed: int) -> int:
        return len(pd.DataFrame(self.data(n_samples, seed).states).drop_duplicates())

    def _collect(self, n_samples: int, seed: int) -> Transitions:
        return self.source if self.is_log else collect(self.source, n_samples, seed=seed)

    def fit(self, values: dict[str, Any]) -> RobustKBRL:
        """The agent for these values of the controls. It shares what it can with the last one."""
        data = self.data(values["n_samples"], values["seed"])
        settings = {parameter: values[name] for name, parameter in PARAMETERS.items()}
        settings["metric"] = self.metrics[values["metric"]]
        if self._last and self._last.data_ is data:
            self._last = self._last.refit(**settings)
        else:
            with warnings.catch_warnings(action="ignore"):  # the panel's note says the same
                self._last = RobustKBRL(**settings).fit(data)
        return self._last

    def system(self, field: str | None, value: float) -> Any:
        """Where the policies are tested, if anywhere."""
        if self.task and field:
            return dataclasses.replace(self.task, **{field: value})
        return self.task or self.env

    def first_view(self, data: Transitions) -> tuple[Any, int, tuple[int, int]]:
        middle = np.quantile(data.states, 0.5, axis=0, method="lower")
        state = [
            float(f"{x:.4g}") if abs(x) < 9 * spread else x
            for x, spread in zip(middle, data.states.std(axis=0), strict=True)
        ]
        declared = self.task.first_view if self.task else None
        return declared or (state, 0, (0, min(1, len(state) - 1)))


def _check_that_it_suits(env: Any, log: Transitions) -> None:
    actions, labels = list(action_range(env)), log.action_labels.tolist()
    if (width := np.prod(env.observation_space.shape)) != log.states.shape[1]:
        raise ValueError(f"env has {width} columns, but the log has {log.states.shape[1]}.")
    if not set(labels) <= set(actions):
        raise ValueError(f"Relabel the log's actions {labels} as those of env, {actions}.")
