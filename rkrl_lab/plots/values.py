"""Values and policies on a slice."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from rkrl_lab._types import Array
from rkrl_lab.agent.estimator import RobustKBRL
from rkrl_lab.drawing.marks import Axis, Chart, Image, Line, Mark, Symbols
from rkrl_lab.drawing.painter import Artists, OptionalAxes, paint
from rkrl_lab.drawing.shapes import SHAPES
from rkrl_lab.drawing.ticks import number, padded, round_ticks, shorten_all
from rkrl_lab.plots.grids import DROP, board_marks, cell_size, cell_steps, number_marks
from rkrl_lab.views.grids import Grid
from rkrl_lab.views.names import Actions, describe_actions, state_name
from rkrl_lab.views.slices import Slice, Surface, is_flat

GLYPHS_ACROSS = 11
MOST_TABLE_GLYPHS = 50  # across, for each state to have its own
DIFFERS = "#ff9d3c"
MOST_TICKS = 16  # of a table's axis
MOST_KEYS = 8  # actions in a legend
DARTS = dict(zip("→↑←↓", "▶▲◀▼", strict=True))


class ValueScale:
    """Maps values onto [0, 1], for colours and for heights.

    It is logarithmic in the distance below the top, so that a few very low values do not
    leave one colour for all the rest. The top of `values` is 1, and NaN is ignored. `lowest` is 0,
    if it is below them all.

    >>> rk.plots.ValueScale(np.array([-100, -10, 0]))([-100, 0])
    array([0., 1.])
    """

    def __init__(self, values: Array, lowest: float = np.inf) -> None:
        values = values[np.isfinite(values)] if np.isfinite(values).any() else np.zeros(1)
        self.top, lowest = float(values.max()), float(np.fmin(lowest, values.min()))
        self.is_flat = is_flat(np.array([lowest, self.top]))
        self.depth = (abs(self.top) or 1) if self.is_flat else self.top - lowest
        self.unit = max(self.top - values.mean(), 1e-3 * self.depth) / 2
        self.span = np.log1p(self.depth / self.unit)

    def __call__(self, values: ArrayLike) -> Array:
        below = np.maximum(np.subtract(self.top, values), 0)
        return 0 * below if self.is_flat else 1 - np.log1p(below / self.unit) / self.span

    def ticks(self) -> dict[float, str]:
        """Round values, by their heights."""
        if self.is_flat:
            return {0: number(self.top)}
        values = self.top - self.unit * np.expm1(np.linspace(0.98, 0.02, 6) * self.span)
        ticks = {}
        for value, gap in zip(values, np.gradient(values), strict=True):
            power = 10 ** np.floor(np.log10(gap / 2))
            step = power * (5 if gap > 10 * power else 2 if gap > 4 * power else 1)
            low, high = np.ceil((self.top - self.depth) / step), np.floor(self.top / step)
            value = step * np.clip(round(value / step), low, high)
            ticks[float(self(value))] = number(value, power)
        return ticks


def state_mark(x: ArrayLike, y: ArrayLike) -> Symbols:
    return Symbols(x, y, shape="✖", size=12, colour="pink", edge="white", handle=True, name="state")


def slice_axis(plane: Slice, k: int, limits: tuple[float, float] | None = None) -> Axis:
    """Across for k = 0, and upwards for k = 1. A small table's ticks name its states."""
    low, high = limits or plane.limits[k].tolist()
    ticks, centres = None, [x for x in plane.centres[k].tolist() if low <= x <= high]
    some = centres[:: -(-len(centres) // MOST_TICKS) or 1]
    if isinstance(plane, Grid):
        ticks = {x: f"{abs(x):g}" for x in (some if some == centres else round_ticks(low, high))}
    elif plane.data.state_labels is not None:
        names = [state_name(plane.data, np.array([x])) for x in some]
        ticks = dict(zip(some, shorten_all(names, 14), strict=True))
    elif plane.is_table and len(centres) < 7:
        ticks = {x: f"{x:.12g}" for x in centres}
    return Axis(plane.names[k], (low, high), ticks)


def values_chart(
    plane: Slice,
    surface: Surface,
    actions: Actions,
    colour: str = "blue",
    scale: ValueScale | None = None,
    twin: Surface | None = None,
) -> Chart:
    """The values and the best actions, which stand out where they differ from those of `twin`."""
    scale, cells = scale or ValueScale(surface.heat), _glyph_cells(plane)
    ties = cells & surface.ties
    differs = cells & ~ties & (twin is not None and (surface.actions != twin.actions))
    numbers = number_marks(plane, surface.heat, scale(surface.heat)) if plane.is_grid else []
    marks = _value_marks(plane, surface, scale, colour) + numbers
    is_keyed = twin is None and len(actions.names) <= MOST_KEYS
    marks += _policy_marks(plane, surface, actions, cells & ~differs & ~ties, "action", is_keyed)
    marks += _policy_marks(plane, surface, actions, differs, "differs")
    marks += _policy_marks(plane, surface, actions, ties, "ties")
    if twin:
        marks.append(Symbols([], [], colour=DIFFERS, size=7, label="action differs"))
    if not plane.is_line:
        up, bar = slice_axis(plane, 1), None if numbers else scale.ticks()
    elif scale.is_flat:
        up, bar = Axis("value", padded(np.array([scale.top])), {scale.top: number(scale.top)}), None
    else:
        up, bar = Axis("value", padded(surface.heat, margin=0.08)), None
    subtitle = "faint: the actions tie" if ties.any() else ""
    return Chart(marks, slice_axis(plane, 0), up, subtitle=subtitle, colour_bar=bar)


def _value_marks(plane: Slice, surface: Surface, scale: ValueScale, colour: str) -> list[Mark]:
    """The values, faded where there are no data, and the representatives."""
    if plane.is_line:
        x, values = plane.x[0], surface.heat[0]
        if plane.is_table:
            return [Symbols(x, values, size=3, colour=colour, name="values")]
        known = np.where(plane.coverage[0] > 0.5, values, np.nan)
        faded = Line(x, values, colour=colour, alpha=0.25, name="values")
        return [faded, Line(x, known, colour=colour)]
    heights, box = scale(surface.heat).astype("f4"), tuple(plane.limits.ravel().tolist())
    if plane.is_table:
        return [Image(heights, box, name="values"), *board_marks(plane)]
    opacity = (64 + 191 * plane.coverage).astype("u1")
    dots = plane.project(plane.representatives[:2000])
    return [
        Image(heights, box, opacity=opacity, smooth=True, name="values"),
        Symbols(*dots, size=1.6, colour="black", alpha=0.45, name="representatives"),
    ]


def _glyph_cells(plane: Slice) -> Array:
    """Which of the policy's cells get a symbol: some, evenly spread, where there are data."""
    spread, nearest = [], []
    for k, centres in enumerate(plane.centres[::-1]):
        cells = np.arange(len(centres))
        is_few = plane.is_table and len(cells) <= MOST_TABLE_GLYPHS
        every = 1 if is_few else -(-len(cells) // GLYPHS_ACROSS)
        spread.append(cells % every == every // 2)
        nearest.append(((cells + 0.5) * plane.coverage.shape[k] / len(cells)).astype(int))
    return np.outer(*spread) & (plane.coverage[np.ix_(*nearest)] > 0.5)


def _policy_marks(
    plane: Slice, surface: Surface, actions: Actions, cells: Array, kind: str, keyed: bool = False
) -> list[Mark]:
    """A symbol for the best action in these cells. With `keyed`, they make the legend."""
    x, y = np.meshgrid(*plane.centres)
    y = surface.values if plane.is_line else y
    differs, marks, zoom = kind == "differs", list[Mark](), 1.0
    if plane.is_grid:
        y, zoom = y - DROP * cell_steps(plane)[1], np.clip(cell_size(plane) / 18, 0.7, 1.8)
    for k, name in enumerate(shorten_all(actions.names, 18)):
        here, shape = cells & (surface.actions == k), DARTS.get(glyph := actions.glyphs[k], glyph)
        is_dark = not differs and (shape in "✚■" or shape not in SHAPES)  # to tell them apart
        size = 5 if shape in "●■◆" else 7 if shape in SHAPES else 10
        if here.any() or keyed:
            marks.append(
                Symbols(
                    x[here],
                    y[here],
                    shape=shape,
                    size=size * zoom * (1.25 if differs else 1),
                    colour=DIFFERS if differs else "black" if is_dark else "white",
                    edge="white" if is_dark else "#22262b",
                    alpha=0.3 if kind == "ties" else 1,
                    label=name if keyed and name != glyph else "",
                    name=f"{kind} {k}",
                )
            )
    return marks


def plot_values(
    agent: RobustKBRL,
    plane: Slice | None = None,
    scale: ValueScale | None = None,
    glyphs: Sequence[str] | None = None,
    ax: OptionalAxes = None,
) -> Artists:
    """A heat map of v with its colour bar, faded where there are no data.

    Dots mark the representatives nearest to the slice, and symbols the best actions: `glyphs` may
    give one for each. The `Slice` is by default the first two columns, through the data's median,
    and one column gives a curve. Give two plots the same `ValueScale` to compare them. Of the
    artists, the image comes first.

    >>> agent = rk.RobustKBRL().fit(rk.collect(rk.PuddleWorld(), 4000))
    >>> rk.plots.plot_values(agent)[0].get_array().shape
    (55, 55)
    """
    plane = plane or Slice(agent, (0, min(1, agent.data_.states.shape[1] - 1)))
    actions = describe_actions(agent.data_, plane=plane)
    actions = actions._replace(glyphs=list(glyphs or actions.glyphs))
    return paint(values_chart(plane, plane.surface(agent), actions, scale=scale), ax, (4.8, 4))
