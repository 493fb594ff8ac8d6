"""The cliff grid."""

from collections.abc import Sequence
from itertools import cycle

import numpy as np

from rkrl_lab._types import Array
from rkrl_lab.drawing.colours import SERIES
from rkrl_lab.drawing.marks import Area, Arrows, Axis, Chart, Image, Line, Mark, Reading, Text
from rkrl_lab.drawing.painter import Artists, OptionalAxes, paint
from rkrl_lab.drawing.ticks import number, round_ticks
from rkrl_lab.theory import cliff as world
from rkrl_lab.theory.cliff import CLIFF, COLUMNS, GOAL, MOVES, ROWS, START, Cliff, Plan

BOX = -0.5, COLUMNS - 0.5, -0.5, ROWS - 0.5
CELL = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) / 2
RIM = 0.92 * np.vstack([CELL, CELL[0], [np.nan, np.nan]])
DIRECTIONS = "up", "down", "right", "left"
SMALLEST_CHANGE = 1e-5


def cliff_chart(plan: Plan, lowest: float, title: str) -> Chart:
    """`lowest` is the value with the darkest colour."""
    y, x = np.divmod(np.arange(len(plan.v)), COLUMNS)
    walkable, lowest = (y > 0) | (x == START), min(lowest, -1)

    def grid(values: Array) -> Array:
        return np.where(walkable, values, np.nan).reshape(ROWS, COLUMNS)

    rims = (np.c_[x, y][plan.route, None] + RIM).reshape(-1, 2)
    marks: list[Mark] = [
        Image(grid(plan.v), BOX, limits=(lowest, 0), name="values"),
        Area(CLIFF[[0, -1, -1, 0]] + CELL[:, 0], CELL[:, 1], colour="#3a3a3a"),
        Area(GOAL + CELL[:, 0], CELL[:, 1], colour="#1f8049"),
        Text([CLIFF.mean(), GOAL], [0, 0], ["the cliff", "goal"], colour="white", bold=True),
        Line(*rims.T, colour="#ff7a29", width=3, label="the route, if no step slips", name="route"),
    ]
    pale, best = plan.v > 0.45 * lowest, plan.q >= plan.q.max(axis=1, keepdims=True) - 1e-9
    for cells, ink in (walkable & pale, "black"), (walkable & ~pale, "white"):
        cell, action = np.nonzero(best & cells[:, None])
        middle, half = np.c_[x, y - 0.17][cell], 0.17 * MOVES[action]
        tails = middle - half * (best.sum(axis=1) == 1)[cell, None]  # tied arrows form a star
        marks.append(Arrows(*tails.T, *(middle + half).T, colour=ink, head=5, name=f"{ink} moves"))
        texts = [number(value, 0.1) for value in plan.v[cells]]
        marks.append(Text(x[cells], y[cells] + 0.2, texts, colour=ink, size=11, name=ink))
    return Chart(
        marks,
        Axis(limits=BOX[:2], ticks={START: "start"}),
        Axis(limits=BOX[2:], ticks={}),
        title=title,
        equal=True,
        colour_bar={1 - tick / lowest: text for tick, text in round_ticks(lowest, 0).items()},
        readings=[Reading(f"Q of {way}", grid(plan.q[:, a])) for a, way in enumerate(DIRECTIONS)],
    )


def changes_chart(history: Array, done: int, gamma: float) -> Chart:
    """The largest change in each of the first `done` sweeps, under what a contraction allows."""
    sweeps, changes = np.arange(1, len(history)), np.abs(np.diff(history, axis=0)).max(axis=1)
    most = changes[0] * gamma ** (sweeps - 1)
    found = sweeps[:done], changes[:done].clip(min=SMALLEST_CHANGE)
    marks = [
        Line(sweeps, most, colour="muted", dashed=True, width=1.5, label="at most", name="most"),
        Line(*found, colour="orange", dots=4, label="in fact", name="changes"),
    ]
    ticks = {SMALLEST_CHANGE: "0", 0.001: "0.001", 0.1: "0.1", 10: "10"}
    y = Axis("", (SMALLEST_CHANGE / 2, 100), ticks, "log")
    return Chart(marks, Axis("sweep", (0, len(history))), y, title="Largest change", grid=True)


def plot_cliff(cliff: Cliff, v: Array, beta: float, ax: OptionalAxes = None) -> Artists:
    """Values `v` (45,) on `theory.cliff_example()`, the robust greedy actions, and their route.

    >>> _ = rk.plots.plot_cliff(rk.theory.cliff_example(), np.zeros(45), beta=0.1)
    """
    title = f"Values and best actions at β = {beta:g}"
    return paint(cliff_chart(world.plan_from(cliff, v, beta), v.min(), title), ax, (6.4, 3.8))


def plot_cliff_returns(betas: Sequence[float], ax: OptionalAxes = None) -> Artists:
    """A policy planned on firm ground for each of `betas`, against how often steps really slip.

    >>> _ = rk.plots.plot_cliff_returns([0, 0.1])
    """
    slips = np.linspace(0, 0.2, 21)
    marks = [
        Line(slips, world.returns_when_slipping(beta, slips), colour=colour, label=f"β = {beta:g}")
        for beta, colour in zip(betas, cycle(SERIES))
    ]
    x, y = Axis("true chance of a slip"), Axis("expected discounted return")
    return paint(Chart(marks, x, y, title="Policies planned on firm ground", grid=True), ax)
