"""Episodes in Gymnasium environments, side by side where that changes nothing."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Text

from rkrl_lab._types import Array, Policy
from rkrl_lab.rollouts.independence import episodes_are_independent
from rkrl_lab.rollouts.policies import ask
from rkrl_lab.rollouts.snapshots import CopyError, Snapshot
from rkrl_lab.rollouts.spaces import action_range

Chooser = Callable[[list[Array]], list[int]]  # the action for each running episode's state
MOST_COPIES, MOST_BYTES = 64, 50_000_000


class Step(NamedTuple):
    episode: int
    state: Array
    action: int
    reward: float
    next_state: Array
    terminated: bool
    is_last: bool


def reset_seed(seed: int, episode: int) -> int:
    return int(np.random.SeedSequence([seed, episode]).generate_state(1)[0])


def independent_copies(env: gymnasium.Env) -> Snapshot[gymnasium.Env] | None:
    """A source of copies, if an episode goes on a copy just as it would on `env`."""
    with suppress(CopyError):
        return Snapshot(env) if episodes_are_independent(env) else None
    return None


def most_copies(snapshot: Snapshot[gymnasium.Env]) -> int:
    return max(1, min(MOST_COPIES, MOST_BYTES // snapshot.size))


def chooser(policy: Policy) -> Chooser:
    return lambda states: ask(policy, np.array(states)).tolist()


def play(
    envs: list[gymnasium.Env],
    choose: Chooser,
    seed: int,
    episodes: Iterable[int],
    limit: int | None,
) -> Iterator[Step]:
    """The steps of these episodes, which run one in each of `envs` at a time.

    A start depends on the seed and the episode's number alone. States are floats for a Box, names
    for Text, and otherwise integers, which can index a table.
    """
    actions, waiting, idle = action_range(envs[0]), iter(episodes), list(envs)
    space = envs[0].observation_space
    dtype = float if isinstance(space, Box) else str if isinstance(space, Text) else int
    running: list[tuple[gymnasium.Env, int, Array, int]] = []
    while True:
        for episode in islice(waiting, len(idle)):
            env = idle.pop()
            seen = env.reset(seed=reset_seed(seed, episode))[0]
            running.append((env, episode, np.array(seen, dtype).ravel(), 1))
        if not running:
            return
        chosen = choose([state for _, _, state, _ in running])
        stepping, running = running, []
        for (env, episode, state, age), action in zip(stepping, chosen, strict=True):
            if action not in actions:
                raise ValueError(
                    f"The policy chose {action!r}, but the actions are {list(actions)}. "
                    "Pass a function that turns its choices into these."
                )
            seen, reward, terminated, truncated, _ = env.step(int(action))
            after = np.array(seen, dtype).ravel()
            is_last = bool(terminated or truncated or age == limit)
            if is_last:
                idle.append(env)
            else:
                running.append((env, episode, after, age + 1))
            yield Step(episode, state, int(action), float(reward), after, bool(terminated), is_last)
