"""An averager in the room with a wall."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from rkrl_lab.plots.style import ADVERSARY, MUTED, NOMINAL, ROBUST, axes_or_new, heading
from rkrl_lab.plots.worst_case import mark_state
from rkrl_lab.theory.wall import GOAL, WALL_TIP, Room, cell_centres

PIXELS = 60


def plot_wall_weights(room: Room, point: Any, ax: Axes | None = None) -> list[Artist]:
    """A disc on each representative, whose area is its weight. Red ones are behind the wall."""
    ax = axes_or_new(ax, (3.6, 3.6))
    weights, (x, y) = room.weights(point)[0], room.centres.T
    across = ((x < WALL_TIP[0]) != (point[0] < WALL_TIP[0])) & ((y + point[1]) / 2 < WALL_TIP[1])
    colours = np.where(across, ADVERSARY, NOMINAL).tolist()
    return [
        *ax.plot(x, y, ".", ms=2, color=MUTED),
        ax.scatter(x, y, 500 * weights, colours, alpha=0.7, lw=0),
        heading(ax, f"Weights Φ(s)\n{weights[across].sum():.0%} behind the wall"),
        *_room(ax, point),
    ]


def plot_wall_values(
    room: Room, point: Any, averaged: bool, ax: Axes | None = None
) -> list[Artist]:
    ax = axes_or_new(ax, (3.6, 3.6))
    value, name = (room.averaged_value, "Averaged") if averaged else (room.true_value, "True")
    image = value(cell_centres(PIXELS)).reshape(PIXELS, PIXELS)
    return [
        ax.imshow(image, extent=(0, 1, 0, 1), origin="lower", vmin=-1.6, vmax=0, cmap="viridis"),
        heading(ax, f"{name} value\n{value(point)[0]:.2f} at s".replace("-", "−")),
        *_room(ax, point),
    ]


def plot_wall_section(room: Room, y: float, ax: Axes | None = None) -> list[Artist]:
    """Both values along a horizontal line."""
    ax = axes_or_new(ax, (5.5, 3))
    x = np.linspace(0, 1, 400)
    points = np.c_[x, np.full_like(x, y)]
    ax.set(xlabel=f"x, along the line y = {y:g}", ylabel="value")
    return [
        ax.axvline(WALL_TIP[0], color="black", lw=4, alpha=0.2, label="the wall"),
        *ax.plot(x, room.true_value(points), color=NOMINAL, label="true"),
        *ax.plot(x, room.averaged_value(points), color=ROBUST, label="averaged"),
        ax.legend(),
    ]


def _room(ax: Axes, point: Any) -> list[Artist]:
    ax.set(xlim=(0, 1), ylim=(0, 1), aspect="equal", xticks=[0, 0.5, 1], yticks=[])
    return [
        *ax.plot([WALL_TIP[0]] * 2, [0, WALL_TIP[1]], color="black", lw=2.5),
        *ax.plot(*GOAL, "*", ms=11, mfc="white", mec="black", mew=0.7),
        *mark_state(point, ax),
    ]
