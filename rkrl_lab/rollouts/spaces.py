"""What a Gymnasium environment offers: its actions, its states and its time limit."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete, Space, Text, Tuple
from gymnasium.vector.utils import create_empty_array
from gymnasium.wrappers import FlattenObservation, TimeLimit

from rkrl_lab._types import Array
from rkrl_lab.data.observations import split_into_columns
from rkrl_lab.tasks import Task

System = Task | gymnasium.Env
DEFAULT_MAX_STEPS = 1000  # for an environment with no time limit
NUMERIC_SPACES = (Box, Discrete, MultiDiscrete, MultiBinary)


def action_range(env: object) -> range:
    """Return the environment's actions. Refuse an environment whose spaces we cannot use."""
    if not isinstance(env, gymnasium.Env):
        raise TypeError(
            f"Expected a task, such as rk.Acrobot(), or one environment from gymnasium.make(...), "
            f"not {env!r}."
        )
    state_width(env)  # refuses observations that we cannot use
    if not isinstance(env.action_space, Discrete):
        raise ValueError(
            f"Actions must be Discrete, not {env.action_space}. Choose a few actions, and map "
            "numbers to them with gymnasium.wrappers.TransformAction."
        )
    first = int(env.action_space.start)
    return range(first, first + int(env.action_space.n))


def state_width(env: gymnasium.Env) -> int:
    """Return the number of columns in a state."""
    space = env.observation_space
    if isinstance(space, Text):
        return 1
    parts = _simple_spaces(space)
    if not parts or not all(isinstance(part, NUMERIC_SPACES) for part in parts):
        raise ValueError(
            "Observations must be Text, or numbers of a fixed shape: a Box, Discrete, "
            f"MultiDiscrete or MultiBinary, or a Dict or Tuple of those. They are {space}. "
            "Turn them into a Box with gymnasium.wrappers.TransformObservation."
        )
    return sum(math.prod(part.shape or ()) for part in parts)


def state_names(env: gymnasium.Env) -> list[str] | None:
    """Return the names of a state's columns, or None if the environment gives none."""
    if isinstance(env.observation_space, Dict):
        return column_names(env.observation_space)
    names = list(getattr(env.unwrapped, "state_names", ()))
    if len(names) == state_width(env) and flattened_dict(env) is None:
        return names
    return None


def column_names(space: Dict) -> list[str]:
    """Name the columns of a Dict observation just as `Transitions.from_episodes` does."""
    return list(split_into_columns(create_empty_array(space)))


def flattened_dict(env: gymnasium.Env) -> Dict | None:
    """If the observations are those of a Dict space after FlattenObservation, return that space."""
    for layer in layers(env):
        if layer.observation_space is not env.observation_space:
            break  # a wrapper further out has changed the observations
        if isinstance(layer, FlattenObservation) and isinstance(layer.env.observation_space, Dict):
            return layer.env.observation_space
    return None


def state_reader(space: Space) -> Callable[[Any], Array]:
    """Return a function that turns one observation of this space into a state: a new vector.

    A state holds floats if any part is a Box, and a name for Text. Otherwise it holds integers,
    so that a policy can use them to index a table.
    """
    dtype: type = int
    if isinstance(space, Text):
        dtype = str
    elif any(isinstance(part, Box) for part in _simple_spaces(space)):
        dtype = float

    def read_whole(observation: Any) -> Array:
        return np.array(observation, dtype).ravel()

    def read_parts(observation: Any) -> Array:
        return np.concatenate([read_whole(part) for part in _simple_parts(space, observation)])

    # For speed: NumPy reads a tuple of single numbers in one call.
    if isinstance(space, Tuple) and all(isinstance(part, Discrete) for part in space):
        return read_whole
    return read_parts if isinstance(space, Dict | Tuple) else read_whole


def _simple_spaces(space: Space) -> list[Space]:
    """List the spaces inside any nest of Dict and Tuple spaces, in order."""
    if not isinstance(space, Dict | Tuple):
        return [space]
    parts = space.values() if isinstance(space, Dict) else space.spaces
    return [simple for part in parts for simple in _simple_spaces(part)]


def _simple_parts(space: Space, observation: Any) -> Iterator[Any]:
    """Yield the observation's value for each of `_simple_spaces`, in the space's order."""
    if isinstance(space, Dict):
        for key, part in space.items():
            yield from _simple_parts(part, observation[key])
    elif isinstance(space, Tuple):
        for part, value in zip(space.spaces, observation, strict=True):
            yield from _simple_parts(part, value)
    else:
        yield observation


def layers(env: gymnasium.Env) -> list[gymnasium.Env]:
    """List each wrapper from the outside in, and then the environment itself."""
    if isinstance(env, gymnasium.Wrapper):
        return [env, *layers(env.env)]
    return [env]


def own_time_limit(system: System) -> int | None:
    """Return the most steps that the system allows an episode, or None if it has no limit."""
    if isinstance(system, Task):
        return system.max_steps
    limits = [layer._max_episode_steps for layer in layers(system) if isinstance(layer, TimeLimit)]
    return min(limits, default=None)


def time_limit(system: System) -> int:
    """Return the most steps that `evaluate` gives an episode by default."""
    return own_time_limit(system) or DEFAULT_MAX_STEPS
