"""An averager in the room with a wall."""

import numpy as np

from rkrl_lab._types import Array
from rkrl_lab.drawing.marks import Axis, Chart, Image, Line, Mark, Reading, Rule, Symbols
from rkrl_lab.drawing.painter import Artists, OptionalAxes, paint
from rkrl_lab.drawing.ticks import number
from rkrl_lab.theory.wall import GOAL, WALL_TIP, Room, cell_centres

PIXELS = 80
LOWEST = -1.6  # the value with the darkest colour
SIDE = Axis(limits=(0, 1), ticks={0: "0", 0.5: "0.5", 1: "1"})


def weights_chart(room: Room, point: Array) -> Chart:
    weights, behind = room.weights(point)[0], room.behind_the_wall(point)
    marks: list[Mark] = [Symbols(*room.centres.T, size=3, colour="muted")]
    for side, colour, name in (~behind, "blue", "in sight"), (behind, "pink", "behind"):
        used = side & (weights > 0)
        centres, shares = room.centres[used], weights[used]
        tips = [
            f"weight {share:.1%}, value {number(value, 0.01)}"
            for share, value in zip(shares, room.true_value(centres), strict=True)
        ]
        size = 34 * np.sqrt(shares)
        marks.append(Symbols(*centres.T, size=size, colour=colour, alpha=0.7, tips=tips, name=name))
    marks += _furniture(point, "ink", "paper")
    leak = f"{weights[behind].sum():.0%} behind the wall"
    return Chart(marks, SIDE, SIDE, title="Weights Φ(s)", subtitle=leak, equal=True, pointer="drag")


def values_chart(room: Room, point: Array, averaged: bool, bar: bool = True) -> Chart:
    value, name = (room.averaged_value, "Averaged") if averaged else (room.true_value, "True")
    ticks = {1 - tick / LOWEST: number(tick) for tick in (0, -0.5, -1, -1.5)}
    image = value(cell_centres(PIXELS)).reshape(PIXELS, PIXELS)
    heat = Image(image, (0, 1, 0, 1), limits=(LOWEST, 0), name="values")
    return Chart(
        [heat, *_furniture(point, "black", "white")],
        SIDE,
        SIDE,
        title=f"{name} value",
        subtitle=f"{number(value(point)[0], 0.01)} at s",
        equal=True,
        colour_bar=ticks if bar else None,
        pointer="drag",
        view="values",
        readings=[Reading(f"{name.lower()} value", image)],
        place=("x", "y"),
    )


def _furniture(point: Array, ink: str, rim: str) -> list[Mark]:
    return [
        Line([WALL_TIP[0]] * 2, [0, WALL_TIP[1]], colour=ink, width=3),
        Symbols(*GOAL, shape="★", size=14, colour="white", edge="black", tips=["the goal"]),
        Symbols(*point, shape="✖", size=11, colour=ink, edge=rim, handle=True, name="s"),
    ]


def plot_wall_section(room: Room, y: float, ax: OptionalAxes = None) -> Artists:
    """The true and averaged values in `theory.wall_example()`, along the line at height `y`.

    >>> _ = rk.plots.plot_wall_section(rk.theory.wall_example(), y=0.3)
    """
    x = np.linspace(0, 1, 400)
    points = np.c_[x, np.full_like(x, y)]
    marks: list[Mark] = [
        Line(x, room.true_value(points), colour="blue", label="true"),
        Line(x, room.averaged_value(points), colour="orange", label="averaged"),
    ]
    if y < WALL_TIP[1]:
        marks.insert(0, Rule(x=WALL_TIP[0], colour="faint", width=5, label="the wall"))
    return paint(Chart(marks, Axis(f"x, along the line y = {y:g}"), Axis("value")), ax, (5.5, 3))
