"""A heat map as a relief in matplotlib, with the chart's other marks laid on it."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib import colormaps
from matplotlib.artist import Artist
from numpy.typing import ArrayLike

from rkrl_lab._types import Array
from rkrl_lab.drawing import marks
from rkrl_lab.drawing.artists import POINTS, paint_mark, trail_points
from rkrl_lab.drawing.colours import COLOUR_MAP, colour_of

if TYPE_CHECKING:
    from mpl_toolkits.mplot3d import Axes3D


def paint_relief(chart: marks.Chart, ax: "Axes3D") -> list[Artist]:
    image = next(mark for mark in chart.marks if isinstance(mark, marks.Image))
    left, right, bottom, top = image.box
    heights = np.nan_to_num((image.values - image.limits[0]) / np.ptp(image.limits))
    rows, columns = heights.shape

    def lifted(x: ArrayLike, y: ArrayLike) -> tuple[Array, Array, Array]:
        x, y = np.broadcast_arrays(*np.atleast_1d(x, y))
        across, up = (x - left) / (right - left), (y - bottom) / (top - bottom)
        inside = (abs(across - 0.5) <= 0.5) & (abs(up - 0.5) <= 0.5)
        row = np.where(inside, up * rows, 0).astype(int).clip(max=rows - 1)
        column = np.where(inside, across * columns, 0).astype(int).clip(max=columns - 1)
        return x, y, np.where(inside, heights[row, column], np.nan)

    artists: list[Artist] = []
    for order, mark in enumerate(chart.marks, 2):
        if mark is image:
            artists.append(_surface(image, heights, ax))
        elif isinstance(mark, marks.Symbols):
            dots = paint_mark(mark, ax, order)
            dots[0].set_3d_properties(lifted(mark.x, mark.y)[2], "z")  # type: ignore[attr-defined]
            dots[0].set(depthshade=False)
            artists += dots
        elif isinstance(mark, marks.Line | marks.Trail):
            x, y = trail_points(mark).T if isinstance(mark, marks.Trail) else (mark.x, mark.y)
            width = POINTS * getattr(mark, "width", 1.3)
            pen = {"color": colour_of(mark.colour), "lw": width, "alpha": mark.alpha}
            artists += ax.plot(*lifted(x, y), zorder=order, **pen)
    azimuth, elevation = chart.camera or (-60, 30)
    ax.view_init(elevation, azimuth)
    ax.set(zlim=(0, 1), zticks=[], proj_type="ortho")
    ax.set_box_aspect((1, 1, 0.6), zoom=0.85)
    ax.computed_zorder = False
    return artists


def _surface(image: marks.Image, heights: Array, ax: "Axes3D") -> Artist:
    colours = colormaps[COLOUR_MAP](heights)
    if image.opacity is not None:
        colours[..., :3] = 1 - (1 - colours[..., :3]) * image.opacity[..., None] / 255
    x = np.linspace(*image.box[:2], 2 * heights.shape[1] + 1)[1::2]
    y = np.linspace(*image.box[2:], 2 * heights.shape[0] + 1)[1::2]
    style = {"rstride": 1, "cstride": 1, "shade": False, "lw": 0.3, "zorder": 1}
    return ax.plot_surface(*np.meshgrid(x, y), heights, facecolors=colours, **style)
