"""The cells of a grid world: their borders, their numbers, and where episodes end."""

from typing import Any

import numpy as np

from rkrl_lab._types import Array
from rkrl_lab.drawing.marks import Line, Mark, Symbols, Text
from rkrl_lab.drawing.ticks import number
from rkrl_lab.views.names import state_name
from rkrl_lab.views.slices import Slice

ROOM = np.array([220, 200])  # about the width and height of a chart, in pixels
DROP = 0.12  # of a cell: how far its symbol gives way to its number
LETTER = 5.5  # the width of a digit, in pixels


def cell_steps(plane: Slice) -> Array:
    """A cell's width and height, in the units of the axes."""
    return np.asarray(np.ptp(plane.limits, axis=1) / plane.x.shape[::-1])


def cell_size(plane: Slice) -> float:
    """Its shorter side, in pixels."""
    return float(min(ROOM / plane.x.shape[::-1]))


def board_marks(plane: Slice) -> list[Mark]:
    """The borders of the cells, and the ends. If some pay more than others, the best are stars."""
    (left, right), (bottom, top), (rows, columns) = *plane.limits, plane.x.shape
    lines = [[x, bottom, x, top, np.nan, 0] for x in np.linspace(left, right, columns + 1)]
    lines += [[left, y, right, y, np.nan, 0] for y in np.linspace(bottom, top, rows + 1)]
    marks: list[Mark] = [Line(*np.reshape(lines, (-1, 2)).T, width=0.6, colour="muted", alpha=0.5)]
    states, rewards = plane.ends
    best = rewards == rewards.max(initial=-np.inf)
    best &= not best.all()
    (x, y), drop = plane.project(states), DROP * cell_steps(plane)[1]
    size = np.clip(0.4 * cell_size(plane), 5, 14)
    for some, shape, colour, label in (~best, "■", "muted", "end"), (best, "★", "green", "best"):
        tips = [
            f"state {state_name(plane.data, state)}\nepisodes end here, reward {number(reward)}"
            for state, reward in zip(states[some], rewards[some], strict=True)
        ]
        if tips:
            style: dict[str, Any] = {"shape": shape, "colour": colour, "name": f"{label} cells"}
            marks.append(Symbols(x[some], y[some] - drop, size=size, tips=tips, **style))
    return marks


def number_marks(plane: Slice, values: Array, heights: Array) -> list[Mark]:
    """Each cell's value and each end's reward, if there is room to write them."""
    known, (ends, rewards) = np.isfinite(values), plane.ends
    width, height = (ROOM / values.shape[::-1]).tolist()
    if not known.any() or min(width, height - 6) < 3 * LETTER:
        return []
    size = 10 ** np.floor(np.log10(abs(values[known]).max() or 1))
    for precision in size / 100, size / 10:
        texts = np.array([number(value, precision) for value in values[known]])
        if max(map(len, texts)) * LETTER <= width:
            break
    else:
        return []
    lift, is_pale = 0.28 * cell_steps(plane)[1], heights[known] > 0.55
    (end_x, end_y), x, y = plane.project(ends), plane.x[known], plane.y[known] + lift
    words = [f"{'end: ' * (width > 8 * LETTER)}{number(reward)}" for reward in rewards]
    marks: list[Mark] = [Text(end_x, end_y + lift, words, size=9, name="end rewards")]
    for some, ink in (is_pale, "black"), (~is_pale, "white"):
        marks.append(Text(x[some], y[some], [*texts[some]], colour=ink, size=9, name=ink))
    return marks
