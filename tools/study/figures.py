"""The study's figures, from its tables."""

import pandas as pd
from matplotlib.figure import Figure

import rkrl_lab as rk
from tools.study import design

TITLES = {
    "puddle_world": "Puddle world",
    "acrobot": "Acrobot",
    "double_pole": "Upright poles",
    "hanging_double_pole": "Hanging poles",
}


def _grid(rows, columns, title):
    figure = Figure(figsize=(3.3 * columns, 2.7 * rows + 0.3), layout="constrained")
    figure.suptitle(title)
    return figure, figure.subplots(rows, columns, squeeze=False)


def _against_mismatch(rows, field, values, ax):
    places = {f"{field}={value:g}": value for value in values} | {"training": values[0]}
    shown = rows.assign(**{field: rows.system.map(places)}).dropna(subset=field)
    rk.plots.plot_returns(shown, field, "beta", ax)
    ax.axvline(values[0], color="grey", ls=":")
    ax.set_xlabel(f"{field.replace('_', ' ')} at test")


def representatives(table):
    figure, axes = _grid(1, 4, "The default agents and their twins, by number of representatives")
    for ax, name in zip(axes.flat, table.task.unique(), strict=False):
        rk.plots.plot_returns(table[table.task == name], "representatives", "beta", ax)
        ax.set_title(TITLES[name], pad=20)
    return figure


def fair(table):
    figure, axes = _grid(3, 4, "Both sides tuned in training (dotted), and tested under mismatch")
    for column, name in zip(axes.T, table.task.unique(), strict=False):
        rows = table[(table.task == name) & (table.tuned_on == "training")]
        for ax, (field, values) in zip(column, design.MISMATCH[name].items(), strict=False):
            _against_mismatch(rows, field, values, ax)
            ax.set_title(TITLES[name], pad=20)
        for ax in column[len(design.MISMATCH[name]) :]:
            ax.remove()
    return figure


def links(table):
    figure, axes = _grid(1, 2, "Acrobot, with both sides tuned on links of length 1 (dotted)")
    rows = table[(table.tuned_on == "training") & table.seed.isin(design.Scale().confirming)]
    for ax, (field, values) in zip(axes.flat, design.LINK_LENGTHS.items(), strict=True):
        _against_mismatch(rows, field, values, ax)
    return figure


def bandwidths(table):
    figure, axes = _grid(
        2, 4, "Mean return of the default agents, with β and one bandwidth changed"
    )
    groups = table.groupby(["task", "kernel"], sort=False)
    for ax, ((name, kernel), rows) in zip(axes.T.flat, groups, strict=False):
        y = f"{kernel}_bandwidth_scale"
        rk.plots.plot_return_map(rows.rename(columns={"bandwidth": y}), "beta", y, ax)
        ax.set_title(TITLES[name])
    return figure


def draw_all(folder):
    for draw in (representatives, fair, links, bandwidths):
        figure = draw(pd.read_csv(folder / f"{draw.__name__}.csv"))
        figure.savefig(folder / f"{draw.__name__}.png", dpi=85)
