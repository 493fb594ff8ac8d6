"""The Python that makes the figure of `rk.Lab`. Users' text enters only through `repr`."""

import ast
import dataclasses
import inspect
import linecache
import textwrap
from collections.abc import Mapping, Sequence
from types import FrameType
from typing import Any, NamedTuple

import numpy as np
from IPython import get_ipython

from rkrl_lab.panels.lab.controls import GIVEN
from rkrl_lab.panels.lab.rules import Rules
from rkrl_lab.panels.widget.settings import Settings
from rkrl_lab.tasks import Task
from rkrl_lab.views.fingerprints import fingerprint
from rkrl_lab.views.presets import NAMED_TASKS
from rkrl_lab.views.problems import Problem


class Need(NamedTuple):
    """Something of the user's that the code cannot make."""

    name: str
    what: str
    given: object
    shown: object  # the panel's own copy, if it has one


def view_code(rules: Rules, settings: Settings, note: str, written: Mapping[int, str]) -> str:
    """It works inside a function, so that it overwrites none of the user's variables."""
    problem = rules.opening(settings | {"autofit": False}).problem
    needs, imports = _needs(problem), ["import rkrl_lab as rk"]
    lines = [f"rk.plots.require({n.name}, {fingerprint(n.shown)!r}, {n.what!r})" for n in needs]
    if problem.task and _is_built_in(problem.task):
        lines.append(f"task = {_task_code(problem.task)}")
    lines += _fit_code(rules, settings, problem)

    view = [f"{name}={value!r}" for name, value in rules.figure_keywords(settings).items()]
    if rules.focus(settings).system is not None:
        imports[:0] = ["import dataclasses", ""]
        lines.append(
            f"system = dataclasses.replace(task, {settings.mismatched}={settings.mismatch!r})"
        )
        view += ["task=task", "system=system"]
    elif problem.system is not None:
        view += ["task=task", "system=task"] if problem.task else ["system=env"]
    view += [f"note={note!r}"] * bool(note)
    lines += _call("return rk.plots.plot_overview", ["agent", *view])

    body = textwrap.indent("\n".join(lines), "    ")
    function = f"def lab_figure({', '.join(need.name for need in needs)}):\n{body}"
    call = f"figure = lab_figure({', '.join(_expression(need, written) for need in needs)})"
    if needs:
        call += f"  # {' and '.join(need.what for need in needs)} that you gave rk.Lab"
    return "\n".join([*imports, "", function, "", call])


def _needs(problem: Problem) -> list[Need]:
    needs = []
    if problem.is_fitted:
        needs.append(Need("agent", "the fitted agent", problem.agent, problem.agent))
    elif problem.log is not None:
        needs.append(Need("data", "the log", problem.log, problem.log))
    if problem.task and not _is_built_in(problem.task):
        needs.append(Need("task", "the task", problem.task, problem.task))
    elif problem.system is not None and not problem.task:
        needs.append(Need("env", "the environment", problem.given_system, problem.system))
    return needs


def _fit_code(rules: Rules, settings: Settings, problem: Problem) -> list[str]:
    parameters = rules.parameters(settings)
    keywords = [f"{name}={value!r}" for name, value in parameters.items() if np.ndim(value) == 0]
    if np.ndim(parameters["metric"]) and settings.metric != GIVEN:
        keywords.append(f"metric=task.metrics()[{settings.metric!r}]")
    system = "task" if problem.task else "env"
    if settings.autofit:
        source = "agent.data_" if problem.is_fitted else system if problem.log is None else "data"
        tested = f", systems=[{system}]" * (problem.log is not None and problem.system is not None)
        return [
            f"agent = rk.autofit({source}, seed=0{tested})",
            *_call("agent = agent.refit", keywords),
        ]
    if problem.is_fitted:
        return _call("agent = agent.refit", keywords)
    lines, maker = [], "rk.RobustKBRL"
    if problem.log is None:
        lines.append(f"data = rk.collect({system}, {settings.n_samples}, seed={settings.seed})")
        maker = "rk.default_agent(task).set_params" if problem.task else maker
    lines += _call(f"agent = {maker}", keywords)
    return [*lines[:-1], ").fit(data)"]


def _call(function: str, arguments: Sequence[str]) -> list[str]:
    lines = [""]
    for argument in arguments:
        if lines[-1] and len(lines[-1] + argument) > 80:
            lines.append("")
        lines[-1] += f" {argument},"
    return [f"{function}(", *(f"   {line}" for line in lines), ")"]


def as_written(caller: FrameType, **given: object) -> dict[int, str]:
    """The expressions that the calling line gave for these arguments, by their values' ids."""
    where: Any = inspect.getframeinfo(caller, 0).positions
    try:
        text = ast.get_source_segment("".join(linecache.getlines(caller.f_code.co_filename)), where)
        call = ast.parse(text or "", mode="eval").body
    except (IndexError, SyntaxError):  # Python has not kept its source
        return {}
    if not isinstance(call, ast.Call) or not ast.unparse(call.func).endswith("Lab"):
        return {}
    nodes = {str(word.arg): word.value for word in call.keywords}
    nodes.update(zip(given, call.args, strict=False))
    return {id(given[name]): ast.unparse(nodes[name]) for name in given if name in nodes}


def _expression(need: Need, written: Mapping[int, str]) -> str:
    """What the notebook calls it, or else how the call made it."""
    variables = getattr(get_ipython(), "user_ns", {})
    names = [name for name, value in list(variables.items()) if value is need.given]
    names = [name for name in names if name.isidentifier() and name[0] != "_"]
    return names[0] if names else written.get(id(need.given), need.name)


def _is_built_in(task: Task) -> bool:
    return type(task) in map(type, NAMED_TASKS.values())


def _task_code(task: Task) -> str:
    changed = [
        f"{field.name}={np.asarray(value).item()!r}"
        for field in dataclasses.fields(task)
        if (value := getattr(task, field.name)) != field.default
    ]
    return f"rk.{type(task).__name__}({', '.join(changed)})"
