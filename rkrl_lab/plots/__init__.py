"""Pictures, with matplotlib alone: a result and an `Axes` in, artists out."""

from rkrl_lab.experiments.slices import Slice
from rkrl_lab.plots.overview import plot_overview
from rkrl_lab.plots.scenes import plot_scene
from rkrl_lab.plots.sweeps import plot_return_map, plot_returns
from rkrl_lab.plots.values import ValueScale, plot_values
from rkrl_lab.plots.worst_case import plot_worst_case_arrows, plot_worst_case_bars

__all__ = [
    "Slice",
    "ValueScale",
    "plot_overview",
    "plot_return_map",
    "plot_returns",
    "plot_scene",
    "plot_values",
    "plot_worst_case_arrows",
    "plot_worst_case_bars",
]
