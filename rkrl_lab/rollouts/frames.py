"""Replaying an episode of `evaluate`, to get the environment's own pictures of it."""

import os
import sys
from collections.abc import Iterable, Iterator

import gymnasium
import numpy as np

from rkrl_lab._types import Array
from rkrl_lab.rollouts.gym_episodes import reset_seed
from rkrl_lab.rollouts.snapshots import CopyError, Snapshot


def can_render(env: gymnasium.Env) -> bool:
    """Whether the environment gives pictures. The only sure way to know is to ask for one."""
    frames = render_episode(env, actions=[], seed=0, episode=0)
    return next(frames, None) is not None


def render_episode(
    env: gymnasium.Env, actions: Iterable[int], seed: int, episode: int
) -> Iterator[Array]:
    """Yield an RGB frame of the start, and one after each action.

    `actions` is `Evaluation.actions[episode]`, and `seed` is the evaluation's. The actions are
    played again on a copy, so `env` needs no `render_mode`. If it cannot render, there are no
    frames.
    """
    if "rgb_array" not in env.unwrapped.metadata.get("render_modes", ()):
        return
    try:
        env = Snapshot(env).copy()
        env.unwrapped.render_mode = "rgb_array"
    except CopyError:
        # Play on the user's own object, but only if they have set it to render.
        if env.unwrapped.render_mode != "rgb_array":
            return
    _silence_pygame()

    env.reset(seed=reset_seed(seed, episode))
    try:
        yield np.array(env.unwrapped.render())
    except gymnasium.error.DependencyNotInstalled:
        return
    for action in actions:
        env.step(action)
        yield np.array(env.unwrapped.render())


def _silence_pygame() -> None:
    """On a Linux server, pygame would look for a screen and a loudspeaker, and print errors."""
    has_screen = "DISPLAY" in os.environ or "WAYLAND_DISPLAY" in os.environ
    if sys.platform == "linux" and not has_screen:
        os.environ.setdefault("SDL_VIDEODRIVER", "dummy")
        os.environ.setdefault("SDL_AUDIODRIVER", "dummy")
