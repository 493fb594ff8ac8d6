"""The L1 ball among distributions on three outcomes."""

from itertools import permutations
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from rkrl_lab._types import Array
from rkrl_lab.plots.style import ADVERSARY, MUTED, NOMINAL, axes_or_new, heading
from rkrl_lab.solver.adversary import worst_case_l1

CORNERS = np.array([[0, 0], [0.5, 0.75**0.5], [1, 0]])
NAMES = "ABC"


def distribution_at(x: float, y: float) -> Array:
    """The distribution drawn at a point, or one on the edge for a point outside."""
    p = np.linalg.solve(np.vstack([CORNERS.T, np.ones(3)]), [x, y, 1]).clip(min=0)
    return p / p.sum()


def plot_simplex(p: Any, z: Any, beta: float, ax: Axes | None = None) -> list[Artist]:
    ax = axes_or_new(ax, (4, 3.6))
    # Each ranking of the outcomes has its worst case at a corner of the ball.
    ball = np.array([worst_case_l1(p, rank, beta) for rank in permutations(range(3))])
    ball = ball[[0, 1, 3, 5, 4, 2]] @ CORNERS  # in order round the hexagon
    nominal, worst = p @ CORNERS, worst_case_l1(p, z, beta) @ CORNERS
    artists: list[Artist] = [
        *ax.fill(*CORNERS.T, fc="#f1f3f5", ec=MUTED),
        *ax.fill(*ball.T, fc="#1d6fa533", ec=NOMINAL, label="within β of p"),
        *ax.plot(*nominal, "o", color=NOMINAL, label="nominal p"),
        *ax.plot(*worst, "X", ms=8, color=ADVERSARY, label="worst case q"),
    ]
    for name, target, (x, y) in zip(NAMES, z, CORNERS, strict=True):
        text = f"{name}: z = {target:g}".replace("-", "−")
        artists.append(ax.text(0.05 + 0.9 * x, y + (0.04 if y else -0.09), text, ha="center"))
    ax.set(xlim=(-0.15, 1.15), ylim=(-0.12, 1.0), aspect="equal")
    ax.set_axis_off()
    return [*artists, ax.legend(loc=(-0.01, 0.74), handlelength=1, handletextpad=0.4)]


def plot_outcomes(p: Any, z: Any, beta: float, ax: Axes | None = None) -> list[Artist]:
    ax = axes_or_new(ax)
    worst, places = worst_case_l1(p, z, beta), np.arange(3)
    artists: list[Artist] = []
    for q, shift, colour in ((p, -0.2, NOMINAL), (worst, 0.2, ADVERSARY)):
        artists += ax.bar(places + shift, q, 0.38, color=colour)
        artists += [
            ax.text(k + shift, q[k] + 0.02, f"{q[k]:.2f}", ha="center", size=8) for k in places
        ]
    ax.containers.clear()  # a panel draws here again and again
    ax.set(xlim=(-0.6, 2.6), ylim=(0, 1.1), ylabel="probability")
    ax.set_xticks(places, list(NAMES))
    text = f"nominal p·z = {np.dot(p, z):z.2f}\nworst q·z = {worst @ z:z.2f}"
    return [*artists, heading(ax, text.replace("-", "−"))]


def plot_worst_value(p: Any, z: Any, ax: Axes | None = None) -> list[Artist]:
    ax = axes_or_new(ax, (5, 3))
    betas = np.linspace(0, 2, 201)
    ax.set(xlabel="β", ylabel="worst-case value q·z")
    ax.grid(alpha=0.25)
    return list(ax.plot(betas, [worst_case_l1(p, z, b) @ z for b in betas], color=ADVERSARY))
