"""One episode, frame by frame."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import gymnasium
import numpy as np
from PIL import Image

from rkrl_lab._types import Array
from rkrl_lab.agent.estimator import RobustKBRL
from rkrl_lab.rollouts.evaluation import Evaluation
from rkrl_lab.rollouts.frames import render_episode
from rkrl_lab.rollouts.spaces import System
from rkrl_lab.tasks import Ending, Scene, Task
from rkrl_lab.views.attacks import wrapped
from rkrl_lab.views.caches import Job
from rkrl_lab.views.episodes import SEED
from rkrl_lab.views.slices import frozen, known_values

FRAMES_PER_SECOND = 50
MOST_FRAMES = 5000  # beyond which no frames are put between the steps
MOST_PICTURES = 250  # of a film
FILM_SIZE = (480, 360)


class Footage(NamedTuple):
    """An environment's own pictures of an episode, so far."""

    pictures: dict[int, bytes]  # JPEG files, by step
    size: tuple[int, int]
    steps: int


def filming(env: gymnasium.Env, run: Evaluation, episode: int) -> Job[Footage]:
    def frames() -> Iterator[Footage]:
        pictures, last = dict[int, bytes](), len(run.actions[episode])
        for step, pixels in enumerate(render_episode(env, run.actions[episode], SEED, episode)):
            if step % (1 + last // MOST_PICTURES) == 0 or step == last:
                image, file = Image.fromarray(pixels).convert("RGB"), io.BytesIO()
                image.thumbnail(FILM_SIZE)
                image.save(file, "jpeg", quality=80)
                pictures = pictures | {step: file.getvalue()}
            yield Footage(pictures, image.size, step)

    return Job(frames, Footage({}, FILM_SIZE, 0))


@dataclass(frozen=True, eq=False)
class Replay:
    episode: int
    steps: int  # that can be played so far, without the aftermath
    frames_per_step: int
    steps_per_second: float
    states: Array  # one a frame
    values: Array  # v of those
    total: float  # its return so far
    ending: Ending | None  # None while it is still being played out
    frames: int  # with the aftermath
    scene: Scene | None
    footage: Footage | None


def replay(
    agent: RobustKBRL, system: System, run: Evaluation, episode: int, footage: Footage | None
) -> Replay:
    trace = np.array(run.traces[episode], dtype=float).reshape(len(run.traces[episode]), -1)
    steps = footage.steps if footage else len(trace) - 1
    is_whole = run.finished[episode] and steps == len(trace) - 1
    states, scene, each, frames = trace, None, 1, steps
    if isinstance(system, Task):
        speed = system.steps_per_second
        if not agent.is_table_:  # whose states have none between them
            each = max(1, int(min(FRAMES_PER_SECOND / speed, MOST_FRAMES / system.max_steps)))
        if run.terminated[episode]:
            trace = np.vstack([trace, system.aftermath(trace[-1])])
        played = _in_between(trace, each, system.angles)
        states, scene, frames = played[: steps * each + 1], system.scene(played), len(played) - 1
    else:
        speed = system.metadata.get("render_fps") or FRAMES_PER_SECOND
    states, values = frozen(states, known_values(agent, states))
    total, ending = float(run.returns[episode]), run.endings[episode] if is_whole else None
    return Replay(
        episode, steps, each, speed, states, values, total, ending, frames, scene, footage
    )


def _in_between(trace: Array, each: int, angles: tuple[int, ...]) -> Array:
    """`each` states a step, for smooth motion. Angles take the short way round."""
    moves = wrapped(np.diff(trace, axis=0), angles)
    between = trace[:-1, None] + moves[:, None] * (np.arange(each) / each)[:, None]
    return wrapped(np.vstack([*between, trace[-1]]), angles)
