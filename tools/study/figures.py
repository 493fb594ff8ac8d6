"""The figures of docs/results.md. Each is drawn from the CSV file of the same name."""

import pandas as pd
from matplotlib.figure import Figure

import rkrl_lab as rk
from tools.study.design import FULL, LINK_LENGTHS, MISMATCHES, TASK_TITLES, system_name


def draw_all(folder):
    for draw in (representatives, fair, links, bandwidths):
        name = draw.__name__
        figure = draw(pd.read_csv(folder / f"{name}.csv"))
        figure.savefig(folder / f"{name}.png", dpi=85)


def representatives(table):
    figure, axes = _figure(1, 4, "The default agents and their twins, by number of representatives")
    for column, (task, rows) in enumerate(table.groupby("task", sort=False)):
        ax = axes[0, column]
        rk.plots.plot_returns(rows, "representatives", "beta", ax)
        ax.set_title(TASK_TITLES[task], pad=20)
    return figure


def fair(table):
    """Give each task a column of charts, with one chart for each field that is changed."""
    figure, axes = _figure(3, 4, "Both sides tuned in training (dotted), and tested under mismatch")
    tuned_in_training = table[table.tuned_on == "training"]
    for column, (task, rows) in enumerate(tuned_in_training.groupby("task", sort=False)):
        fields = MISMATCHES[task]
        for ax, field in zip(axes[:, column], fields, strict=False):
            _plot_against_mismatch(rows, field, fields[field], ax)
            ax.set_title(TASK_TITLES[task], pad=20)
        for unused_ax in axes[len(fields) :, column]:
            unused_ax.remove()
    return figure


def links(table):
    figure, axes = _figure(1, 2, "Acrobot, with both sides tuned on links of length 1 (dotted)")
    rows = table[(table.tuned_on == "training") & table.seed.isin(FULL.confirming_seeds)]
    for ax, field in zip(axes[0], LINK_LENGTHS, strict=True):
        _plot_against_mismatch(rows, field, LINK_LENGTHS[field], ax)
    return figure


def bandwidths(table):
    """Give each task a column of two maps: one for the value kernel, and one for the model's."""
    title = "Mean return of the default agents, with β and one bandwidth changed"
    figure, axes = _figure(2, 4, title)
    for column, (task, task_rows) in enumerate(table.groupby("task", sort=False)):
        for ax, kernel in zip(axes[:, column], ("value", "model"), strict=True):
            parameter = f"{kernel}_bandwidth_scale"
            rows = task_rows[task_rows.kernel == kernel].rename(columns={"bandwidth": parameter})
            rk.plots.plot_return_map(rows, "beta", parameter, ax)
            ax.set_title(TASK_TITLES[task])
    return figure


def _figure(n_rows, n_columns, title):
    figure = Figure(figsize=(3.3 * n_columns, 2.7 * n_rows + 0.3), layout="constrained")
    figure.suptitle(title)
    return figure, figure.subplots(n_rows, n_columns, squeeze=False)


def _plot_against_mismatch(rows, field, values, ax):
    """Plot the return against one field of the test system, and mark its value in training."""
    training_value = values[0]
    value_of_system = {system_name(field, value): value for value in values}
    value_of_system["training"] = training_value

    shown = rows[rows.system.isin(value_of_system)].copy()
    shown[field] = shown.system.map(value_of_system).astype(float)
    rk.plots.plot_returns(shown, field, "beta", ax)
    ax.axvline(training_value, color="grey", linestyle=":")
    ax.set_xlabel(f"{field.replace('_', ' ')} at test")
