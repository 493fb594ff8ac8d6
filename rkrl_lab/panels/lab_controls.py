"""The controls of `rk.Lab`, and their values when a problem opens."""

from typing import Any

import ipywidgets as widgets

from rkrl_lab.experiments.presets import NAMED_TASKS, PRESETS, Preset
from rkrl_lab.panels.old_controls import (
    beta_slider,
    choice,
    format_numbers,
    log_slider,
    numbers,
    set_range,
    slider,
)
from rkrl_lab.panels.problems import PARAMETERS, Problem
from rkrl_lab.solver.representatives import default_count

MAIN = ("beta", "value_bandwidth", "model_bandwidth", "representatives", "mismatched", "mismatch")
FOLDED = ("gamma", "value_neighbors", "model_neighbors", "n_samples", "seed", "metric")
VIEW = ("state", "action", "x_axis", "y_axis", "three_d")
MOST_REPRESENTATIVES = 2000
SLOW = {"continuous_update": False}


def make_controls() -> dict[str, Any]:
    """In the order of who may move whom: a control adjusts only those below it."""
    tasks = [(name.replace("_", " "), name) for name in NAMED_TASKS]
    stories = [("(choose one)", None), *((preset.title, name) for name, preset in PRESETS.items())]
    return {
        "preset": choice("Story", "Settings that make one point.", stories),
        "task": choice("Task", "The system to learn to control.", tasks),
        "n_samples": slider(
            "Samples", "Transitions to learn from.", 1000, 1000, 120_000, 1000, **SLOW
        ),
        "seed": slider("Data seed", "Another draw of the samples.", 0, 0, 199, 1, **SLOW),
        "beta": beta_slider(0),
        "value_bandwidth": log_slider(
            "Value bandwidth", "Φ's blur of values, × automatic.", 1, 1 / 16, 16
        ),
        "model_bandwidth": log_slider(
            "Model bandwidth", "Ψ's blur of samples, × automatic.", 1, 1 / 16, 16
        ),
        "representatives": slider(
            "Representatives m", "The states that each carry a value.", 1, 1, 2, 1, **SLOW
        ),
        "mismatched": choice("Mismatch", "What differs from training."),
        "mismatch": slider("Its value at test", "", 0, 0, 1, 0.01, **SLOW),
        "gamma": slider(
            "Discount γ",
            "How much the future counts.",
            0.99,
            0,
            0.999,
            0.001,
            readout_format=".3f",
            **SLOW,
        ),
        "value_neighbors": slider(
            "Value neighbours K", "Of Φ. 1 is state aggregation.", 8, 1, 40, 1, **SLOW
        ),
        "model_neighbors": slider(
            "Model neighbours K", "Of Ψ: the adversary's choices.", 20, 1, 80, 1, **SLOW
        ),
        "metric": choice("Metric", "What counts as near."),
        "state": numbers("State", ""),
        "action": choice("Action", "Whose worst case to show."),
        "x_axis": choice("→", "The column along the horizontal axis."),
        "y_axis": choice("↑", "The column along the vertical axis."),
        "three_d": widgets.ToggleButton(description="3-D", tooltip="Surfaces, not heat maps."),
    }


def defaults(problem: Problem) -> dict[str, Any]:
    """The values of the controls that decide the fit and the test."""
    parameters = problem.agent.get_params()
    field, metric = next(iter(problem.mismatches), None), parameters["metric"]
    distinct = problem.distinct_states(problem.n_samples, 0)
    return {name: parameters[parameter] for name, parameter in PARAMETERS.items()} | {
        "representatives": parameters["representatives"] or default_count(distinct),
        "metric": metric if isinstance(metric, str) else "energy",
        "n_samples": problem.n_samples,
        "mismatched": field,
        "mismatch": getattr(problem.task, field) if field else 0,
    }


def preset_values(preset: Preset) -> dict[str, Any]:
    names = {parameter: name for name, parameter in PARAMETERS.items()}
    values = {names.get(parameter, parameter): v for parameter, v in preset.settings.items()}
    for field, value in preset.mismatch.items():
        values |= {"mismatched": field, "mismatch": value}
    return values


def open_problem(controls: dict[str, Any], problem: Problem) -> None:
    """Give every control below the task its choices and its default for this problem."""
    data = problem.data(problem.n_samples, 0)
    state, action, axes = problem.first_view(data)
    labels = data.action_labels.tolist()
    action_names = problem.task.action_names if problem.task else map(str, labels)
    columns = [(name, k) for k, name in enumerate(data.state_names)]
    controls["state"].tooltip = f"{', '.join(data.state_names)}. Type them, or click a heat map."
    controls["metric"].options = list(problem.metrics)
    controls["mismatched"].options = [(name.replace("_", " "), name) for name in problem.mismatches]
    controls["action"].options = list(zip(action_names, labels, strict=True))
    controls["x_axis"].options = controls["y_axis"].options = columns
    controls["n_samples"].value, controls["seed"].value = problem.n_samples, 0
    limit_representatives(controls, problem)
    view = {"state": format_numbers(state), "action": labels[action]}
    for name, value in (defaults(problem) | view | {"x_axis": axes[0], "y_axis": axes[1]}).items():
        controls[name].value = value
    open_mismatch(controls, problem)


def limit_representatives(controls: dict[str, Any], problem: Problem) -> None:
    distinct = problem.distinct_states(controls["n_samples"].value, controls["seed"].value)
    controls["representatives"].max = min(distinct, MOST_REPRESENTATIVES)


def open_mismatch(controls: dict[str, Any], problem: Problem) -> None:
    """Put the mismatch slider at the training value of the chosen field."""
    field, control = controls["mismatched"].value, controls["mismatch"]
    if field in problem.mismatches:
        low, high, control.step = problem.mismatches[field]
        control.readout_format = ".3f" if control.step < 0.01 else ".2f"
        set_range(control, low, high)
        control.value = getattr(problem.task, field)
        control.tooltip = f"Rollouts only. Training had {control.value:g}."
