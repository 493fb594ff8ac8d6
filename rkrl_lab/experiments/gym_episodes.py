"""Episodes in any Gymnasium environment with Box observations and Discrete actions."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete

from rkrl_lab._types import Array

Policy = Callable[[Array], Any]


class Step(NamedTuple):
    state: Array
    action: int
    reward: float
    next_state: Array
    terminated: bool


def as_policy(agent: Any) -> Policy:
    policy = getattr(agent, "predict", agent)
    if not callable(policy):
        raise TypeError(f"Expected an agent or a function from states to actions, not {agent!r}.")
    return policy


def action_range(env: Any) -> range:
    """The environment's actions, once its spaces are known to suit."""
    if not isinstance(env, gymnasium.Env):
        raise TypeError(
            f"Expected a task, such as rk.Acrobot(), or one environment from gymnasium.make(...), "
            f"not {env!r}."
        )
    if not isinstance(env.observation_space, Box):
        raise ValueError(
            f"Observations must be a Box, not {env.observation_space}. "
            "Wrap the environment in gymnasium.wrappers.FlattenObservation."
        )
    if not isinstance(env.action_space, Discrete):
        raise ValueError(
            f"Actions must be Discrete, not {env.action_space}. Choose a few actions, and map "
            "numbers to them with gymnasium.wrappers.TransformAction."
        )
    first = int(env.action_space.start)
    return range(first, first + int(env.action_space.n))


def play(env: gymnasium.Env, policy: Policy, seed: int, episode: int) -> Iterator[Step]:
    """One episode, whose start depends on the seed and the episode's number alone."""
    actions = action_range(env)
    reset_seed = int(np.random.SeedSequence([seed, episode]).generate_state(1)[0])
    state = np.array(env.reset(seed=reset_seed)[0], dtype=float).ravel()
    while True:
        chosen = np.ravel(policy(state[None].copy())).tolist()
        if len(chosen) != 1 or chosen[0] not in actions:
            raise ValueError(
                f"The policy chose {chosen}, but the actions are {list(actions)}. "
                "Pass a function that turns its choices into these."
            )
        observation, reward, terminated, truncated, _ = env.step(int(chosen[0]))
        next_state = np.array(observation, dtype=float).ravel()
        yield Step(state, int(chosen[0]), float(reward), next_state, bool(terminated))
        if terminated or truncated:
            return
        state = next_state
