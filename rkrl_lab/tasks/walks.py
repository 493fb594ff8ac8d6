"""The states that a task's episodes pass through."""

from collections.abc import Callable

import numpy as np

from rkrl_lab._types import Array, Policy
from rkrl_lab.tasks import checks
from rkrl_lab.tasks.dynamics import Dynamics

WALKERS = 100
HOLDS = 2 ** (np.arange(WALKERS) % 6)  # the mean number of steps for which each keeps an action
LONGEST_WALK = 1000


def visited_states(
    task: Dynamics,
    n: int,
    rng: np.random.Generator,
    policy: Policy | None = None,
    hold: int = 1,
    limit: int | None = None,
) -> Array:
    """n states from episodes under a policy, or under random actions, each held `hold` steps."""

    def choose(step: int, states: Array, actions: Array) -> Array:
        if step % hold:
            return actions
        if policy is None:
            return rng.integers(task.n_actions, size=WALKERS)
        return task.check_actions(policy(task.observe(states)), WALKERS)

    return _walk(task, -(-n // WALKERS), rng, choose, limit or task.max_steps)[:n]


def explored_states(task: Dynamics, n: int, rng: np.random.Generator) -> Array:
    """n states from whole random episodes. Some hold their actions for long, and so get far."""

    def choose(step: int, states: Array, actions: Array) -> Array:
        switch = (step == 0) | (rng.random(WALKERS) * HOLDS < 1)
        return np.where(switch, rng.integers(task.n_actions, size=WALKERS), actions)

    steps = max(-(-n // WALKERS), min(task.max_steps, LONGEST_WALK))
    return rng.choice(_walk(task, steps, rng, choose, task.max_steps), n, replace=False)


def _walk(
    task: Dynamics,
    steps: int,
    rng: np.random.Generator,
    choose: Callable[[int, Array, Array], Array],
    limit: int,
) -> Array:
    states = checks.starts(task, WALKERS, rng)
    age, actions = np.zeros((2, WALKERS), dtype=int)
    visited = []
    for step in range(steps):
        visited.append(states)
        actions = choose(step, states, actions)
        states, _, ended, unknown = task.simulate(states, actions, checks.noise(task, WALKERS, rng))
        age += 1
        ended = ended | unknown | (age == limit)
        if ended.any():
            states[ended], age[ended] = checks.starts(task, int(ended.sum()), rng), 0
    return np.concatenate(visited)
