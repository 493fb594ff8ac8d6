"""Pictures of a sweep's table."""

from collections.abc import Mapping
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from rkrl_lab.experiments.comparison import mean_interval, split_baselines
from rkrl_lab.experiments.evaluation import Evaluation
from rkrl_lab.experiments.grids import setting_columns
from rkrl_lab.plots.style import MUTED, NOMINAL, ROBUST, axes_or_new, plain

LABELS = {
    "beta": "β",
    "representatives": "representatives m",
    "value_bandwidth_scale": "value bandwidth, × automatic",
    "model_bandwidth_scale": "model bandwidth, × automatic",
    "n_samples": "samples",
}
PALETTE = (NOMINAL, ROBUST, "#2e9e5b", "#7b4ea3", "#b08900", "#555555")


def plot_returns(
    table: pd.DataFrame, x: str, by: str | None = None, ax: Axes | None = None
) -> list[Artist]:
    """Mean return against column `x`, one line for each value of column `by`.

    Bands are 95% bootstrap intervals over data seeds. For mismatch, `x` is "system".
    A sweep's baselines are dashed.
    """
    worst, best = table.mean_return.agg(["min", "max"]) if "mean_return" in table else (0, 0)
    table, baselines = (table, {}) if x == "method" else split_baselines(table)
    _check_one_row_a_seed(table, [x] if by is None else [x, by])
    ax = axes_or_new(ax)
    artists: list[Artist] = []
    numeric = table[x].dtype.kind in "fiu"
    lines: Any = table.groupby(by, sort=False, dropna=False) if by else [(None, table)]
    for number, (value, rows) in enumerate(lines):
        groups = rows.groupby(x, sort=numeric)["mean_return"]
        means, colour = groups.mean(), PALETTE[number % len(PALETTE)]
        places = means.index if numeric else [plain(name) for name in means.index]
        low, high = np.transpose([mean_interval(returns) for _, returns in groups])
        label = f"{_label(by)} = {_text(value)}" if by else None
        size = 7 if number == 0 else 4  # still visible under an equal line
        artists += ax.plot(places, means.to_numpy(), "o-", ms=size, color=colour, label=label)
        artists.append(ax.fill_between(places, low, high, color=colour, alpha=0.18, lw=0))
    for (name, rows), colour in zip(baselines.items(), cycle(PALETTE[::-1])):
        artists += _plot_baseline(name, rows, x, [by] if by else [], colour, ax)
    if numeric and 0 < 12 * table[x].min() < table[x].max():
        ticks = np.unique(table[x].dropna())
        ax.set_xscale("log")
        ax.set_xticks(ticks, map(_text, ticks), rotation=30)
        ax.minorticks_off()
    if room := 0.05 * (best - worst):  # a wide band may reach beyond any possible return
        ax.set_ylim(*np.clip(ax.get_ylim(), worst - room, best + room))
    ax.set(xlabel=_label(x), ylabel="mean return")
    ax.grid(alpha=0.25)
    return [*artists, ax.legend()] if by or baselines else artists


def _plot_baseline(
    name: str, table: pd.DataFrame, x: str, by: list[str], colour: str, ax: Axes
) -> list[Artist]:
    """A curve against the data or the system, and a level against a setting of the agent."""
    artists: list[Artist] = []
    by = [column for column in by if column != "method" and table[column].notna().any()]
    _check_one_row_a_seed(table, [x, *by])
    lines: Any = table.groupby(by, sort=False, dropna=False) if by else [((), table)]
    for (values, rows), dashes in zip(lines, cycle(["--", ":", "-."])):
        label = ", ".join([plain(name), *map(_text, values)])
        style: dict[str, Any] = {"color": colour, "ls": dashes, "label": label}
        if rows[x].isna().all():
            artists.append(ax.axhline(rows.mean_return.mean(), **style))
            continue
        numeric = rows[x].dtype.kind in "fiu"
        means = rows.groupby(x, sort=numeric)["mean_return"].mean()
        places = means.index if numeric else [plain(place) for place in means.index]
        artists += ax.plot(places, means.to_numpy(), marker="x", **style)
    return artists


def plot_return_map(
    table: pd.DataFrame, x: str = "beta", y: str = "model_bandwidth_scale", ax: Axes | None = None
) -> list[Artist]:
    """Mean return over data seeds for each pair of two settings."""
    table = split_baselines(table)[0]
    _check_one_row_a_seed(table, [x, y])
    ax = axes_or_new(ax)
    means = table.pivot_table("mean_return", index=y, columns=x)
    best = means.max(axis=None)
    worst = min(means.min(axis=None), best - 0.2 * abs(best))  # or near ties would look far apart
    image = ax.imshow(means, origin="lower", aspect="auto", cmap="viridis", vmin=worst, vmax=best)
    artists: list[Artist] = [image]
    for (row, column), mean in np.ndenumerate(means.to_numpy()):
        colour = "black" if np.greater(image.norm(mean), 0.55) else "white"
        text = "" if np.isnan(mean) else f"{mean:.0f}" if abs(mean) >= 10 else f"{mean:.2g}"
        artists.append(ax.text(column, row, text, ha="center", va="center", color=colour))
    ax.set_xticks(range(means.shape[1]), map(_text, means.columns))
    ax.set_yticks(range(means.shape[0]), map(_text, means.index))
    ax.set(xlabel=_label(x), ylabel=_label(y))
    return artists


def plot_mismatch(
    curves: Mapping[str, Mapping[float, Evaluation]],
    field: str,
    trained: float,
    ax: Axes | None = None,
) -> list[Artist]:
    """Single policies' returns against one field, with 95% intervals over episodes."""
    ax = axes_or_new(ax)
    artists: list[Artist] = [ax.axvline(trained, color=MUTED, ls=":", label="training")]
    for (label, curve), colour in zip(curves.items(), cycle(PALETTE)):
        means, margins = np.transpose([(run.mean, run.margin) for run in curve.values()])
        artists += ax.plot(list(curve), means, "o-", ms=4, color=colour, label=plain(label))
        band = ax.fill_between(
            list(curve), means - margins, means + margins, color=colour, lw=0, alpha=0.18
        )
        artists.append(band)
    ax.set(xlabel=field.replace("_", " ") + " at test", ylabel="mean return")
    return [*artists, ax.legend()]


def _text(value: Any) -> str:
    return f"{value:g}" if isinstance(value, float) else plain(value)


def _label(column: str) -> str:
    return LABELS.get(column, plain(column))


def _check_one_row_a_seed(table: pd.DataFrame, shown: list[str]) -> None:
    """Refuse to average silently over a setting that the picture does not show."""
    if missing := [name for name in (*shown, "seed", "mean_return") if name not in table]:
        raise ValueError(f"The table lacks {missing}. It has {list(table.columns)}.")
    if table.duplicated([*shown, "seed"]).any():
        others = [
            name
            for name in (*setting_columns(table), "system")
            if name in table and name not in shown
        ]
        varying = [name for name in others if table[name].nunique(dropna=False) > 1]
        raise ValueError(f"Several rows share a point and a seed. Select one value of {varying}.")
