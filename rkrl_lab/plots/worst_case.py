"""What the adversary does to one state's sampled transitions."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgba_array

from rkrl_lab._types import Array
from rkrl_lab.agent.probe import WorstCase
from rkrl_lab.data.transitions import Transitions
from rkrl_lab.plots.style import ADVERSARY, MUTED, NOMINAL, axes_or_new, frame, heading
from rkrl_lab.views.slices import Slice


def plot_worst_case_arrows(
    case: WorstCase,
    data: Transitions,
    plane: Slice,
    state: Array,
    ax: Axes | None = None,
    key: bool = True,
) -> list[Artist]:
    """An arrow for each sample: red if it gains mass, faint if it is drained."""
    ax = axes_or_new(ax, (4, 4))
    order = np.argsort(case.worst - case.nominal, kind="stable")  # the gainer on top
    tails = np.array(plane.project(data.states[case.samples]))[:, order]
    heads = np.array(plane.project(data.next_states[case.samples]))[:, order]
    change = (case.worst - case.nominal)[order]
    drained = np.where(change > 0, ADVERSARY, "#bdbdbd")
    colours = to_rgba_array(np.where(change == 0, NOMINAL, drained).tolist())
    centre = np.array(plane.project(state))
    points = np.hstack([tails, heads, centre])
    margin = np.maximum(0.08 * np.ptp(points, axis=1), 0.01 * np.ptp(plane.limits, axis=1))
    highs = points.max(axis=1) + margin * [1, 2.2]  # with room for the key
    frame(ax, np.c_[points.min(axis=1) - margin, highs], plane.names)
    to_scale: dict[str, Any] = {"angles": "xy", "scale_units": "xy", "scale": 1, "width": 0.009}
    return [
        ax.quiver(*tails, *(heads - tails), color=colours, **to_scale),
        *mark_state(centre, ax),
        *(arrows_key(ax) if key else []),
    ]


def arrows_key(ax: Axes) -> list[Artist]:
    words = (0.04, "gains", ADVERSARY), (0.36, "keeps", NOMINAL), (0.7, "loses", MUTED)
    return [_note(ax, x, 0.985, word, color=colour, size=8) for x, word, colour in words]


def mark_state(point: Array, ax: Axes) -> list[Artist]:
    style: dict[str, Any] = {"ms": 9, "mfc": ADVERSARY, "mec": "white", "mew": 1.2, "zorder": 5}
    return list(ax.plot(*point, "X", scalex=False, scaley=False, **style))


def plot_worst_case_bars(case: WorstCase, ax: Axes | None = None, key: bool = True) -> list[Artist]:
    """Nominal and worst-case probabilities, in the order of the targets z."""
    ax = axes_or_new(ax)
    order = np.argsort(case.targets, kind="stable")
    z, count = case.targets[order], len(order)
    top = next(
        top for top in (0.25, 0.5, 1.0, np.inf) if max(case.worst.max(), case.nominal.max()) <= top
    )
    ax.set(xlim=(0, count), ylim=(0, min(top, 1)), xticks=[], ylabel="probability")
    ax.locator_params("y", nbins=5)

    def bars(heights: Array, offset: float, colour: str) -> Artist:
        x = np.arange(count)[:, None] + offset + [0, 0, 0.42, 0.42]
        y = heights[order][:, None] * [0, 1, 1, 0]
        return ax.add_collection(PolyCollection(list(np.dstack([x, y])), color=colour, lw=0), False)

    lowest, highest = (f"{end:z.4g}".replace("-", "−") for end in z[[0, -1]])
    return [
        bars(case.nominal, 0.06, NOMINAL),
        bars(case.worst, 0.5, ADVERSARY),
        _note(ax, 0, -0.03, f"\n{lowest}"),
        _note(ax, 1, -0.03, f"\n{highest}", ha="right"),
        heading(ax, f"mass moved {case.mass_moved:.3g}\nvalue lost {case.value_lost:.3g}"),
        *(bars_key(ax) if key else []),
    ]


def bars_key(ax: Axes) -> list[Artist]:
    return [
        _note(ax, 0.97, 0.96, "■ nominal", color=NOMINAL, ha="right"),
        _note(ax, 0.97, 0.83, "■ worst case", color=ADVERSARY, ha="right"),
        _note(ax, 0, -0.03, "lowest z"),
        _note(ax, 1, -0.03, "highest z", ha="right"),
    ]


def _note(ax: Axes, x: float, y: float, text: str, **style: Any) -> Artist:
    return ax.text(x, y, text, transform=ax.transAxes, va="top", **style)
