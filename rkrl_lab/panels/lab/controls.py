"""The controls of `rk.Lab`: what each offers for a problem."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rkrl_lab.drawing.ticks import shorten_all
from rkrl_lab.panels.beta import beta_slider
from rkrl_lab.panels.widget.controls import (
    Choice,
    Control,
    Numbers,
    Slider,
    Toggle,
    format_numbers,
    log_slider,
    slider,
)
from rkrl_lab.plots.overview import CAMERA
from rkrl_lab.solver.metric import METRICS
from rkrl_lab.views.episodes import EPISODES
from rkrl_lab.views.presets import NAMED_TASKS, PRESETS
from rkrl_lab.views.workbench import Opening

PARAMETERS = {  # control: the agent's parameter
    "beta": "beta",
    "gamma": "gamma",
    "representatives": "representatives",
    "value_bandwidth": "value_bandwidth_scale",
    "model_bandwidth": "model_bandwidth_scale",
    "value_neighbors": "value_neighbors",
    "model_neighbors": "model_neighbors",
    "caution": "caution",
    "metric": "metric",
}
SMOOTHING = ("value_bandwidth", "model_bandwidth", "value_neighbors", "model_neighbors")
WHOSE = "Whose worst case to show."
GIVEN = "given"  # a matrix that the task has no name for
COUNTS = (1, 2, 3, 5, 7, *range(10, 100, 10), *range(100, 2001, 50))
GAMMAS = [
    g / 1000 for g in (0, 300, 500, 600, 700, 800, 850, 900, 930, 950, 970, 980, 990, 995, 998, 999)
]

TASKS = {name: name.replace("_", " ") for name in NAMED_TASKS}
STORIES = {None: "(choose one)"} | {name: preset.title for name, preset in PRESETS.items()}
NAMED = {
    "task": Choice("Task", "The system to learn to control.", None, TASKS, place="top"),
    "preset": Choice("Story", "Settings that make one point.", None, STORIES, place="top"),
}


def make_controls(opening: Opening, field: str | None, distinct: int) -> dict[str, Control]:
    """Each has its value at the opening, and a stop there."""
    problem, view, given = opening.problem, opening.view, opening.parameters
    most = distinct if opening.is_table else min(distinct, max(COUNTS[-1], opening.representatives))
    m, ms = min(most, opening.representatives), [*(count for count in COUNTS if count < most), most]
    phi_k, psi_k = int(given["value_neighbors"]), int(given["model_neighbors"])
    ks = [*range(1, 81), *(count for count in COUNTS if 80 < count <= 4 * psi_k)]
    metrics = metric_options(opening)
    metric = next(name for name, each in metrics.items() if np.array_equal(each, given["metric"]))
    columns = dict(enumerate(shorten_all(opening.data.state_names, 16)))
    labels = opening.data.action_labels.tolist()
    actions = dict(zip(labels, shorten_all(opening.action_names, 20), strict=True))
    episodes = {0: "typical"} | {k: str(k) for k in range(1, EPISODES + 1)}
    gamma = float(given["gamma"])
    more: dict[str, Any] = {"live": False, "place": "more"}
    controls: dict[str, Control] = {
        "beta": beta_slider(given["beta"]),
        "value_bandwidth": _bandwidth("value", "Φ", given),
        "model_bandwidth": _bandwidth("model", "Ψ", given),
        "representatives": Slider(
            "Representatives m", "States that carry a value.", m, ms, live=False
        ),
        **_mismatch(opening, field),
        "gamma": Slider("Discount γ", "The future's weight.", gamma, GAMMAS, **more),
        "value_neighbors": slider(
            "Value neighbours K", "Of Φ. 1 is state aggregation.", phi_k, 1, 40, 1, **more
        ),
        "model_neighbors": Slider(
            "Model neighbours K", "Of Ψ: the adversary's choices.", psi_k, ks, **more
        ),
        "caution": slider("Caution", "More β on thin data.", given["caution"], 0, 4, 0.1, **more),
        "n_samples": slider(
            "Samples", "Transitions to learn from.", problem.n_samples, 1000, 120_000, 1000, **more
        ),
        "seed": slider("Data seed", "Another draw of the samples.", 0, 0, 199, 1, **more),
        "metric": Choice(
            "Metric", "What counts as near.", metric, {name: name for name in metrics}, place="more"
        ),
        "state": _state(opening, list(columns.values())),
        "action": Choice("Action", WHOSE, labels[view.action], actions, place="view"),
        "x_axis": Choice("→", "The column across.", view.axes[0], columns, place="view"),
        "y_axis": Choice("↑", "The column upwards.", view.axes[1], columns, place="view"),
        "three_d": Toggle("3-D", "Reliefs, which turn under the mouse.", False, place="view"),
        "episode": Choice("Episode", "The episode to play.", 0, episodes, place="view"),
        "camera": Numbers(
            "Camera", "Azimuth and elevation.", format_numbers(CAMERA), place="hidden"
        ),
        "autofit": Toggle("Autofit", "Show the fit that autofit chooses.", False, place="hidden"),
    }
    return {key: _with_a_stop_at_its_value(control) for key, control in controls.items()}


def _bandwidth(kind: str, symbol: str, given: Mapping[str, Any]) -> Slider:
    unit = "the given σ" if given[f"{kind}_bandwidth"] else "automatic"
    name, scale = f"{kind.title()} bandwidth", given[f"{kind}_bandwidth_scale"]
    return log_slider(name, f"{symbol}'s blur, × {unit}.", scale, 1 / 16, 16)


def metric_options(opening: Opening) -> Mapping[str, str | ArrayLike]:
    problem = opening.problem
    options: dict[str, str | ArrayLike] = dict(problem.task.metrics() if problem.task else {})
    options |= {name: name for name in METRICS}
    if problem.log is None and problem.task and not opening.is_table:
        del options["discrete"]  # a simulator's states never recur
    if not any(np.array_equal(option, problem.agent.metric) for option in options.values()):
        options[GIVEN] = problem.agent.metric
    return options


def _state(opening: Opening, columns: list[str]) -> Control:
    state, labels = opening.view.state, opening.data.state_labels
    if labels is None:
        hint = f"{WHOSE} Type it, or drag the cross."
        return Numbers("State", hint, format_numbers(state), columns, place="view")
    names = dict(zip(labels.tolist(), shorten_all(labels.tolist(), 30), strict=True))
    return Choice("State", WHOSE, list(names)[int(state[0])], names, place="view")


def _mismatch(opening: Opening, field: str | None) -> dict[str, Control]:
    ranges = opening.problem.ranges
    names: dict[str | None, str] = {name: name.replace("_", " ") for name in ranges}
    value, (low, high, step) = 0, (0.0, 1.0, 1.0)
    if field in ranges:
        value, (low, high, step) = getattr(opening.problem.task, field), ranges[field]
    hint = f"At test; trained on {value:g}."
    return {
        "mismatched": Choice("Mismatch", "What differs from training.", field, names or {None: ""}),
        "mismatch": slider(
            "Its value at test", hint, value, low, high, step, live=False, menu="mismatched"
        ),
    }


def _with_a_stop_at_its_value(control: Control) -> Control:
    if not isinstance(control, Slider) or control.value in control.stops:
        return control
    others = [stop for stop in control.stops if not math.isclose(stop, control.value)]
    return replace(control, stops=sorted([*others, control.value]))
