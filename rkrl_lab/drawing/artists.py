"""Each mark as matplotlib's artists. A mark that moves is shown in its last frame."""

import io
from typing import Any

import numpy as np
import PIL.Image
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgba
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch, Rectangle
from matplotlib.path import Path
from matplotlib.patheffects import withStroke
from matplotlib.textpath import TextPath
from matplotlib.transforms import ScaledTranslation

from rkrl_lab._types import Array
from rkrl_lab.drawing import marks
from rkrl_lab.drawing.colours import COLOUR_MAP, colour_of
from rkrl_lab.drawing.shapes import SHAPES, stroke_outline
from rkrl_lab.drawing.ticks import literal

POINTS = 0.75  # in a pixel
LOOP = np.array([[0, 0], [-6, 5], [6, 5], [0, 0]])  # a Bézier curve, in lengths of an arrow's head
Style = dict[str, Any]


def paint_mark(mark: marks.Mark, ax: Axes, order: float) -> list[Artist]:
    style: Style = {"color": colour_of(mark.colour), "alpha": mark.alpha, "zorder": order}
    if mark.label:
        style["label"] = literal(mark.label)
    match mark:
        case _ if mark.alpha == 0:  # only there for the pointer
            return []
        case marks.Line():
            style |= _pen(mark.width, mark.dashed) | _rim(mark.edge, mark.width)
            dots: Style = {"marker": "o", "ms": POINTS * mark.dots, "mew": 0} if mark.dots else {}
            return [*ax.plot(mark.x, mark.y, **style, **dots)]
        case marks.Rule():
            style |= _pen(mark.width, mark.dashed)
            if mark.x is not None:
                return [ax.axvline(mark.x, **style)]
            return [ax.axhline(mark.y or 0, **style)]
        case marks.Area():
            paints: Style = {"fc": to_rgba(style["color"], mark.alpha), "ec": colour_of(mark.edge)}
            area = PolyCollection([np.c_[mark.x, mark.y]], zorder=order, **paints)
            ax.add_collection(area)
            ax.autoscale_view()
            return [area]
        case marks.Bars():
            return [*ax.bar(mark.x, mark.y, mark.width, lw=0, **style)]
        case marks.Arrows():
            return _arrows(mark, ax, style)
        case marks.Symbols():
            return [_symbols(mark, ax, style)]
        case marks.Text():
            return _text(mark, ax, style)
        case marks.Image():
            return [_image(mark, ax)]
        case marks.Strokes():
            outline = stroke_outline(np.atleast_2d(mark.ends)[-1], mark.width, mark.round)
            return [*ax.fill(*outline.T, lw=0, **style)]
        case marks.Trail():
            return _trail(mark, ax, style)
        case marks.Banner():
            border = Rectangle((0, 0), 1, 1, transform=ax.transAxes, fill=False, lw=3, **style)
            return [ax.add_patch(border)]
        case marks.Film():
            picture = PIL.Image.open(io.BytesIO(mark.pictures[-1]))
            return [ax.imshow(picture, extent=(0, picture.width, 0, picture.height))]
    raise TypeError(f"Expected a mark, not {mark!r}.")


def legend_key(mark: marks.Mark) -> Artist:
    colour, edge = colour_of(mark.colour), colour_of(getattr(mark, "edge", ""))
    if isinstance(mark, marks.Symbols):
        edge = colour if mark.edge == "white" else edge
        size = float(np.clip(np.max(mark.size), 3, 7))
        return Line2D([], [], ls="", marker=_marker(mark), ms=size, mfc=colour, mec=edge, mew=0.5)
    if isinstance(mark, marks.Area | marks.Bars):
        return Rectangle((0, 0), 1, 1, fc=to_rgba(colour, mark.alpha), ec=edge)
    width = min(4, getattr(mark, "width", 2))
    pen = _pen(width, getattr(mark, "dashed", False)) | _rim(getattr(mark, "edge", ""), width)
    return Line2D([], [], color=colour, alpha=mark.alpha, **pen)


def _pen(width: float, dashed: bool) -> Style:
    return {"lw": POINTS * width, "ls": (0, (3, 2)) if dashed else "-", "solid_capstyle": "round"}


def _rim(edge: str, width: float) -> Style:
    rim = withStroke(linewidth=POINTS * (width + 2), foreground=colour_of(edge))
    return {"path_effects": [rim]} if edge else {}


def _arrows(mark: marks.Arrows, ax: Axes, style: Style) -> list[Artist]:
    shape = "-|>,head_length=1,head_width=0.36" if mark.head else "-"
    style |= {"arrowstyle": shape, "mutation_scale": POINTS * mark.head or 1}
    style |= {"lw": POINTS * mark.width, "shrinkA": 0, "shrinkB": 0}
    ends = np.broadcast_arrays(*np.atleast_1d(mark.x, mark.y, mark.to_x, mark.to_y))
    arrows: list[Artist] = []
    for x, y, to_x, to_y in zip(*ends, strict=True):
        if mark.head and (x, y) == (to_x, to_y):
            loop = Path(LOOP * POINTS * mark.head / 72, [Path.MOVETO, *[Path.CURVE4] * 3])
            place = ax.figure.dpi_scale_trans + ScaledTranslation(x, y, ax.transData)  # type: ignore[arg-type]
            arrows.append(ax.add_artist(FancyArrowPatch(path=loop, transform=place, **style)))
        else:
            arrows.append(ax.add_patch(FancyArrowPatch((x, y), (to_x, to_y), **style)))
    return arrows


def _marker(mark: marks.Symbols) -> Path:
    if mark.shape in SHAPES:
        return Path(np.r_[SHAPES[mark.shape], SHAPES[mark.shape][:1]], closed=True)
    letters = TextPath((0, 0), literal(mark.shape), size=1)
    return Path(letters.vertices - letters.get_extents().get_points().mean(axis=0), letters.codes)


def _symbols(mark: marks.Symbols, ax: Axes, style: Style) -> Artist:
    marker = _marker(mark)
    # matplotlib shrinks or grows every outline to one unit.
    size = POINTS * np.asarray(mark.size) * 2 * np.abs(marker.vertices).max()
    if mark.edge:
        rim = withStroke(linewidth=1.1, foreground=colour_of(mark.edge), alpha=mark.alpha)
        style |= {"path_effects": [rim]}
    x, y = np.broadcast_arrays(*np.atleast_1d(mark.x, mark.y))
    return ax.scatter(x, y, s=size**2, marker=marker, lw=0, **style)


def _text(mark: marks.Text, ax: Axes, style: Style) -> list[Artist]:
    style |= {"ha": mark.align, "va": "center", "size": POINTS * mark.size}
    style |= {"weight": "bold" if mark.bold else "normal"}
    places = zip(*np.broadcast_arrays(*np.atleast_1d(mark.x, mark.y, mark.text)), strict=True)
    return [ax.text(x, y, literal(text), **style) for x, y, text in places]


def _image(mark: marks.Image, ax: Axes) -> Artist:
    style: Style = {"extent": mark.box, "origin": "lower", "aspect": "auto"}
    style["interpolation"] = "bilinear" if mark.smooth else "nearest"
    style["alpha"] = None if mark.opacity is None else mark.opacity / 255
    return ax.imshow(mark.values, COLOUR_MAP, vmin=mark.limits[0], vmax=mark.limits[1], **style)


def trail_points(mark: marks.Trail) -> Array:
    """Rows of (x, y), with a row of NaN before each point that is not joined to the last."""
    points = np.column_stack([mark.x, mark.y]).astype(float)
    gaps = np.flatnonzero(~np.broadcast_to(mark.joined, len(points)))
    return np.insert(points, gaps, np.nan, axis=0)[-(mark.length or 0) :]


def _trail(mark: marks.Trail, ax: Axes, style: Style) -> list[Artist]:
    points = trail_points(mark)
    head: Style = {"ms": POINTS * mark.size, "mec": colour_of(mark.edge), "mew": 1}
    return [*ax.plot(*points.T, lw=0.8, **style), *ax.plot(*points[-1], "o", **style, **head)]
