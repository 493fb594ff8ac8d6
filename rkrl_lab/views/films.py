"""An environment's own pictures of an episode."""

import io
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import gymnasium
from PIL import Image

from rkrl_lab.rollouts.frames import render_episode
from rkrl_lab.views.episodes import EPISODE_SEED

MAX_PICTURES = 250  # a longer episode skips some steps
MAX_SIZE = (480, 360)  # in pixels


class Footage(NamedTuple):
    """The pictures of an episode that have been made so far."""

    pictures: dict[int, bytes]  # a JPEG file, by the number of its step
    size: tuple[int, int]
    steps: int  # how far the film has got


def film_episode(env: gymnasium.Env, actions: Sequence[int], episode: int) -> Iterator[Footage]:
    """Play an episode's actions again, and yield the footage so far after each step."""
    last_step = len(actions)
    steps_per_picture = 1 + last_step // MAX_PICTURES
    pictures: dict[int, bytes] = {}
    for step, pixels in enumerate(render_episode(env, actions, EPISODE_SEED, episode)):
        if step % steps_per_picture == 0 or step == last_step:
            image = Image.fromarray(pixels).convert("RGB")
            image.thumbnail(MAX_SIZE)
            file = io.BytesIO()
            image.save(file, "jpeg", quality=80)
            pictures = pictures | {step: file.getvalue()}  # a new dict: earlier footage stays as is
        yield Footage(pictures, image.size, step)
