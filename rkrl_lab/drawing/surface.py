"""A heat map raised into a 3-D surface in matplotlib, with the chart's other marks laid on it."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.artist import Artist
from numpy.typing import ArrayLike

from rkrl_lab._types import Array
from rkrl_lab.drawing import marks
from rkrl_lab.drawing.artists import POINTS_PER_PIXEL, paint_mark, trail_points
from rkrl_lab.drawing.colours import COLOUR_MAP, colour_code

if TYPE_CHECKING:
    from mpl_toolkits.mplot3d import Axes3D


def paint_surface(chart: marks.Chart, ax: "Axes3D") -> list[Artist]:
    """Paint a chart that has a heat map and a camera, and return the artists."""
    assert chart.camera
    image = next(mark for mark in chart.marks if isinstance(mark, marks.Image))
    artists: list[Artist] = []
    for zorder, mark in enumerate(chart.marks, start=2):
        if mark is image:
            artists.append(_surface(image, ax))
        elif isinstance(mark, marks.Symbols):
            (symbols,) = paint_mark(mark, ax, zorder)
            heights = _heights_at(image, mark.x, mark.y)
            symbols.set_3d_properties(heights, "z")  # type: ignore[attr-defined]
            symbols.set(depthshade=False)
            artists.append(symbols)
        elif isinstance(mark, marks.Line | marks.Trail):
            artists += _path(mark, image, ax, zorder)

    azimuth, elevation = chart.camera
    ax.view_init(elevation, azimuth)
    ax.set(zlim=(0, 1), zticks=[], proj_type="ortho")
    ax.set_box_aspect((1, 1, 0.6), zoom=0.85)
    ax.computed_zorder = False  # keep the marks on top of the surface
    return artists


def _heights(image: marks.Image) -> Array:
    """Return the height of each cell, from 0 to 1."""
    low, high = image.limits
    return np.nan_to_num((image.values - low) / (high - low))


def _heights_at(image: marks.Image, x: ArrayLike, y: ArrayLike) -> Array:
    """Return the height of the surface at each point, or NaN outside it."""
    left, right, bottom, top = image.box
    n_rows, n_columns = image.values.shape
    across = (np.atleast_1d(x) - left) / (right - left)
    up = (np.atleast_1d(y) - bottom) / (top - bottom)
    is_inside = (across >= 0) & (across <= 1) & (up >= 0) & (up <= 1)
    rows = np.where(is_inside, up * n_rows, 0).astype(int).clip(max=n_rows - 1)
    columns = np.where(is_inside, across * n_columns, 0).astype(int).clip(max=n_columns - 1)
    return np.where(is_inside, _heights(image)[rows, columns], np.nan)


def _path(
    mark: marks.Line | marks.Trail, image: marks.Image, ax: "Axes3D", zorder: int
) -> list[Artist]:
    if isinstance(mark, marks.Trail):
        x, y = trail_points(mark).T
    else:
        x, y = np.atleast_1d(mark.x, mark.y)
    return ax.plot(
        x,
        y,
        _heights_at(image, x, y),
        color=colour_code(mark.colour),
        linewidth=POINTS_PER_PIXEL * mark.width,
        alpha=mark.alpha,
        zorder=zorder,
    )


def _surface(image: marks.Image, ax: "Axes3D") -> Artist:
    heights = _heights(image)
    colours = COLOUR_MAP(heights)
    if image.opacity is not None:
        # Faded cells are mixed with white. If they were transparent, the far side would show.
        opacity = image.opacity[..., None] / 255
        colours[..., :3] = opacity * colours[..., :3] + (1 - opacity)

    left, right, bottom, top = image.box
    n_rows, n_columns = heights.shape
    x = left + (right - left) * (np.arange(n_columns) + 0.5) / n_columns
    y = bottom + (top - bottom) * (np.arange(n_rows) + 0.5) / n_rows
    return ax.plot_surface(
        *np.meshgrid(x, y),
        heights,
        facecolors=colours,
        rstride=1,
        cstride=1,
        shade=False,
        linewidth=0.3,
        zorder=1,
    )
