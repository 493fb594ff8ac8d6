"""An environment's own pictures of an episode that `evaluate` has run."""

import os
import sys
from collections.abc import Iterable, Iterator

import gymnasium
import numpy as np

from rkrl_lab._types import Array
from rkrl_lab.rollouts.gym_episodes import reset_seed
from rkrl_lab.rollouts.snapshots import CopyError, Snapshot


def can_render(env: gymnasium.Env) -> bool:
    return next(render_episode(env, [], 0, 0), None) is not None


def render_episode(
    env: gymnasium.Env, actions: Iterable[int], seed: int, episode: int
) -> Iterator[Array]:
    """An RGB frame of the start, and one after each action. None if `env` cannot render.

    `actions` is `Evaluation.actions[episode]`, and `seed` that of the evaluation. They are played
    again on a copy, so `env` needs no `render_mode`.
    """
    if "rgb_array" not in env.unwrapped.metadata.get("render_modes", ()):
        return
    try:
        env = Snapshot(env).copy()
        env.unwrapped.render_mode = "rgb_array"
    except CopyError:
        if env.unwrapped.render_mode != "rgb_array":
            return
    if sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY"} & set(os.environ):
        # pygame would search for a screen and a loudspeaker, and complain on stderr.
        os.environ.setdefault("SDL_VIDEODRIVER", "dummy")
        os.environ.setdefault("SDL_AUDIODRIVER", "dummy")
    env.reset(seed=reset_seed(seed, episode))
    try:
        yield np.array(env.unwrapped.render())
    except gymnasium.error.DependencyNotInstalled:
        return
    for action in actions:
        env.step(action)
        yield np.array(env.unwrapped.render())
