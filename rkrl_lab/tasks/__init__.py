"""The control tasks, one a file."""

from rkrl_lab.tasks.acrobot import Acrobot
from rkrl_lab.tasks.base import Task
from rkrl_lab.tasks.double_pole import DoublePole
from rkrl_lab.tasks.puddle_world import PuddleWorld

TASKS: dict[str, type[Task]] = {
    "puddle_world": PuddleWorld,
    "acrobot": Acrobot,
    "double_pole": DoublePole,
}

__all__ = ["TASKS", "Acrobot", "DoublePole", "PuddleWorld", "Task"]
