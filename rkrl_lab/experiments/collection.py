"""Gathering transitions from a task or a Gymnasium environment."""

from itertools import chain, count, islice
from typing import Any

import gymnasium
import numpy as np

from rkrl_lab import _checks
from rkrl_lab._types import Array
from rkrl_lab.data.transitions import Transitions
from rkrl_lab.experiments.gym_episodes import Policy, action_range, as_policy, play
from rkrl_lab.experiments.recipes import recipe_for, visited_states
from rkrl_lab.tasks import Task

ENV_SAMPLES = 20_000


def collect(
    source: Task | gymnasium.Env,
    n_samples: int | None = None,
    policy: Any = None,
    seed: int = 0,
    *,
    hold: int = 1,
) -> Transitions:
    """`n_samples` transitions.

    An environment is logged episode after episode, under `policy` (an agent, or a function
    from a batch of states to actions) or at random. Each action lasts `hold` steps.
    A task tries every action from each state. The states come from its recipe, or from
    episodes if `policy` or `hold` is given.
    """
    if n_samples is None:
        n_samples = recipe_for(source).n_samples if isinstance(source, Task) else ENV_SAMPLES
    _checks.check_count("n_samples", n_samples)
    _checks.check_limit("transitions", n_samples, _checks.MAX_TRANSITIONS)
    _checks.check_count("hold", hold)
    _checks.check_count("seed", seed, least=0)
    policy = None if policy is None else as_policy(policy)
    if isinstance(source, Task):
        return _from_task(source, n_samples, policy, seed, hold)
    return _from_env(source, n_samples, policy, seed, hold)


def _from_task(task: Task, n: int, policy: Policy | None, seed: int, hold: int) -> Transitions:
    rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=[0]))  # not evaluate's
    n_states = -(-n // task.n_actions)
    if policy is None and hold == 1:
        states = recipe_for(task).sample_states(task, n_states, rng)
    else:
        states = visited_states(task, n_states, rng, policy, hold)
    states, actions = states.repeat(task.n_actions, axis=0)[:n], np.arange(n) % task.n_actions
    next_states, rewards, terminated = task.step(states, actions, rng)
    return Transitions(states, actions, rewards, next_states, terminated, task.state_names)


def _from_env(env: Any, n: int, policy: Policy | None, seed: int, hold: int) -> Transitions:
    actions, rng = action_range(env), np.random.default_rng(seed)
    width = int(np.prod(env.observation_space.shape))
    _checks.check_limit("numbers in states", n * width, _checks.MAX_TABLE_ENTRIES)
    clock, held = count(), None

    def act(state: Array) -> Any:
        nonlocal held
        if next(clock) % hold == 0:
            held = policy(state) if policy else rng.integers(actions.start, actions.stop)
        return held

    # Episode numbers far above those of `evaluate`, which must not meet the logged starts.
    steps = chain.from_iterable(play(env, act, seed, episode) for episode in count(2**31))
    row = np.dtype(
        [("s", float, (width,)), ("a", int), ("r", float), ("t", float, (width,)), ("end", bool)]
    )
    log = np.fromiter(islice(steps, n), row, n)
    names = getattr(env.unwrapped, "state_names", ())
    return Transitions(
        log["s"], log["a"], log["r"], log["t"], log["end"], names if len(names) == width else None
    )
