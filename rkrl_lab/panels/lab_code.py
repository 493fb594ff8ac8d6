"""The Python that reproduces a view of `rk.Lab`. Users' text enters only through `repr`."""

import dataclasses
from typing import Any

import numpy as np

from rkrl_lab._types import Array
from rkrl_lab.panels.problems import PARAMETERS, Problem
from rkrl_lab.tasks import Task


def view_code(problem: Problem, values: dict[str, Any], state: Array) -> str:
    lines = ["import rkrl_lab as rk", ""]
    axes = values["x_axis"], values["y_axis"]
    view = f"{state.tolist()}, {values['action']!r}, axes={axes}, three_d={values['three_d']}"
    if problem.task:
        system = problem.system(values["mismatched"], values["mismatch"])
        lines.append(f"task, system = {_task_code(problem.task)}, {_task_code(system)}")
        view += ", task=task, system=system"
    elif problem.env:
        lines.append("# env is your environment")
        view += ", system=env"
    if problem.is_log:
        lines.append("# data is your Transitions")
    else:
        source = "task" if problem.task else "env"
        lines.append(f"data = rk.collect({source}, {values['n_samples']}, seed={values['seed']})")

    settings = [f"{parameter}={values[name]!r}" for name, parameter in PARAMETERS.items()]
    metric = "rk.energy_metric(task)" if values["metric"] == "energy" else repr(values["metric"])
    lines += [
        "agent = rk.RobustKBRL(",
        *(f"    {', '.join(part)}," for part in (settings[:3], settings[3:5])),
        f"    {', '.join(settings[5:])}, metric={metric},",
        ").fit(data)",
        f"figure = rk.plots.plot_overview(agent, {view})",
    ]
    return "\n".join(lines)


def _task_code(task: Task) -> str:
    changed = [
        f"{field.name}={np.asarray(value).item()!r}"
        for field in dataclasses.fields(task)
        if (value := getattr(task, field.name)) != field.default
    ]
    return f"rk.{type(task).__name__}({', '.join(changed)})"
