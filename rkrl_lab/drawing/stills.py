"""A moving picture, stopped at one frame."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rkrl_lab.drawing.marks import Banner, Chart, Film, Mark, Picture, Strokes, Trail


def still(picture: Picture, frame: int | None = None, charts: Sequence[str] = ()) -> Picture:
    """The picture at `frame`, by default the last. It keeps only `charts`, if they are given."""
    if kept := {name: chart for name, chart in picture.charts.items() if name in charts}:
        aspect = 1.2 * len(kept) + 0.4
        picture = replace(picture, charts=kept, rows=(), widths=(), heights=(), aspect=aspect)
    if frame is None or not (clock := picture.playback):
        return picture
    step = min(clock.steps, frame // clock.frames_per_step)
    stopped = {name: _chart_until(chart, frame + 1) for name, chart in picture.charts.items()}
    return replace(picture, charts=stopped, note=f"{clock.name}, step {step}. {picture.note}")


def _chart_until(chart: Chart, end: int) -> Chart:
    begun = [mark for mark in chart.marks if not isinstance(mark, Banner) or mark.frame < end]
    pan = None if chart.pan is None else chart.pan[:end]
    return replace(chart, marks=[_mark_until(mark, end) for mark in begun], pan=pan)


def _mark_until(mark: Mark, end: int) -> Mark:
    match mark:
        case Strokes():
            return replace(mark, ends=np.atleast_2d(mark.ends)[:end])
        case Trail():
            x, y, joined = (part[:end] for part in np.broadcast_arrays(mark.x, mark.y, mark.joined))
            return replace(mark, x=x, y=y, joined=joined)
        case Film():
            return replace(mark, pictures=mark.pictures[: int(np.searchsorted(mark.frames, end))])
    return mark
