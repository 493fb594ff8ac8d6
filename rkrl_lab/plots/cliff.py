"""The cliff grid."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from rkrl_lab._types import Array
from rkrl_lab.plots.style import axes_or_new
from rkrl_lab.plots.sweeps import PALETTE
from rkrl_lab.plots.values import COLOURS
from rkrl_lab.theory.cliff import CLIFF, COLUMNS, GOAL, MOVES, ROWS, START, Cliff, cliff_example

LOWEST = -20  # the darkest colour


def plot_cliff(cliff: Cliff, v: Array, beta: float, ax: Axes | None = None) -> list[Artist]:
    """The values, the robust greedy actions, and the route from the start if no step slips."""
    ax = axes_or_new(ax, (6, 3.4))
    policy, heights = cliff.robust_q(v, beta).argmax(axis=1), 1 - v / LOWEST
    colours = COLOURS(heights.clip(0, 1))
    colours[CLIFF], colours[GOAL] = (0.15, 0.15, 0.15, 1), (1, 1, 1, 1)
    y, x = np.divmod(np.arange(len(v)), COLUMNS)
    walkable, route = (y > 0) | (x == START), cliff.route(policy)
    ink = np.where((heights > 0.45) | np.isin(np.arange(len(v)), route), "black", "white")
    arrows: dict[str, Any] = {
        "scale": 4,
        "scale_units": "xy",
        "pivot": "mid",
        "width": 0.005,
        "zorder": 3,
    }
    artists: list[Artist] = [
        ax.imshow(colours.reshape(ROWS, COLUMNS, 4), origin="lower", interpolation="nearest"),
        *ax.plot(x[route], y[route], color="white", alpha=0.5, lw=30, solid_capstyle="round"),
        ax.quiver(
            x[walkable],
            y[walkable] - 0.18,
            *MOVES[policy[walkable]].T,
            color=ink[walkable].tolist(),
            **arrows,
        ),
        ax.text(CLIFF.mean(), 0, "the cliff", color="white", ha="center", va="center"),
        ax.text(GOAL, 0, "goal", ha="center", va="center", weight="bold"),
    ]
    for s in np.flatnonzero(walkable):
        text = f"{v[s]:z.1f}".replace("-", "−")
        artists.append(ax.text(x[s], y[s] + 0.16, text, color=ink[s], ha="center", size=8.5))
    ax.set(xlim=(-0.5, COLUMNS - 0.5), ylim=(-0.5, ROWS - 0.5), yticks=[])
    ax.set_xticks([START], ["start"])
    return artists


def plot_cliff_returns(betas: Sequence[float], ax: Axes | None = None) -> list[Artist]:
    """Policies planned on firm ground, against how often steps really slip."""
    ax = axes_or_new(ax)
    slips, artists = np.linspace(0, 0.2, 21), []
    for beta, colour in zip(betas, PALETTE, strict=False):
        policy = cliff_example().robust_policy(beta)
        returns = [cliff_example(slip).true_value(policy) for slip in slips]
        artists += ax.plot(slips, returns, color=colour, label=f"planned with β = {beta:g}")
    ax.set(xlabel="true chance of a slip", ylabel="expected discounted return")
    ax.grid(alpha=0.25)
    return [*artists, ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)]
