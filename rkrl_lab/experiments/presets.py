"""The lab's named tasks, mismatches and stories. docs/results.md backs each story."""

from dataclasses import fields
from typing import Any, NamedTuple

from rkrl_lab.tasks import Acrobot, DoublePole, PuddleWorld, Task

NAMED_TASKS: dict[str, Task] = {
    "puddle_world": PuddleWorld(),
    "acrobot": Acrobot(),
    "double_pole": DoublePole(),
    "hanging_double_pole": DoublePole(hanging=True),
}


class Preset(NamedTuple):
    title: str
    story: str
    task: str
    settings: dict[str, Any]  # where the agent differs from the task's default
    mismatch: dict[str, float]  # where the test system differs from the task


PRESETS = {
    "grown_puddle": Preset(
        "A grown puddle",
        "The puddles are twice as wide as in training. The robust agent's wider berth pays off.",
        "puddle_world",
        {},
        {"puddle_radius": 0.2},
    ),
    "narrow_kernels": Preset(
        "Narrow kernels",
        "Narrow kernels trust too few samples and drop the poles. Robustness rescues them.",
        "double_pole",
        {"representatives": 1000, "value_bandwidth_scale": 0.5, "model_bandwidth_scale": 0.125},
        {},
    ),
    "too_much_beta": Preset(
        "Too much β",
        "With this much β every swing looks doomed, and the agent gives up on the goal.",
        "acrobot",
        {"beta": 1.5},
        {},
    ),
    "wrong_metric": Preset(
        "The wrong metric",
        "In the standardized metric, safe and doomed states look alike. No β saves the poles.",
        "double_pole",
        {"metric": "standardized"},
        {},
    ),
}


def mismatch_ranges(task: Task) -> dict[str, tuple[float, float, float]]:
    """For each field that a test system may change: its lowest value, highest value and step."""
    ranges = {}
    for field in fields(task):
        value = getattr(task, field.name)
        if field.name == "puddle_radius":
            ranges[field.name] = 0.0, max(0.3, value), 0.01
        elif field.name == "actuator_noise":
            most = 10.0 if isinstance(task, DoublePole) else 1.0
            ranges[field.name] = 0.0, max(most, value), most / 100
        elif field.name.endswith(("mass", "length")):
            ranges[field.name] = value / 2, 3 * value, value / 10
    return ranges
