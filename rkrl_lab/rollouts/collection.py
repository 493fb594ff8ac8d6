"""Gathering transitions from a task or a Gymnasium environment."""

from collections.abc import Iterator
from functools import partial
from itertools import chain, count, islice

import gymnasium
import numpy as np

from rkrl_lab import _checks
from rkrl_lab._types import Array, Policy
from rkrl_lab.data.transitions import Transitions
from rkrl_lab.rollouts import spaces
from rkrl_lab.rollouts.gym_episodes import (
    Chooser,
    Step,
    chooser,
    independent_copies,
    most_copies,
    play,
)
from rkrl_lab.rollouts.independence import policy_is_stateless
from rkrl_lab.rollouts.policies import Agent, as_policy, ask
from rkrl_lab.rollouts.snapshots import Snapshot
from rkrl_lab.tasks import Task, checks
from rkrl_lab.tasks.walks import visited_states

ENV_SAMPLES = 20_000
FIRST_EPISODE = 2**31  # far above those of `evaluate`, which must not meet the logged starts


def collect(
    source: spaces.System,
    n_samples: int | None = None,
    policy: Agent | Policy | None = None,
    seed: int = 0,
    *,
    hold: int = 1,
    max_steps: int | None = None,
) -> Transitions:
    """Gather transitions to learn from.

    An environment is logged episode after episode. A task tries every action from each state.
    Those states come from its `sample_states`, or from episodes if `policy`, `hold` or
    `max_steps` is given.

    Parameters
    ----------
    source : Task or gymnasium.Env
    n_samples : int, optional
        By default the task's own number, or 20,000 for an environment.
    policy : a fitted agent, or a function as for `evaluate`, optional
        By default, actions are random.
    seed : int
    hold : int
        The number of steps for which each action lasts. Long holds explore further.
    max_steps : int, optional
        The time limit of an episode, as for `evaluate`.

    Returns
    -------
    Transitions
        `n_samples` rows, less any steps that a `LogSimulator` cannot know. Those of an
        environment have `episodes`. A task's rows do not follow each other, and have none.

    Examples
    --------
    >>> rk.collect(rk.Acrobot(), 300).states.shape
    (300, 4)
    """
    if n_samples is None:
        n_samples = source.n_samples if isinstance(source, Task) else ENV_SAMPLES
    _checks.check_count("n_samples", n_samples)
    _checks.check_limit("transitions", n_samples, _checks.MAX_TRANSITIONS)
    _checks.check_count("hold", hold)
    _checks.check_count("seed", seed, least=0)
    if max_steps is not None:
        _checks.check_count("max_steps", max_steps)
    acting = None if policy is None else as_policy(policy)
    if isinstance(source, Task):
        return _from_task(source, n_samples, acting, seed, hold, max_steps)
    return _from_env(source, n_samples, acting, seed, hold, max_steps)


def _from_task(
    task: Task, n: int, policy: Policy | None, seed: int, hold: int, limit: int | None
) -> Transitions:
    rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=[0]))  # not evaluate's
    n_states = -(-n // task.n_actions)
    if policy is None and hold == 1 and limit is None:
        states = checks.states(task, "sample_states", task.sample_states(n_states, rng), n_states)
    else:
        asking = None if policy is None else partial(ask, policy)
        states = visited_states(task, n_states, rng, asking, hold, limit)
    states, actions = states.repeat(task.n_actions, axis=0)[:n], np.arange(n) % task.n_actions
    *outcome, unknown = task.simulate(states, actions, checks.noise(task, n, rng))
    after, rewards, terminated = (part[~unknown] for part in outcome)
    labels = task.action_labels[actions[~unknown]]
    return Transitions(
        states[~unknown],
        labels,
        rewards,
        after,
        terminated,
        task.state_names,
        action_labels=task.action_labels,
        action_names=dict(zip(task.action_labels.tolist(), task.action_names, strict=True)),
        state_labels=task.state_labels,
    )


def _from_env(
    env: gymnasium.Env, n: int, policy: Policy | None, seed: int, hold: int, limit: int | None
) -> Transitions:
    actions, width = spaces.action_range(env), spaces.state_width(env)
    _checks.check_limit("numbers in states", n * width, _checks.MAX_TABLE_ENTRIES)
    if limit is None and spaces.own_time_limit(env) is None:
        limit = spaces.DEFAULT_MAX_STEPS
    # A user's function may read their environment, so it gets no copy.
    snapshot = independent_copies(env) if policy is None or policy_is_stateless(policy) else None
    if snapshot and policy and hold == 1:
        steps = _side_by_side(snapshot, n, chooser(policy), seed, limit)
    else:
        rng = np.random.default_rng(seed)
        choose = chooser(policy) if policy else lambda _: [actions[rng.integers(len(actions))]]
        player = snapshot.copy() if snapshot else env
        steps = play([player], _holding(choose, hold), seed, count(FIRST_EPISODE), limit)
    is_named = isinstance(env.observation_space, gymnasium.spaces.Text)
    state = (object if is_named else float, (width,))
    row = [("episode", int), ("s", state), ("a", int), ("r", float), ("t", state), ("end", bool)]
    log = np.fromiter((step[:6] for step in islice(steps, n)), row, n)
    names = getattr(env.unwrapped, "state_names", ())
    return Transitions(
        log["s"],
        log["a"],
        log["r"],
        log["t"],
        log["end"],
        names if len(names) == width else None,
        action_labels=np.array(actions),
        episodes=log["episode"] - FIRST_EPISODE,
        state_labels=np.union1d(log["s"], log["t"]) if is_named else None,
    )


def _holding(choose: Chooser, hold: int) -> Chooser:
    clock, held = count(), [0]

    def choose_anew_or_hold(states: list[Array]) -> list[int]:
        if next(clock) % hold == 0:
            held[:] = choose(states)
        return held

    return choose_anew_or_hold


def _side_by_side(
    snapshot: Snapshot[gymnasium.Env], n: int, choose: Chooser, seed: int, limit: int | None
) -> Iterator[Step]:
    """The steps of one episode after another, though about as many as are needed run at once."""
    envs, episodes, logged = [snapshot.copy()], 0, 0
    length = min(limit or n, spaces.own_time_limit(envs[0]) or n)  # at first, guess the longest
    while True:
        needed = min(max(1, round((n - logged) / length)), most_copies(snapshot))
        envs += [snapshot.copy() for _ in range(needed - len(envs))]
        numbers = range(FIRST_EPISODE + episodes, FIRST_EPISODE + episodes + needed)
        steps: dict[int, list[Step]] = {number: [] for number in numbers}
        for step in islice(play(envs, choose, seed, numbers, limit), needed * (n - logged)):
            steps[step.episode].append(step)
        yield from chain.from_iterable(steps.values())
        episodes, logged = episodes + needed, logged + sum(map(len, steps.values()))
        length = max(1, logged // episodes)
