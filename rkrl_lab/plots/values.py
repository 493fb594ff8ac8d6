"""Value surfaces."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from rkrl_lab._types import Array
from rkrl_lab.agent.estimator import RobustKBRL
from rkrl_lab.plots.style import axes_or_new, frame, plain
from rkrl_lab.views.slices import POLICY_CELLS, Slice

COLOURS = colormaps["viridis"]
DART = np.array([1, -1 + 0.62j, -0.55, -1 - 0.62j, 1])  # shows its direction better than a triangle
MARKERS: dict[str, Any] = {
    glyph: np.c_[(turn * DART).real, (turn * DART).imag]
    for glyph, turn in {"◀": -1, "▶": 1, "▲": 1j, "▼": -1j}.items()
} | dict(zip("●■◆★✚✖", "osD*PX", strict=True))


class ValueScale:
    """Maps values from `lowest` up to the top of `values` onto [0, 1].

    It is logarithmic in the distance below the top, so that a few very low values do not
    leave one colour for all the rest.
    """

    def __init__(self, values: Array, lowest: float = np.inf) -> None:
        self.top = float(values.max())
        depth = max(self.top - min(lowest, values.min()), 1e-3 * abs(self.top), 1e-9)
        self.unit = max(self.top - values.mean(), 1e-3 * depth) / 2
        self.span = np.log1p(depth / self.unit)

    def __call__(self, values: Any) -> Array:
        return 1 - np.log1p(np.maximum(self.top - values, 0) / self.unit) / self.span

    def ticks(self, count: int = 6) -> tuple[Array, list[str]]:
        heights = np.linspace(0, 1, count)
        values = self.top - self.unit * np.expm1((1 - heights) * self.span)
        decimals = max(0, int(np.ceil(0.5 - np.log10(np.diff(values).min()))))
        labels = [f"{v:z.{decimals}f}" if abs(v) < 1e5 else f"{v:.1e}" for v in values]
        return heights, [label.replace("-", "−") for label in labels]


def default_glyphs(n_actions: int) -> list[str]:
    if n_actions > len(MARKERS):
        return [str(number) for number in range(n_actions)]
    return list("◀●▶") if n_actions == 3 else list(MARKERS)[:n_actions]


def plot_values(
    agent: RobustKBRL,
    plane: Slice | None = None,
    scale: ValueScale | None = None,
    glyphs: Sequence[str] | None = None,
    ax: Axes | None = None,
) -> list[Artist]:
    """A heat map of v on a slice, faded where there are no data.

    Dots mark the representatives nearest to the slice, and glyphs the greedy actions.
    """
    ax = axes_or_new(ax, (4, 4))
    plane = plane or Slice(agent, (0, min(1, agent.data_.states.shape[1] - 1)))
    values = plane.values(agent)
    colours = _colours((scale or ValueScale(values))(values), plane)
    extent: Any = plane.limits.ravel()
    artists: list[Artist] = [
        ax.imshow(colours, extent=extent, origin="lower", aspect="auto", interpolation="nearest"),
        *ax.plot(*plane.project(plane.representatives), ".", ms=1.6, mew=0, color="black"),
    ]
    glyphs = glyphs or default_glyphs(len(agent.data_.action_labels))
    artists += _policy(agent, plane, glyphs, [plane.x, plane.y], 6.5, ax)
    frame(ax, plane.limits, plane.names)
    return artists


def plot_values_3d(
    agent: RobustKBRL, plane: Slice, scale: ValueScale, glyphs: Sequence[str], ax: Any
) -> list[Artist]:
    """The same as a surface, whose height follows the colour scale."""
    heights = scale(plane.values(agent))
    colours = _colours(heights, plane)
    artists = [
        ax.plot_surface(
            plane.x, plane.y, heights, facecolors=colours, rstride=2, cstride=2, shade=False, lw=0.3
        )
    ]
    x, y = plane.project(plane.representatives)
    rows, columns = (np.searchsorted(g[:-1], c) for g, c in ((plane.y[:, 0], y), (plane.x[0], x)))
    artists += ax.plot(x, y, heights[rows, columns], ".", ms=1.4, mew=0, color="black")
    artists += _policy(agent, plane, glyphs, [plane.x, plane.y, heights], 3.5, ax)
    ax.set(xlim=plane.limits[0], ylim=plane.limits[1], zlim=(0, 1), zticks=[])
    ax.set_box_aspect((4, 4, 3.4), zoom=1.1)
    ax.set_xlabel(plain(plane.names[0], 14), labelpad=-7)
    ax.set_ylabel(plain(plane.names[1], 14), labelpad=-7)
    for axis in ("x", "y"):
        ax.locator_params(axis, nbins=3)
    ax.tick_params(pad=-3, labelsize=8)
    return artists


def plot_scale(scale: ValueScale, ax: Axes) -> list[Artist]:
    ramp = COLOURS(np.linspace(0, 1, 64))[:, None]
    image = ax.imshow(ramp, extent=(0, 1, 0, 1), origin="lower", aspect="auto")
    ax.set_xticks([])
    ax.set_yticks(*scale.ticks())
    ax.yaxis.tick_right()
    return [image]


def _policy(
    agent: RobustKBRL,
    plane: Slice,
    glyphs: Sequence[str],
    grids: list[Array],
    size: float,
    ax: Axes,
) -> list[Artist]:
    policy = np.where(plane.coverage[POLICY_CELLS] > 0.5, plane.policy(agent), -1)
    artists: list[Artist] = []
    for action in np.unique(policy[policy >= 0]):
        marker = MARKERS.get(glyphs[action], f"${action}$")
        spots = (grid[POLICY_CELLS][policy == action] for grid in grids)
        ms = 0.6 * size if glyphs[action] in "●■◆" else size
        artists += ax.plot(*spots, ls="", marker=marker, ms=ms, mew=0.3, mec="black", mfc="white")
    return artists


def _colours(heights: Array, plane: Slice) -> Array:
    colours = COLOURS(heights)[..., :3]
    return 1 - (1 - colours) * (0.25 + 0.75 * plane.coverage[..., None])
