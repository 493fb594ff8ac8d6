"""The controls of `rk.Lab`: what each offers for a problem."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rkrl_lab.drawing.ticks import shorten_all
from rkrl_lab.panels.widget.controls import (
    Choice,
    Control,
    Numbers,
    Slider,
    Toggle,
    beta_slider,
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
GIVEN = "given"  # a matrix that the task has no name for
COUNTS = (1, 2, 3, 5, 7, *range(10, 100, 10), *range(100, 2001, 50))
GAMMAS = [
    g / 1000 for g in (0, 300, 500, 600, 700, 800, 850, 900, 930, 950, 970, 980, 990, 995, 998, 999)
]

NAMED = {
    "task": Choice(
        "Task",
        "The system to learn to control.",
        None,
        {name: name.replace("_", " ") for name in NAMED_TASKS},
        place="top",
    ),
    "preset": Choice(
        "Story",
        "Settings that make one point.",
        None,
        {None: "(choose one)"} | {name: preset.title for name, preset in PRESETS.items()},
        place="top",
    ),
}


def make_controls(opening: Opening, field: str | None, distinct: int) -> dict[str, Control]:
    """Each has its value at the opening, and a stop there."""
    problem, agent = opening.problem, opening.problem.agent
    data, neighbours = opening.data, int(opening.parameters["model_neighbors"])
    most = min(distinct, max(COUNTS[-1], opening.representatives))
    most = distinct if opening.is_table else most
    columns = dict(enumerate(shorten_all(data.state_names, 16)))
    actions = dict(
        zip(data.action_labels.tolist(), shorten_all(opening.action_names, 20), strict=True)
    )
    metrics = metric_options(opening)
    metric = next(name for name, each in metrics.items() if np.array_equal(each, agent.metric))
    units = [
        "the given σ" if given else "automatic"
        for given in (agent.value_bandwidth, agent.model_bandwidth)
    ]
    more: dict[str, Any] = {"live": False, "place": "more"}
    controls: dict[str, Control] = {
        "beta": beta_slider(opening.parameters["beta"]),
        "value_bandwidth": log_slider(
            "Value bandwidth", f"Φ's blur, × {units[0]}.", agent.value_bandwidth_scale, 1 / 16, 16
        ),
        "model_bandwidth": log_slider(
            "Model bandwidth", f"Ψ's blur, × {units[1]}.", agent.model_bandwidth_scale, 1 / 16, 16
        ),
        "representatives": Slider(
            "Representatives m",
            "States that carry a value.",
            min(most, opening.representatives),
            [*(count for count in COUNTS if count < most), most],
            live=False,
        ),
        **_mismatch(opening, field),
        "gamma": Slider("Discount γ", "The future's weight.", float(agent.gamma), GAMMAS, **more),
        "value_neighbors": slider(
            "Value neighbours K",
            "Of Φ. 1 is state aggregation.",
            int(agent.value_neighbors),
            1,
            40,
            1,
            **more,
        ),
        "model_neighbors": Slider(
            "Model neighbours K",
            "Of Ψ: the adversary's choices.",
            neighbours,
            [*range(1, 81), *(count for count in COUNTS if 80 < count <= 4 * neighbours)],
            **more,
        ),
        "caution": slider(
            "Caution", "More β on thin data.", opening.parameters["caution"], 0, 4, 0.1, **more
        ),
        "n_samples": slider(
            "Samples", "Transitions to learn from.", problem.n_samples, 1000, 120_000, 1000, **more
        ),
        "seed": slider("Data seed", "Another draw of the samples.", 0, 0, 199, 1, **more),
        "metric": Choice(
            "Metric", "What counts as near.", metric, {m: m for m in metrics}, place="more"
        ),
        "state": _state(opening, list(columns.values())),
        "action": Choice(
            "Action",
            "Whose worst case to show.",
            list(actions)[opening.view.action],
            actions,
            place="view",
        ),
        "x_axis": Choice("→", "The column across.", opening.view.axes[0], columns, place="view"),
        "y_axis": Choice("↑", "The column upwards.", opening.view.axes[1], columns, place="view"),
        "three_d": Toggle("3-D", "Reliefs, which turn under the mouse.", False, place="view"),
        "episode": Choice(
            "Episode",
            "The episode to play.",
            0,
            {0: "typical"} | {k: str(k) for k in range(1, EPISODES + 1)},
            place="view",
        ),
        "camera": Numbers(
            "Camera", "Azimuth and elevation.", format_numbers(CAMERA), place="hidden"
        ),
        "autofit": Toggle("Autofit", "Show the fit that autofit chooses.", False, place="hidden"),
    }
    return {key: _with_a_stop_at_its_value(control) for key, control in controls.items()}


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
    hint, state, labels = "Whose worst case to show.", opening.view.state, opening.data.state_labels
    if labels is None:
        hint += " Type it, or drag the cross."
        return Numbers("State", hint, format_numbers(state), columns, place="view")
    names = dict(zip(labels.tolist(), shorten_all(labels.tolist(), 30), strict=True))
    return Choice("State", hint, list(names)[int(state[0])], names, place="view")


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
