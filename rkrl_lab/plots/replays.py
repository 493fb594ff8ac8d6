"""One episode under each policy."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rkrl_lab.drawing.marks import Axis, Banner, Chart, Film, Playback, Symbols, Trail
from rkrl_lab.drawing.ticks import number, padded, shorten
from rkrl_lab.plots.grids import board_marks
from rkrl_lab.plots.scenes import scene_chart
from rkrl_lab.plots.surfaces import SIDES, beta_text, unbroken
from rkrl_lab.plots.values import slice_axis
from rkrl_lab.tasks.base import default_ending
from rkrl_lab.views.episodes import EPISODES
from rkrl_lab.views.names import state_name
from rkrl_lab.views.overview import RolloutView, ValueView
from rkrl_lab.views.replays import Replay

WIDEST_SCENE = 1.7
ENDING_COLOURS = {True: "green", False: "red", None: "muted"}


def run_chart(view: ValueView, rollouts: RolloutView, side: int) -> Chart:
    """The task's mechanism, the environment's own pictures, or else the path."""
    replay = rollouts.replays[side]
    if replay.scene:
        chart = scene_chart(replay.scene, WIDEST_SCENE)
    elif footage := replay.footage:
        x, y = (Axis(limits=(0, size)) for size in footage.size)
        film = Film([*footage.pictures.values()], [*footage.pictures], name="film")
        chart = Chart([film], x, y, equal=True, frame=False)
    else:
        chart = _path_chart(view, rollouts.replays, side)
    marks, title = list(chart.marks), f"{beta_text(view.beta * side)}: playing…"
    if replay.ending:
        reason, success = replay.ending
        has_moved = np.diff(replay.states[-2:], axis=0).any()  # or its last state is a stand-in
        if view.plane.is_table and has_moved and replay.ending == default_ending(terminated=True):
            reason = f"it ended in state {shorten(state_name(view.plane.data, replay.states[-1]))}"
        words, frame = f"Step {replay.steps:,}: {reason}", replay.steps * replay.frames_per_step
        marks.append(Banner(words, frame, colour=ENDING_COLOURS[success], name="ending"))
        title = f"{beta_text(view.beta * side)}: this run earns {number(replay.total)}"
    return replace(chart, marks=marks, title=title, title_colour=SIDES[side], view="rollouts")


def _path_chart(view: ValueView, replays: Sequence[Replay], side: int) -> Chart:
    plane, names = view.plane, view.plane.names
    paths = [np.array(plane.project(replay.states)) for replay in replays]
    if plane.is_line:
        names = "step", names[0]
        times = [np.arange(len(replay.states)) / replay.frames_per_step for replay in replays]
        paths = [np.array([steps, path[0]]) for steps, path in zip(times, paths, strict=True)]
    x, y = (Axis(names[k], padded(np.hstack(paths)[k], margin=0.1)) for k in (0, 1))
    if plane.is_grid:
        x, y = slice_axis(plane, 0), slice_axis(plane, 1)
    elif plane.data.state_labels is not None:
        y = slice_axis(plane, 0)
    joined = unbroken(plane, replays[side].states, view.angles)
    marks = [
        *(board_marks(plane) if plane.is_grid else []),
        Symbols(*paths[side][:, 0], colour="paper", edge="muted", size=6),
        Trail(*paths[side], colour=SIDES[side], joined=joined, name="path"),
    ]
    return Chart(marks, x, y, grid=not plane.is_grid)


def playback(rollouts: RolloutView, key: str) -> Playback:
    """It stops short at the end of what is known of an unfinished episode."""
    first = rollouts.replays[0]
    name = f"Episode {first.episode + 1}"
    if rollouts.is_typical and rollouts.pairs:
        count = len(rollouts.pairs.alike())
        name += f" (like {count} of {EPISODES})" if count < EPISODES else " (typical)"
    unfinished = [replay.frames for replay in rollouts.replays if not replay.ending]
    return Playback(
        f"{key} {first.episode}",
        name,
        min(unfinished, default=max(replay.frames for replay in rollouts.replays)),
        max(replay.steps for replay in rollouts.replays),
        first.frames_per_step,
        first.steps_per_second,
    )
