"""What a Gymnasium environment offers: its actions, its states and its time limit."""

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete, MultiBinary, MultiDiscrete, Text, Tuple

from rkrl_lab.tasks import Task

System = Task | gymnasium.Env
DEFAULT_MAX_STEPS = 1000  # for an environment with no time limit


def action_range(env: object) -> range:
    """The environment's actions, once its spaces are known to suit."""
    if not isinstance(env, gymnasium.Env):
        raise TypeError(
            f"Expected a task, such as rk.Acrobot(), or one environment from gymnasium.make(...), "
            f"not {env!r}."
        )
    state_width(env)
    if not isinstance(env.action_space, Discrete):
        raise ValueError(
            f"Actions must be Discrete, not {env.action_space}. Choose a few actions, and map "
            "numbers to them with gymnasium.wrappers.TransformAction."
        )
    first = int(env.action_space.start)
    return range(first, first + int(env.action_space.n))


def state_width(env: gymnasium.Env) -> int:
    """The number of columns in a state."""
    space = env.observation_space
    if isinstance(space, Box | Discrete | MultiDiscrete | MultiBinary | Text):
        return int(np.prod(space.shape or ()))
    if isinstance(space, Tuple) and all(isinstance(part, Discrete) for part in space):
        return len(space)
    raise ValueError(
        f"Observations must be a Box, Discrete, Text or a Tuple of Discrete, not {space}. "
        "Wrap the environment in gymnasium.wrappers.FlattenObservation."
    )


def layers(env: gymnasium.Env) -> list[gymnasium.Env]:
    """Each wrapper from the outside in, and then the environment itself."""
    return [env, *layers(env.env)] if isinstance(env, gymnasium.Wrapper) else [env]


def own_time_limit(system: System) -> int | None:
    if isinstance(system, Task):
        return system.max_steps
    timers = [layer for layer in layers(system) if isinstance(layer, gymnasium.wrappers.TimeLimit)]
    return min((timer._max_episode_steps for timer in timers), default=None)


def time_limit(system: System) -> int:
    """The most steps that an episode takes by default."""
    return own_time_limit(system) or DEFAULT_MAX_STEPS
