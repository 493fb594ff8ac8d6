"""A picture as plain data, which the browser and matplotlib both paint.

Places are in the units of a chart's axes. Sizes are in pixels beside text of 12 pixels, and grow
with the text. A colour is a role in `colours.ROLES`, which follows the theme, or else "#rrggbb".
All text is plain: it is never read as HTML or as mathematics.
"""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from rkrl_lab._types import Array

Box = tuple[float, float, float, float]  # left, right, bottom, top


@dataclass(frozen=True, eq=False, kw_only=True)
class Mark:
    colour: str = "ink"
    alpha: float = 1
    label: str = ""  # its words in the legend
    name: str = ""  # finds it again, in `Chart.named` and in the page


@dataclass(frozen=True, eq=False, kw_only=True)
class Items(Mark):
    """Several things of one kind. Each of these lists is empty, or has an entry for each thing."""

    tips: Sequence[str] = ()  # shown under the pointer
    keys: Sequence[str] = ()  # things with the same key light up together, in any chart
    sets: Sequence[Mapping[str, float]] = ()  # the settings that a click on it changes


@dataclass(frozen=True, eq=False)
class Line(Mark):
    """Points joined in order. A NaN leaves a gap."""

    x: ArrayLike
    y: ArrayLike
    _: KW_ONLY
    width: float = 2
    dashed: bool = False
    dots: float = 0  # the size of a dot on each point
    edge: str = ""  # a rim, to stand out from a heat map


@dataclass(frozen=True, eq=False)
class Rule(Mark):
    """A line across the whole chart, at one x or at one y."""

    x: float | None = None
    y: float | None = None
    _: KW_ONLY
    width: float = 1
    dashed: bool = False
    follows: str = ""  # the slider that moves its x during a drag


@dataclass(frozen=True, eq=False)
class Area(Mark):
    """A filled polygon. `alpha` applies to the fill alone."""

    x: ArrayLike
    y: ArrayLike
    _: KW_ONLY
    edge: str = ""


@dataclass(frozen=True, eq=False)
class Bars(Items):
    """Bars from 0 up to y, centred on x."""

    x: ArrayLike
    y: ArrayLike
    _: KW_ONLY
    width: float = 0.8  # in the units of x


@dataclass(frozen=True, eq=False)
class Arrows(Items):
    """One that ends where it starts is a loop."""

    x: ArrayLike
    y: ArrayLike
    to_x: ArrayLike
    to_y: ArrayLike
    _: KW_ONLY
    width: float = 1.3
    head: float = 6  # 0 leaves plain lines


@dataclass(frozen=True, eq=False)
class Symbols(Items):
    """`shape` is one of `shapes.SHAPES`, or else a short text such as "12"."""

    x: ArrayLike
    y: ArrayLike
    _: KW_ONLY
    shape: str = "●"
    size: ArrayLike = 8  # across: one for all, or one each
    edge: str = ""
    handle: bool = False  # it follows the pointer when a chart is dragged


@dataclass(frozen=True, eq=False)
class Text(Mark):
    """One line of text at each point, centred vertically."""

    x: ArrayLike
    y: ArrayLike
    text: str | Sequence[str]
    _: KW_ONLY
    align: Literal["left", "center", "right"] = "center"
    size: float = 12
    bold: bool = False


@dataclass(frozen=True, eq=False)
class Image(Mark):
    """A heat map, under all other marks. Row 0 is at the bottom, and NaN is blank."""

    values: Array
    box: Box
    _: KW_ONLY
    limits: tuple[float, float] = (0, 1)  # the values at the two ends of the colour map
    opacity: Array | None = None  # of each cell, from 0 to 255
    smooth: bool = False


@dataclass(frozen=True, eq=False)
class Strokes(Mark):
    """A thick line that moves: a row (x0, y0, x1, y1) for each frame, or one row if it is fixed."""

    ends: Array
    width: float  # in the units of the axes
    round: bool = True


@dataclass(frozen=True, eq=False)
class Trail(Mark):
    """A point for each frame, and the path so far."""

    x: ArrayLike
    y: ArrayLike
    _: KW_ONLY
    size: float = 9  # of the dot at its head
    edge: str = ""
    length: int | None = None  # in frames, if the older path is to vanish
    joined: ArrayLike = True  # to the point before: one for all, or one each


@dataclass(frozen=True, eq=False)
class Banner(Mark):
    """Words above the chart and a border round it, from one frame on."""

    text: str
    frame: int = 0


@dataclass(frozen=True, eq=False)
class Film(Mark):
    """JPEG pictures that fill the chart's axes, each from its frame on."""

    pictures: Sequence[bytes]
    frames: ArrayLike


@dataclass(frozen=True)
class Axis:
    """Limits and ticks follow the marks unless given. `ticks={}` leaves a bare edge."""

    label: str = ""
    limits: tuple[float, float] | None = None
    ticks: Mapping[float, str] | None = None
    scale: Literal["linear", "log", "symlog", "sqrt"] = "linear"  # symlog: ±log(1 + |x|)


@dataclass(frozen=True, eq=False)
class Reading:
    """A number for each cell of a grid that fills the chart, told under the pointer."""

    name: str
    cells: Array
    words: Sequence[str] = ()  # if given, the cells are positions in it
    colour: str = "ink"


@dataclass(frozen=True, eq=False)
class Chart:
    """Marks on one pair of axes, painted in order."""

    marks: Sequence[Mark]
    x: Axis = field(default_factory=Axis)
    y: Axis = field(default_factory=Axis)
    _: KW_ONLY
    title: str = ""
    title_colour: str = "ink"
    subtitle: str = ""
    equal: bool = False  # a unit is as long on both axes
    frame: bool = True  # False hides the axes
    grid: bool = False
    colour_bar: Mapping[float, str] | None = None  # ticks, at heights from 0 to 1
    camera: tuple[float, float] | None = None  # azimuth and elevation: the image becomes a relief
    pan: Array | None = None  # how far the x axis has slid in each frame
    pointer: Literal["", "click", "drag"] = ""  # what reaches `Panel.click`
    view: str = ""  # charts of one view are enlarged together, and share their readings
    readings: Sequence[Reading] = ()
    place: Sequence[str] = ()  # the names of x and y in a reading, then any more lines
    centres: Sequence[Array] = ()  # of the readings' cells along x and y, to which a reading snaps

    def named(self, name: str) -> Mark:
        """The first mark of this name."""
        return {mark.name: mark for mark in reversed(self.marks)}[name]


@dataclass(frozen=True)
class Playback:
    """The clock of the moving marks. It starts again when `key` changes."""

    key: str
    name: str
    frames: int
    steps: int  # at which the count stops, though the frames may go on
    frames_per_step: int
    steps_per_second: float


@dataclass(frozen=True, eq=False)
class Picture:
    """Charts in a grid. A name in `rows` that has no chart is still being worked out."""

    charts: Mapping[str, Chart]
    _: KW_ONLY
    rows: Sequence[Sequence[str]] = ()  # one row of all the charts, if not given
    widths: Sequence[float] = ()  # of the columns, in proportion
    heights: Sequence[float] = ()
    aspect: float = 2.2  # width over height
    caption: str = ""  # what the picture shows, in a line under it
    note: str = ""
    hint: str = ""  # about the controls, so not in a saved figure
    warning: str = ""
    playback: Playback | None = None

    @property
    def grid(self) -> list[list[str]]:
        return [list(row) for row in self.rows or [list(self.charts)]]


def band(x: ArrayLike, low: ArrayLike, high: ArrayLike, colour: str, name: str = "") -> Area:
    """The area between two curves."""
    x, low, high = np.atleast_1d(x, low, high)
    return Area(np.r_[x, x[::-1]], np.r_[low, high[::-1]], colour=colour, alpha=0.16, name=name)
