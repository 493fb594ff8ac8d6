"""Copies of what a user passes to a sweep.

An environment or a policy can change as it is used, for example if it has its own random number
generator. Each use therefore gets a fresh copy, so that no row depends on the rows before it.
"""

import copy
from typing import TypeVar

import cloudpickle

from rkrl_lab.agent.estimator import RobustKBRL
from rkrl_lab.data.transitions import Transitions
from rkrl_lab.estimates.simulator import LogSimulator
from rkrl_lab.rollouts.snapshots import CopyError, Snapshot
from rkrl_lab.studies.grids import Setting
from rkrl_lab.tasks import Task

T = TypeVar("T")
SHARED_TYPES = (Transitions, LogSimulator)  # large and never modified, so copies can share them


def fresh_copy(value: T) -> T:
    """Return a deep copy of `value`, or `value` itself if it cannot be copied."""
    if isinstance(value, Task):  # a task is frozen, so it needs no copy
        return value
    try:
        return Snapshot(value, SHARED_TYPES).copy()
    except CopyError:
        return value


def constructor_parameters(agent: RobustKBRL) -> Setting:
    """Return the arguments of the agent's constructor, or {} if it did not store them by name."""
    try:
        return agent.get_params()
    except AttributeError:
        return {}


def with_changes(agent: RobustKBRL, changes: Setting) -> RobustKBRL:
    """Return a copy of the agent with these parameters changed.

    A new agent would lose any attribute that the user set after making this one. But a plain
    copy would miss what a subclass's constructor computes from its arguments, such as
    ``self.variance = sigma**2``. So this makes a copy, and then updates such attributes.
    """
    changed = copy.copy(agent)
    vars(changed).update(changes)

    old_arguments = constructor_parameters(agent)
    new_arguments = {name: value for name, value in changes.items() if name in old_arguments}
    if not new_arguments:
        return changed

    # Run the constructor without and with the changes, to see which attributes they affect.
    agent_class = type(agent)
    before = vars(agent_class(**old_arguments))
    after = vars(agent_class(**(old_arguments | new_arguments)))
    for name, value in after.items():
        if name in new_arguments or _differ(value, before.get(name)):
            setattr(changed, name, value)
    return changed


def _differ(first: object, second: object) -> bool:
    """Compare any two objects by their pickled bytes, since `!=` does not work for all types."""
    try:
        return cloudpickle.dumps(first) != cloudpickle.dumps(second)
    except TypeError:  # it cannot be pickled, like a lock
        return False
