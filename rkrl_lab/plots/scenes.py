"""A task's mechanism, as a still picture."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.patches import Polygon

from rkrl_lab._types import Array
from rkrl_lab.plots.style import MUTED, axes_or_new
from rkrl_lab.tasks import Scene, Stroke

HALF_TURN = np.linspace(-np.pi / 2, np.pi / 2, 17)


def plot_scene(scene: Scene, ax: Axes | None = None) -> list[Artist]:
    """The last frame, with the trail that led to it."""
    ax = axes_or_new(ax, (3.5, 3.5))
    ax.set(xlim=scene.window[:2], ylim=scene.window[2:], aspect="equal", xticks=[], yticks=[])
    artists = [plot_stroke(stroke, ax, color=stroke.colour, lw=0) for stroke in scene.fixed]
    if scene.trail is not None:
        artists += ax.plot(*scene.trail.T, color=MUTED, lw=1)
    return artists + [plot_stroke(s, ax, color=s.colour, lw=0, zorder=3) for s in scene.moving]


def plot_stroke(stroke: Stroke, ax: Axes, **style: Any) -> Artist:
    x0, y0, x1, y1 = np.atleast_2d(stroke.ends)[-1]
    turn = np.arctan2(y1 - y0, x1 - x0) + (HALF_TURN if stroke.round else HALF_TURN[[0, -1]])
    cap = stroke.width / 2 * np.c_[np.cos(turn), np.sin(turn)]
    return ax.add_artist(Polygon(np.r_[np.add([x1, y1], cap), np.subtract([x0, y0], cap)], **style))


def render_scene(scene: Scene) -> Array:
    """An RGB image, made without a display."""
    left, right, bottom, top = scene.window
    height = 2 * round(240 * (top - bottom) / (right - left))  # video encoders want it even
    figure = Figure(figsize=(480 / 128, height / 128), dpi=128, facecolor="white")
    ax = figure.add_axes((0, 0, 1, 1), frameon=False)
    plot_scene(scene, ax)
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.array(canvas.buffer_rgba())[..., :3].copy()
