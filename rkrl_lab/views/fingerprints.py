"""Telling whether a log, a fit or a system is the one that a panel showed."""

import hashlib

import gymnasium
import numpy as np

from rkrl_lab.agent.estimator import RobustKBRL
from rkrl_lab.data.transitions import Transitions
from rkrl_lab.rollouts.collection import collect
from rkrl_lab.rollouts.spaces import time_limit
from rkrl_lab.tasks import Task


def fingerprint(source: object) -> str:
    """A system is known by its time limit and by how it answers some random actions."""
    parts: list[object] = []
    if isinstance(source, RobustKBRL):
        parts += [type(source).__name__, *source.get_params().values()]
        source = source.data_
    elif isinstance(source, Task | gymnasium.Env):
        fields = vars(source).values() if isinstance(source, Task) else ()
        parts += [time_limit(source), *(x for x in fields if isinstance(x, int | float | str))]
        source = collect(source, 300)
    if isinstance(source, Transitions):
        parts += [source.states, source.action_numbers, source.rewards, source.next_states]
        parts += [source.terminated, source.weights, source.action_labels.tolist()]
        parts += source.state_names
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part.tobytes() if isinstance(part, np.ndarray) else repr(part).encode())
    return digest.hexdigest()[:10]


def require(source: object, expected: str, what: str) -> None:
    """Stop, unless `source` has the fingerprint that a panel took. Its Code button writes this.

    `source` is a log, a fitted agent, a task or an environment, and `what` names it in the error.

    >>> rk.plots.require(rk.Acrobot(), "0123456789", "the task")
    Traceback (most recent call last):
    ValueError: This code needs the task that the panel showed, but was given something else.
    """
    if fingerprint(source) != expected:
        raise ValueError(
            f"This code needs {what} that the panel showed, but was given something else."
        )
