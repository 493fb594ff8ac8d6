"""The study's figures, from its tables."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import rkrl_lab as rk
from rkrl_lab.experiments.presets import NAMED_TASKS
from tools.study import design


def _grid(rows, columns):
    figure = Figure(figsize=(3.3 * columns, 2.7 * rows), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False)


def representatives(table):
    figure, axes = _grid(1, 4)
    for ax, name in zip(axes.flat, NAMED_TASKS, strict=True):
        rk.plots.plot_returns(table[table.task == name], "representatives", "beta", ax)
        ax.set_title(name.replace("_", " "))
    return figure


def fair(table):
    figure, axes = _grid(3, 4)
    for column, name in zip(axes.T, NAMED_TASKS, strict=True):
        rows = table[(table.task == name) & (table.tuned_on == "training")]
        for ax, (field, values) in zip(column, design.MISMATCH[name].items(), strict=False):
            places = {f"{field}={value:g}": value for value in values} | {"training": values[0]}
            shown = rows.assign(**{field: rows.system.map(places)}).dropna(subset=field)
            rk.plots.plot_returns(shown, field, "beta", ax)
            ax.axvline(values[0], color="grey", ls=":")
        column[0].set_title(name.replace("_", " "))
        for ax in column[len(design.MISMATCH[name]) :]:
            ax.remove()
    return figure


def bandwidths(table):
    figure, axes = _grid(2, 4)
    for (row, column), ax in np.ndenumerate(axes):
        kernel, name = ("value", "model")[row], list(NAMED_TASKS)[column]
        y = f"{kernel}_bandwidth_scale"
        rows = table[(table.task == name) & (table.kernel == kernel)]
        rk.plots.plot_return_map(rows.rename(columns={"bandwidth": y}), "beta", y, ax)
        ax.set_title(name.replace("_", " "))
    return figure


def draw_all(folder):
    for draw in (representatives, fair, bandwidths):
        figure = draw(pd.read_csv(folder / f"{draw.__name__}.csv"))
        figure.savefig(folder / f"{draw.__name__}.png", dpi=85)
