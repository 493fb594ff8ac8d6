"""What a mismatched test system does to a policy."""

from dataclasses import replace

from rkrl_lab._types import Policy
from rkrl_lab.rollouts.evaluation import Evaluation, evaluate
from rkrl_lab.rollouts.policies import Agent
from rkrl_lab.tasks import Task


def mismatch_curve(
    policy: Agent | Policy, task: Task, field: str, points: int = 6, episodes: int = 20
) -> dict[float, Evaluation]:
    """The policy's scores as one field of the task runs over its range."""
    values = field_values(task, field, points)
    return {v: evaluate(policy, replace(task, **{field: v}), episodes) for v in values}


def field_values(task: Task, field: str, points: int = 6) -> list[float]:
    low, high, step = task.ranges()[field]
    values = [low + (high - low) * point / (points - 1) for point in range(points)]
    return list(dict.fromkeys(map(round, values))) if isinstance(step, int) else values
