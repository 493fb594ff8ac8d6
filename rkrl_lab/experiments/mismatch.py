"""How a test system may differ from the training task, and what that does to a policy."""

from dataclasses import fields, replace
from typing import Any

from rkrl_lab.experiments.evaluation import Evaluation, evaluate
from rkrl_lab.tasks import DoublePole, Task


def mismatch_curve(
    policy: Any, task: Task, field: str, points: int = 6, episodes: int = 20
) -> dict[float, Evaluation]:
    """The policy's scores as one field of the task runs over its range."""
    low, high, _ = mismatch_ranges(task)[field]
    values = [low + (high - low) * point / (points - 1) for point in range(points)]
    return {v: evaluate(policy, replace(task, **{field: v}), episodes) for v in values}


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
