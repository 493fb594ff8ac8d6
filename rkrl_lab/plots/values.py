"""Values and policies on a slice."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from rkrl_lab._types import Array
from rkrl_lab.agent.estimator import RobustKBRL
from rkrl_lab.drawing.marks import Axis, Chart, Image, Line, Mark, Symbols
from rkrl_lab.drawing.painter import paint
from rkrl_lab.drawing.shapes import SHAPES
from rkrl_lab.drawing.ticks import number, shorten, shorten_all
from rkrl_lab.views.actions import Actions, describe_actions
from rkrl_lab.views.slices import Slice, Surface

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes

GLYPHS_ACROSS = 11
MOST_KEYS = 8  # actions in a legend
DARTS = dict(zip("→↑←↓", "▶▲◀▼", strict=True))


class ValueScale:
    """Maps values onto [0, 1], for colours and for heights.

    It is logarithmic in the distance below the top, so that a few very low values do not
    leave one colour for all the rest.

    Parameters
    ----------
    values : array
        Their top is 1. NaN is ignored.
    lowest : float, optional
        What is 0, if it is below all the values.

    Examples
    --------
    >>> rk.plots.ValueScale(np.array([-100, -10, 0]))([-100, 0])
    array([0., 1.])
    """

    def __init__(self, values: Array, lowest: float = np.inf) -> None:
        values = values[np.isfinite(values)] if np.isfinite(values).any() else np.zeros(1)
        self.top = float(values.max())
        depth = self.top - np.fmin(lowest, values.min())
        self.depth = float(max(depth, 1e-3 * abs(self.top)) or 1)
        is_flat = depth < self.depth
        self.unit = self.depth if is_flat else max(self.top - values.mean(), 1e-3 * depth) / 2
        self.span = np.log1p(self.depth / self.unit)

    def __call__(self, values: ArrayLike) -> Array:
        below = np.maximum(np.subtract(self.top, values), 0)
        return 1 - np.log1p(below / self.unit) / self.span

    def ticks(self) -> dict[float, str]:
        """Round values, by their heights."""
        values = self.top - self.unit * np.expm1(np.linspace(0.98, 0.02, 6) * self.span)
        ticks = {}
        for value, gap in zip(values, np.gradient(values), strict=True):
            power = 10 ** np.floor(np.log10(gap / 2))
            step = power * (5 if gap > 10 * power else 2 if gap > 4 * power else 1)
            low, high = np.ceil((self.top - self.depth) / step), np.floor(self.top / step)
            value = step * np.clip(round(value / step), low, high)
            ticks[float(self(value))] = number(value, power)
        return ticks


def slice_axes(plane: Slice) -> tuple[Axis, Axis]:
    """On a line, the value itself runs upwards."""
    x, y = (
        Axis(shorten(name, 44), (low, high), _table_ticks(plane, k))
        for k, (name, (low, high)) in enumerate(
            zip(plane.names, plane.limits.tolist(), strict=True)
        )
    )
    return x, Axis("value") if plane.is_line else y


def _table_ticks(plane: Slice, k: int) -> dict[float, str] | None:
    centres = plane.centres[k].tolist()
    return {x: f"{x:.12g}" for x in centres} if plane.is_table and len(centres) < 7 else None


def surface_marks(plane: Slice, surface: Surface, scale: ValueScale, colour: str) -> list[Mark]:
    """The values, faded where there are no data, and the representatives."""
    if plane.is_line:
        x, values = plane.x[0], surface.heat[0]
        if plane.is_table:
            return [Symbols(x, values, size=3, colour=colour, name="values")]
        known = np.where(plane.coverage[0] > 0.5, values, np.nan)
        return [
            Line(x, values, colour=colour, alpha=0.25, name="values"),
            Line(x, known, colour=colour),
        ]
    heights, (x, y) = scale(surface.heat), plane.limits.tolist()
    box = x[0], x[1], y[0], y[1]
    if plane.is_table:
        return [Image(heights.astype("f4"), box, name="values")]
    opacity = (64 + 191 * plane.coverage).astype("u1")
    dots = plane.project(plane.representatives[:2000])
    return [
        Image(heights.astype("f4"), box, opacity=opacity, smooth=True, name="values"),
        Symbols(*dots, size=1.6, colour="black", alpha=0.45, name="representatives"),
    ]


def glyph_cells(plane: Slice) -> Array:
    """Which of the policy's cells get a symbol: some, evenly spread, where there are data."""
    spread, nearest = [], []
    for k, centres in enumerate(plane.centres[::-1]):
        cells = np.arange(len(centres))
        every = -(-len(cells) // (2 * GLYPHS_ACROSS if plane.is_table else GLYPHS_ACROSS))
        spread.append(cells % every == every // 2)
        nearest.append(((cells + 0.5) * plane.coverage.shape[k] / len(cells)).astype(int))
    return np.outer(*spread) & (plane.coverage[np.ix_(*nearest)] > 0.5)


def policy_marks(
    plane: Slice, surface: Surface, actions: Actions, cells: Array, *, differing: bool = False
) -> list[Mark]:
    """A symbol for the best action in these cells. Unless `differing`, they make the legend."""
    x, y = np.meshgrid(*plane.centres)
    y = surface.values if plane.is_line else y
    is_keyed = not differing and len(actions.names) <= MOST_KEYS
    marks: list[Mark] = []
    for k, (name, glyph) in enumerate(
        zip(shorten_all(actions.names, 18), actions.glyphs, strict=True)
    ):
        here, shape = cells & (surface.actions == k), DARTS.get(glyph, glyph)
        is_dark = shape in "✚■"  # at this size, shape alone tells too little
        if here.any() or is_keyed:
            marks.append(
                Symbols(
                    x[here],
                    y[here],
                    shape=shape,
                    size=(5 if shape in "●■◆" else 7 if shape in SHAPES else 10)
                    * (1.25 if differing else 1),
                    colour="#ff9d3c" if differing else "black" if is_dark else "white",
                    edge="white" if is_dark and not differing else "#22262b",
                    label=name if is_keyed else "",
                    name=f"{'differs' if differing else 'action'} {k}",
                )
            )
    return marks


def plot_values(
    agent: RobustKBRL,
    plane: Slice | None = None,
    scale: ValueScale | None = None,
    glyphs: Sequence[str] | None = None,
    ax: "Axes | None" = None,
) -> list["Artist"]:
    """A heat map of v with its colour bar, faded where there are no data.

    Dots mark the representatives nearest to the slice, and symbols the best actions. One column
    gives a curve.

    Parameters
    ----------
    agent : a fitted RobustKBRL
    plane : Slice, optional
        By default the first two columns, through the data's median.
    scale : ValueScale, optional
        Give two plots the same one to compare them.
    glyphs : sequence of str, optional
        A symbol for each action.
    ax : matplotlib Axes, optional

    Returns
    -------
    list of matplotlib artists, the image first

    Examples
    --------
    >>> agent = rk.RobustKBRL().fit(rk.collect(rk.PuddleWorld(), 4000))
    >>> rk.plots.plot_values(agent)[0].get_array().shape
    (55, 55)
    """
    plane = plane or Slice(agent, (0, min(1, agent.data_.states.shape[1] - 1)))
    surface, actions = plane.surface(agent), describe_actions(agent.data_)
    scale = scale or ValueScale(surface.heat)
    actions = actions._replace(glyphs=list(glyphs or actions.glyphs))
    marks = surface_marks(plane, surface, scale, "nominal")
    marks += policy_marks(plane, surface, actions, glyph_cells(plane))
    bar = None if plane.is_line else scale.ticks()
    return paint(Chart(marks, *slice_axes(plane), colour_bar=bar), ax, (4.8, 4))
