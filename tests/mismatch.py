"""A policy's scores in mismatched systems, found the slow and plain way."""

from dataclasses import replace

import rkrl_lab as rk
from rkrl_lab.rollouts.mismatch import field_values


def mismatch_curve(policy, task, field, episodes=20):
    """The policy's evaluation at each value of one field of the task."""
    values = field_values(task, field)
    return {v: rk.evaluate(policy, replace(task, **{field: v}), episodes) for v in values}
