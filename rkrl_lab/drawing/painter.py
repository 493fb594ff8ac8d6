"""Charts and pictures in matplotlib. Nothing here changes its global settings."""

import io
import textwrap
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from rkrl_lab.drawing.colours import COLOUR_MAP, ROLES, colour_of
from rkrl_lab.drawing.marks import Axis, Banner, Chart, Picture
from rkrl_lab.drawing.ticks import SCALES, literal, settled_axes, shorten

if TYPE_CHECKING:  # a live panel needs none of these, and they are slow to import
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

OptionalAxes: TypeAlias = "Axes | None"
Artists: TypeAlias = "list[Artist]"
WIDTH = 10.5  # of a whole picture, in inches
LETTERS = 15  # of small text, in an inch
LEGEND: dict = {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "frameon": False, "fontsize": 8}
SPACING: dict = {"handlelength": 1.3, "handletextpad": 0.3, "columnspacing": 0.8}
SPACING |= {"labelspacing": 0.2, "borderaxespad": 0}


def paint(chart: Chart, ax: OptionalAxes = None, size: tuple[float, float] = (5.5, 3.5)) -> Artists:
    """Paint a chart on `ax`, or on a new figure of this size. Gives the marks' artists in order."""
    from rkrl_lab.drawing.artists import paint_mark
    from rkrl_lab.drawing.relief import paint_relief

    if ax is None:
        from matplotlib import pyplot

        figure = pyplot.figure(figsize=size, layout="constrained")
        ax = figure.add_subplot(projection="3d" if chart.camera else None)
    artists: list[Artist] = []
    if chart.camera:
        artists += paint_relief(chart, ax)
    else:
        for layer, mark in enumerate(chart.marks):
            artists += paint_mark(mark, ax, 2 + layer / len(chart.marks))
    _set_axes(chart, ax)
    if chart.colour_bar is not None:
        artists.append(_colour_bar(chart, ax))
    return artists + _heading(chart, ax)


def paint_picture(picture: Picture, figure: "Figure | None" = None) -> "Figure":
    """Paint a whole picture in the light theme, on an empty figure or on a new one."""
    from matplotlib.figure import Figure

    figure, charts = figure or Figure(), picture.charts
    words = [text for text in (picture.caption, picture.note, picture.warning) if text]
    lines = [line for text in words for line in textwrap.wrap(text, int(WIDTH * (LETTERS - 1)))]
    figure.set_size_inches(WIDTH, WIDTH / picture.aspect + 0.3 + 0.17 * len(lines))
    figure.set(layout_engine="constrained", facecolor="white")
    places = figure.subplot_mosaic(
        picture.grid,  # type: ignore[arg-type]
        width_ratios=picture.widths or None,
        height_ratios=picture.heights or None,
        per_subplot_kw={name: {"projection": "3d"} for name in charts if charts[name].camera},
    )
    for name, ax in places.items():
        ax.set_visible(name in charts)
        if name in charts:
            ax.set_facecolor("white")
            ax.spines[:].set_color(ROLES["faint"])
            ax.tick_params(color=ROLES["faint"], labelcolor=ROLES["ink"])
            for text in (ax.xaxis.label, ax.yaxis.label):
                text.set_color(ROLES["ink"])
            paint(charts[name], ax)
    if lines:
        figure.supxlabel(literal("\n".join(lines)), size=9, color=ROLES["ink"])
    return figure


def png(picture: Picture, dpi: float) -> bytes:
    file = io.BytesIO()
    paint_picture(picture).savefig(file, format="png", dpi=dpi)
    return file.getvalue()


def _set_axes(chart: Chart, ax: "Axes") -> None:
    x, y = settled_axes(chart)
    _set_axis(ax, "x", chart.x, x)
    _set_axis(ax, "y", chart.y, y)
    if chart.pan is not None:
        ax.set_xlim(*np.add(ax.get_xlim(), chart.pan[-1]))
    if chart.equal:
        ax.set_aspect("equal")
    if chart.grid:
        ax.grid(alpha=0.25)
    if not chart.frame:
        ax.set_axis_off()
    ax.tick_params(labelsize=8, pad=-2 if chart.camera else 2)


def _set_axis(ax: "Axes", along: str, given: Axis, axis: Axis) -> None:
    if axis.scale == "log":
        getattr(ax, f"set_{along}scale")("log")
    elif axis.scale != "linear":
        getattr(ax, f"set_{along}scale")("function", functions=SCALES[axis.scale])
    side, is_3d = getattr(ax, f"{along}axis"), ax.name == "3d"
    if given.limits or given.ticks is not None or axis.scale != "linear":
        ticks = dict([*(axis.ticks or {}).items()][:: 1 + is_3d])
        crowded = along == "x" and sum(len(text) + 1 for text in ticks.values()) > _letters(ax)
        slant = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
        side.set_ticks(list(ticks), [literal(text) for text in ticks.values()], **slant)
        side.set_ticks([], minor=True)
    else:  # it stays free to follow whatever else is drawn on these axes
        ax.ticklabel_format(axis=along, useOffset=False, scilimits=(-5, 9))  # type: ignore[arg-type]
        ax.locator_params(along, nbins="auto", steps=[1, 2, 5, 10])  # type: ignore[arg-type]
    if given.limits or axis.scale not in ("linear", "log"):
        ax.set(**{f"{along}lim": axis.limits})
    room = 16 if is_3d else max(22, int(0.8 * _letters(ax, along)))
    lines = textwrap.wrap(shorten(axis.label, room if is_3d else 2 * room), room)
    side.set_label_text(literal("\n".join(lines)), size=9)
    side.labelpad = 2


def _letters(ax: "Axes", along: str = "x") -> int:
    """About how many letters of small text fit along the axes."""
    return int(LETTERS * ax.bbox.size["xy".index(along)] / ax.figure.dpi * 1.15)


def _colour_bar(chart: Chart, ax: "Axes") -> "Artist":
    ticks = chart.colour_bar or {}
    bar = ax.inset_axes((1.2 if chart.camera else 1.03, 0, 0.045, 1))
    ramp = np.linspace(0, 1, 64)[:, None]
    image = bar.imshow(ramp, COLOUR_MAP, extent=(0, 1, 0, 1), origin="lower", aspect="auto")
    bar.set_xticks([])
    bar.set_yticks(list(ticks), list(ticks.values()), size=8, color=ax.yaxis.label.get_color())
    bar.yaxis.tick_right()
    bar.spines[:].set_visible(False)
    return image


def _heading(chart: Chart, ax: "Axes") -> Artists:
    """From the top down to the axes: the title, the subtitle and the legend."""
    from rkrl_lab.drawing.artists import legend_key

    artists: list[Artist] = []
    height, ink = 4.0, ax.xaxis.label.get_color()  # in points
    if labelled := [mark for mark in chart.marks if mark.label]:
        labels = [literal(mark.label) for mark in labelled]
        columns = len(labels)
        while columns > 1 and _legend_width(labels, columns) > _letters(ax):
            columns -= 1
        keys = [legend_key(mark) for mark in labelled]
        words = [f"\u200b{label}" if label.startswith("_") else label for label in labels]
        artists.append(ax.legend(keys, words, ncols=columns, labelcolor=ink, **LEGEND, **SPACING))
        height += 2 + 10.5 * -(-len(labels) // columns)
    banners = [mark for mark in chart.marks if isinstance(mark, Banner)]
    if subtitle := banners[0].text if banners else chart.subtitle:
        lines = textwrap.wrap(subtitle, max(20, _letters(ax)))
        colour = colour_of(banners[0].colour) if banners else ink
        where = {"xycoords": "axes fraction", "textcoords": "offset points", "ha": "center"}
        text = literal("\n".join(lines))
        artists.append(ax.annotate(text, (0.5, 1), (0, height), size=8, color=colour, **where))  # type: ignore[arg-type]
        height += 1 + 10 * len(lines)
    if chart.title:
        colour = ink if chart.title_colour == "ink" else colour_of(chart.title_colour)
        text = literal(textwrap.fill(chart.title, max(20, int(0.85 * _letters(ax)))))
        style = {"size": 9, "weight": "bold", "color": colour}
        artists.append(ax.set_title(text, style, pad=height, y=1))
        ax.title.set_y(1)  # 3-D axes would lower it
    return artists


def _legend_width(labels: list[str], columns: int) -> int:
    parts = np.array_split([len(label) + 4 for label in labels], columns)
    return sum(int(part.max()) for part in parts)
