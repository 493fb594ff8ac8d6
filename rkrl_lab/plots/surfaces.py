"""The lab's two value surfaces, with the marked state, its paths and the playing episode."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rkrl_lab._types import Array
from rkrl_lab.drawing.marks import Chart, Line, Mark, Reading, Trail
from rkrl_lab.drawing.shapes import stroke_outline
from rkrl_lab.drawing.ticks import number, shorten, shorten_all
from rkrl_lab.plots.grids import cell_steps
from rkrl_lab.plots.values import state_mark, values_chart
from rkrl_lab.views.grids import Grid
from rkrl_lab.views.names import state_name
from rkrl_lab.views.overview import ValueView
from rkrl_lab.views.replays import Replay
from rkrl_lab.views.slices import FLAT, Slice

Camera = tuple[float, float] | None
TAIL = 6  # steps, behind the playing state
SIDES = ("blue", "orange")  # the colours of β = 0 and of β


def beta_text(beta: float) -> str:
    return f"β = {beta:.3g}"


def surface_chart(view: ValueView, side: int, camera: Camera, run: Replay | None = None) -> Chart:
    """Side 0 is β = 0, and depends on no other β. Side 1 shows what β changes.

    Each has its own scale, since β may lower all values by far more than they differ.
    """
    plane, surface, colour = view.plane, (view.baseline, view.robust)[side], SIDES[side]
    chart = values_chart(plane, surface, view.actions, colour, twin=view.baseline if side else None)
    marks = list(chart.marks)
    for stroke in view.landmarks:
        outline = stroke_outline(stroke.ends, stroke.width, stroke.round)
        marks.append(Line(*outline.T, width=1, colour="white", alpha=0.75))
    if side and not plane.is_line:
        marks += _paths(view)
    if run:
        x, y = plane.project(run.states)
        y, tail = run.values if plane.is_line else y, TAIL * run.frames_per_step
        joined = not plane.is_table and unbroken(plane, run.states, view.angles)
        marks.append(
            Trail(x, y, colour=colour, edge="white", length=tail, joined=joined, name="playing")
        )
    x, y = plane.project(view.attack.state)
    if plane.is_line:
        y = np.array([view.state_values[side]])
    elif plane.is_grid:  # in the cell's corner, to hide neither its number nor its arrow
        x, y = np.array([x, y]) - 0.3 * cell_steps(plane)[:, None]

    name, camera = beta_text(view.beta * side), None if plane.is_line else camera
    words = shorten_all(view.actions.names, 30)
    readings = [
        Reading(f"value at {name}", surface.values, colour=colour),
        Reading(f"action at {name}", surface.actions.astype("f4"), words, colour),
    ]
    is_named = isinstance(plane, Grid) or plane.data.state_labels is not None
    return replace(
        chart,
        marks=[*marks, state_mark(x, y)],
        title=f"Value at {name}",
        title_colour=colour,
        subtitle=chart.subtitle or (_drop_words(view) if side else ""),
        camera=camera,
        pointer="drag",
        view="values",
        place=[] if is_named else [*map(shorten, plane.names), *_held(plane)],
        centres=plane.centres,
        readings=[_state_reading(plane), *readings] if is_named and not side else readings,
    )


def _drop_words(view: ValueView) -> str:
    """What the two maps' colours cannot show."""
    drops = (view.baseline.heat - view.robust.heat)[view.plane.coverage > 0.5]
    is_lower = len(drops) and drops.mean() > FLAT * np.nanmax(abs(view.baseline.heat))
    return f"{number(drops.mean())} lower on average" if is_lower else "no lower"


def _state_reading(plane: Slice) -> Reading:
    names = [shorten(state_name(plane.data, s), 60) for s in plane.states_at(plane.x, plane.y)]
    cells = np.arange(len(names), dtype="f4").reshape(plane.x.shape)
    return Reading("state", cells, names)


def unbroken(plane: Slice, states: Array, angles: Sequence[int]) -> Array:
    """Whether each state is joined to the one before: not where an angle on show wraps round."""
    shown = [column for column in plane.axes if column in angles]
    return np.r_[True, (abs(np.diff(states[:, shown], axis=0)) < np.pi).all(axis=1)]


def _paths(view: ValueView) -> list[Mark]:
    marks: list[Mark] = []
    styles = ("nominal path", "white", "#22262b"), ("worst", "pink", "white")
    for states, (label, colour, edge) in zip(view.attack.paths, styles, strict=False):
        gaps = np.flatnonzero(~unbroken(view.plane, states, view.angles))
        x, y = (np.insert(along, gaps, np.nan) for along in view.plane.project(states))
        marks.append(
            Line(x, y, width=1.3, dots=3, colour=colour, edge=edge, label=label, name=label)
        )
    return marks


def _held(plane: Slice) -> list[str]:
    names = shorten_all(plane.data.state_names, 18)
    held = [f"{names[k]} = {number(x)}" for k, x in enumerate(plane.through) if k not in plane.axes]
    return [", ".join(held[:8]) + ", …" * (len(held) > 8)] if held else []
