"""The theorem's quantities on its two examples."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from rkrl_lab.plots.style import MUTED, NOMINAL, ROBUST, axes_or_new, heading
from rkrl_lab.theory import BoundCheck
from rkrl_lab.theory.examples import three_state_losses

GAMMAS = (0.5, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99, 0.995, 0.999)


def plot_losses(gamma: float | None = None, ax: Axes | None = None) -> list[Artist]:
    """The three-state example against γ, with one γ picked out."""
    ax = axes_or_new(ax)
    horizons = 1 / (1 - np.array(GAMMAS))
    curves = np.transpose([three_state_losses(each) for each in GAMMAS])
    styles = [("non-robust loss", NOMINAL, "-"), ("robust loss", ROBUST, "-")]
    styles.append(("bound on the robust loss", MUTED, "--"))
    artists: list[Artist] = []
    for k, (label, colour, line) in enumerate(styles):
        if gamma is not None:
            value = three_state_losses(gamma)[k]
            artists += ax.plot(1 / (1 - gamma), value, "o", color=colour)
            label += f": {value:,.0f}"
        artists += ax.plot(horizons, curves[k], line, color=colour, label=label)
    ax.set(
        xscale="log", xlim=(1.8, 1100), xlabel="γ, spaced by the horizon 1 / (1 − γ)", ylabel="loss"
    )
    ax.set_yscale("symlog", linthresh=1)
    ax.set_ylim(-0.5, 4e6)
    ax.set_xticks(horizons, [f"{each:g}" for each in GAMMAS])
    ax.minorticks_off()
    return [*artists, ax.legend(loc="upper left")]


def plot_chain(result: BoundCheck, ax: Axes | None = None) -> list[Artist]:
    ax = axes_or_new(ax)
    top = 1.3 * result.optimal_values.max()
    ax.set(xlim=(0, len(result.policy) - 1), ylim=(0, top), xlabel="state", ylabel="value")
    text = f"ε = {result.epsilon:.2f}, L₀ = {result.l0:.2f}: "
    text += f"loss {result.loss:.2f} ≤ bound {result.bound:.2f}"
    return [
        *ax.plot(result.optimal_values, color=MUTED, lw=5, alpha=0.5, label="optimal $v^*$"),
        *ax.plot(result.policy_values, color=NOMINAL, label=r"earned $v^\pi$"),
        *ax.plot(result.robust_values, "--", color=ROBUST, label=r"promised $\Phi w^*$"),
        ax.legend(loc="upper center", ncols=3),
        heading(ax, text),
    ]
