"""The lab's two value surfaces, with the marked state, its paths and the playing episode."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rkrl_lab._types import Array
from rkrl_lab.drawing.marks import Axis, Chart, Line, Mark, Reading, Symbols, Trail
from rkrl_lab.drawing.shapes import stroke_outline
from rkrl_lab.drawing.ticks import number, shorten, shorten_all
from rkrl_lab.plots.values import ValueScale, glyph_cells, policy_marks, slice_axes, surface_marks
from rkrl_lab.plots.worst_case import state_mark
from rkrl_lab.views.overview import Values
from rkrl_lab.views.replays import Replay
from rkrl_lab.views.slices import Slice, Surface

Camera = tuple[float, float] | None
TAIL = 6  # steps, behind the playing state
SIDES = ("nominal", "robust")  # their colours


def beta_text(beta: float) -> str:
    return f"β = {beta:.6g}"


def surface_chart(view: Values, side: int, camera: Camera, replay: Replay | None = None) -> Chart:
    """Side 0 is β = 0, and depends on no other β. Side 1 shows what β changes."""
    plane, surface = view.plane, (view.baseline, view.robust)[side]
    scale, cells = ValueScale(view.baseline.heat, view.lowest), glyph_cells(plane)
    drawn = surface
    if plane.is_line:  # a curve's height follows the scale, as a relief's does
        drawn = Surface(scale(surface.heat), scale(surface.values), surface.actions)
    marks = surface_marks(plane, drawn, scale, SIDES[side])
    for stroke in view.landmarks:
        outline = stroke_outline(stroke.ends, stroke.width, stroke.round)
        marks.append(Line(*outline.T, width=1, colour="white", alpha=0.75))
    differs = surface.actions != view.baseline.actions
    same = policy_marks(plane, drawn, view.actions, cells & ~differs)
    if side:
        marks += [replace(mark, label="") for mark in same]
        marks += policy_marks(plane, drawn, view.actions, cells & differs, differing=True)
        marks.append(Symbols([], [], colour="#ff9d3c", size=7, label="action differs"))
        marks += [] if plane.is_line else _paths(view)
    else:
        marks += same
    if replay:
        x, y = plane.project(replay.states)
        joined = not (plane.is_table and plane.is_line) and unbroken(
            plane, replay.states, view.angles
        )
        y, tail = scale(replay.values) if plane.is_line else y, TAIL * replay.frames_per_step
        marks.append(
            Trail(
                x, y, colour=SIDES[side], edge="white", length=tail, joined=joined, name="playing"
            )
        )
    x, y = plane.project(view.attack.state)
    marks.append(state_mark(x, scale(view.state_values[side]) if plane.is_line else y))

    name, camera = beta_text(view.beta * side), None if plane.is_line else camera
    across, up = slice_axes(plane)
    if plane.is_line:
        up = Axis("value", (-0.06, 1.06), scale.ticks())
    elif side and not camera:
        up = Axis(limits=up.limits, ticks={})  # its neighbour's serve
    words = shorten_all(view.actions.names, 30)
    return Chart(
        marks,
        across,
        up,
        title=f"Value at {name}",
        title_colour=SIDES[side],
        colour_bar=scale.ticks() if side and not plane.is_line else None,
        camera=camera,
        pointer="drag",
        view="values",
        place=[*(shorten(column) for column in plane.names), *_held(plane)],
        centres=plane.centres,
        readings=[
            Reading(f"value at {name}", surface.values, colour=SIDES[side]),
            Reading(f"action at {name}", surface.actions.astype("f4"), words, SIDES[side]),
        ],
    )


def unbroken(plane: Slice, states: Array, angles: Sequence[int]) -> Array:
    """Whether each state is joined to the one before: not where an angle on show wraps round."""
    shown = [column for column in plane.axes if column in angles]
    return np.r_[True, (abs(np.diff(states[:, shown], axis=0)) < np.pi).all(axis=1)]


def _paths(view: Values) -> list[Mark]:
    marks: list[Mark] = []
    for states, label, colour, edge in (
        (view.attack.nominal_path, "nominal path", "white", "#22262b"),
        (view.attack.worst_path, "worst", "adversary", "white"),
    ):
        gaps = np.flatnonzero(~unbroken(view.plane, states, view.angles))
        x, y = (np.insert(along, gaps, np.nan) for along in view.plane.project(states))
        marks.append(
            Line(x, y, width=1.3, dots=3, colour=colour, edge=edge, label=label, name=label)
        )
    return marks


def _held(plane: Slice) -> list[str]:
    names = shorten_all(plane.state_names, 18)
    held = [f"{names[k]} = {number(x)}" for k, x in enumerate(plane.through) if k not in plane.axes]
    return [", ".join(held[:8]) + ", …" * (len(held) > 8)] if held else []
