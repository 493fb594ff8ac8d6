"""Colours and small habits that all plots share."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.text import Text
from matplotlib.ticker import FixedLocator, MaxNLocator

NOMINAL, ROBUST, ADVERSARY, MUTED = "#1d6fa5", "#c2410c", "#d01c5b", "#8a8a8a"
STYLE: dict[Any, Any] = {
    "font.size": 9,
    "axes.labelpad": 1.5,
    "xtick.major.pad": 2,
    "ytick.major.pad": 2,
    "legend.frameon": False,
    **dict.fromkeys(["figure.facecolor", "axes.facecolor"], "white"),
    **dict.fromkeys(["text.color", "axes.labelcolor", "xtick.color", "ytick.color"], "#222222"),
    "axes.edgecolor": "#666666",
}


def axes_or_new(ax: Axes | None, size: tuple[float, float] = (5.5, 3.5)) -> Axes:
    if ax is not None:
        return ax
    from matplotlib import pyplot  # panels draw without it

    return pyplot.subplots(figsize=size, layout="constrained")[1]


def plain(text: Any, most: int = 30) -> str:
    """A user's text, short enough to fit, and never read as mathematics."""
    text = str(text)
    return (text if len(text) <= most else text[: most - 1] + "…").replace("$", r"\$")


def heading(ax: Any, text: str, **style: Any) -> Text:
    """A title that, unlike `set_title`, can change without a redraw of the axes."""
    return Axes.text(
        ax, 0.5, 1.025, text, transform=ax.transAxes, ha="center", va="bottom", **style
    )


def frame(ax: Axes, limits: Any, names: Any) -> None:
    ax.set(xlim=limits[0], ylim=limits[1], xlabel=plain(names[0]), ylabel=plain(names[1]))
    low, high = ax.get_xlim()
    ticks = np.array(MaxNLocator(4, steps=[1, 2, 5, 10]).tick_values(low, high))
    inside = np.abs((ticks - low) / (high - low) - 0.5) < 0.46  # clear of the next axes' labels
    ax.xaxis.set_major_locator(FixedLocator(ticks[inside].tolist()))
    ax.locator_params("y", nbins=5, steps=[1, 2, 5, 10])
    ax.ticklabel_format(scilimits=(-3, 4))
    ax.tick_params(left=bool(names[1]), labelleft=bool(names[1]))
