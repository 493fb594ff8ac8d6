"""The L1 ball among distributions on three outcomes."""

from dataclasses import replace
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike

from rkrl_lab._types import Array
from rkrl_lab.drawing.marks import Area, Arrows, Axis, Bars, Chart, Line, Mark, Symbols, Text
from rkrl_lab.drawing.painter import Artists, OptionalAxes, paint
from rkrl_lab.drawing.ticks import number, padded
from rkrl_lab.theory.ball import Ball, worst_values

CORNERS = np.array([[0, 0], [0.5, 0.75**0.5], [1, 0]])
NAMES = "ABC"


def distribution_at(x: float, y: float) -> Array:
    """The distribution drawn at a point, or one on the edge for a point outside."""
    p = np.linalg.solve(np.vstack([CORNERS.T, np.ones(3)]), [x, y, 1]).clip(min=0)
    return p / p.sum()


def simplex_chart(ball: Ball) -> Chart:
    nominal, worst = ball.p @ CORNERS, ball.worst @ CORNERS
    names = [f"{name}: z = {number(z)}" for name, z in zip(NAMES, ball.z, strict=True)]
    levels = _level_lines(ball.z, np.linspace(ball.z.min(), ball.z.max(), 12)[1:-1]).T
    corners = (ball.corners @ CORNERS).T
    marks: list[Mark] = [
        Area(*CORNERS.T, colour="stage", edge="muted"),
        Line(*levels, colour="faint", width=1, label="equal value", name="levels"),
        Area(*corners, colour="blue", alpha=0.2, edge="blue", label="the ball", name="ball"),
        Text([0.06, 0.5, 0.94], [-0.07, 0.93, -0.07], names),
    ]
    if np.linalg.norm(worst - nominal) > 0.06:
        marks.append(Arrows(*nominal, *(worst + 0.2 * (nominal - worst)), colour="pink"))
    handle = Symbols(*nominal, size=10, colour="blue", edge="paper", handle=True)
    marks += [
        Symbols(*worst, shape="✖", size=14, colour="pink", label="worst q", name="worst"),
        replace(handle, label="nominal p", name="nominal"),
    ]
    x, y = Axis(limits=(-0.12, 1.12)), Axis(limits=(-0.13, 0.99))
    return Chart(marks, x, y, title="All distributions", equal=True, frame=False, pointer="drag")


def _level_lines(z: Array, levels: Array) -> Array:
    """Where q·z takes each level, as segments across the triangle with a gap after each."""
    points = [np.full(2, np.nan)]
    for level in levels:
        for i, j in combinations(range(3), 2):
            if (z[i] < level) != (z[j] < level):
                share = (level - z[i]) / (z[j] - z[i])
                points.append((1 - share) * CORNERS[i] + share * CORNERS[j])
        points.append(points[0])
    return np.array(points)


def outcomes_chart(ball: Ball) -> Chart:
    marks: list[Mark] = []
    sides = (("nominal", "p", ball.p, -0.22, "blue"), ("worst", "q", ball.worst, 0.22, "pink"))
    for name, letter, q, shift, colour in sides:
        x, label = np.arange(3) + shift, f"{name} {letter}"
        tips = [f"{label} of {outcome}: {q[k]:.3f}" for k, outcome in enumerate(NAMES)]
        marks.append(Bars(x, q, width=0.42, colour=colour, label=label, name=name, tips=tips))
        marks.append(Text(x, q + 0.04, [f"{share:.2f}" for share in q], size=10, colour=colour))
    across = Axis("outcome", (-0.55, 2.55), dict(enumerate(NAMES)))
    up = Axis("probability", (0, 1.1), {0: "0", 0.5: "0.5", 1: "1"})
    moved = np.abs(ball.worst - ball.p).sum() / 2
    return Chart(marks, across, up, title=f"Mass moved: {number(moved, 0.001)}")


def worst_value_chart(p: ArrayLike, z: ArrayLike, up_to: float = 2) -> Chart:
    """The curve ends at `up_to`, so that a slider draws it."""
    betas, values = worst_values(p, z, up_to)
    nominal, worst = (number(value, 0.01) for value in values[[0, -1]])
    level = [values[0]] * 2
    marks = [
        Line([0, 2], level, colour="blue", dashed=True, width=1.5, label=f"p·z = {nominal}"),
        Line(betas, values, colour="pink", dots=5, label=f"q·z = {worst}", name="worst"),
    ]
    x = Axis("β", (-0.05, 2.05), {beta / 2: f"{beta / 2:g}" for beta in range(5)})
    y = Axis("value", padded(np.asarray(z, dtype=float)))
    return Chart(marks, x, y, title="The worst value", grid=True)


def plot_worst_value(p: ArrayLike, z: ArrayLike, ax: OptionalAxes = None) -> Artists:
    """The worst value of outcomes `z` with chances `p`, against β. At a dot, one runs out.

    >>> _ = rk.plots.plot_worst_value([0.2, 0.5, 0.3], [0, 6, 10])
    """
    return paint(worst_value_chart(p, z), ax, (5, 3.2))
