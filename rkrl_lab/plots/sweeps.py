"""Pictures of a sweep's table."""

from collections.abc import Iterator, Sequence
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd

from rkrl_lab.drawing.colours import SERIES
from rkrl_lab.drawing.marks import Axis, Chart, Image, Line, Mark, Rule, Text, band
from rkrl_lab.drawing.painter import Artists, OptionalAxes, paint
from rkrl_lab.drawing.ticks import number, shorten, shorten_all
from rkrl_lab.studies.comparison import mean_interval, split_baselines
from rkrl_lab.studies.grids import setting_columns

LABELS = {
    "beta": "β",
    "representatives": "representatives m",
    "value_bandwidth_scale": "value bandwidth, × automatic",
    "model_bandwidth_scale": "model bandwidth, × automatic",
    "n_samples": "samples",
}


def plot_returns(
    table: pd.DataFrame, x: str, by: str | Sequence[str] | None = None, ax: OptionalAxes = None
) -> Artists:
    """Mean return against one column of a sweep, with 95% bootstrap bands over data seeds.

    `table` is from `sweep`, and `x` is a setting or "system". One line is drawn for each value of
    the column or columns `by`, and baselines are dashed. Among the artists, each line is followed
    by its band.

    >>> import pandas as pd
    >>> table = pd.DataFrame({"beta": [0, 0, 1, 1], "seed": [0, 1, 0, 1]})
    >>> table["mean_return"] = [1, 3, 5, 7]
    >>> rk.plots.plot_returns(table, "beta")[0].get_ydata()
    array([2., 6.])
    """
    by = [by] if isinstance(by, str) else list(by or ())
    table, baselines = (table, {}) if x == "method" else split_baselines(table)
    _check_one_row_a_seed(table, [x, *by])
    axis, places = _axis(table[x], x)
    marks: list[Mark] = []
    for count, (values, rows) in enumerate(_lines(table, by)):
        groups = rows.groupby(rows[x].map(places))["mean_return"]
        means, colour = groups.mean(), SERIES[count % len(SERIES)]
        low, high = np.transpose([mean_interval(each) for _, each in groups])
        label = ", ".join(f"{_label(k)} = {_text(v)}" for k, v in zip(by, values, strict=True))
        dots = 5 if count else 9  # still visible under an equal line
        marks.append(Line(means.index, means.to_numpy(), colour=colour, dots=dots, label=label))
        marks.append(band(means.index, low, high, colour))

    colours = cycle(SERIES[::-1])
    for name, baseline in baselines.items():
        its_by = [column for column in by if column != "method" and baseline[column].notna().any()]
        _check_one_row_a_seed(baseline, [x, *its_by])
        for values, rows in _lines(baseline, its_by):
            label = ", ".join(map(_text, [name, *values]))
            style: dict[str, Any] = {"dashed": True, "colour": next(colours), "label": label}
            if rows[x].isna().all():  # x is a setting of the agent
                marks.append(Rule(y=rows.mean_return.mean(), width=2, **style))
            else:
                means = rows.groupby(rows[x].map(places))["mean_return"].mean()
                marks.append(Line(means.index, means.to_numpy(), dots=4, **style))
    return paint(Chart(marks, axis, Axis("mean return"), grid=True), ax)


def plot_return_map(
    table: pd.DataFrame, x: str = "beta", y: str = "model_bandwidth_scale", ax: OptionalAxes = None
) -> Artists:
    """A sweep's mean return over data seeds, for each pair of the settings `x` and `y`.

    >>> import pandas as pd
    >>> table = pd.DataFrame({"beta": [0, 1], "gamma": 0.9, "seed": 0, "mean_return": [1, 5]})
    >>> rk.plots.plot_return_map(table, "beta", "gamma")[0].get_array().tolist()
    [[1.0, 5.0]]
    """
    table = split_baselines(table)[0]
    _check_one_row_a_seed(table, [x, y])
    grid = table.pivot_table("mean_return", index=y, columns=x)
    means, (rows, columns) = grid.to_numpy(), grid.shape
    best = np.nanmax(means)
    worst = min(np.nanmin(means), best - 0.2 * abs(best))  # or near ties would look far apart
    box = -0.5, columns - 0.5, -0.5, rows - 0.5
    marks: list[Mark] = [Image(means, box, limits=(worst, best))]
    is_light = means > worst + 0.55 * (best - worst)
    for cells, colour in ((is_light, "black"), (~is_light & ~np.isnan(means), "white")):
        texts = [number(mean, min(1, np.nanmax(abs(means)) / 30) or None) for mean in means[cells]]
        row, column = np.nonzero(cells)
        marks.append(Text(column, row, texts, size=13, colour=colour))
    across, up = (
        Axis(_label(name), ticks=dict(enumerate(map(_text, values))))
        for name, values in ((x, grid.columns), (y, grid.index))
    )
    return paint(Chart(marks, across, up), ax)


def _axis(column: pd.Series, name: str) -> tuple[Axis, dict[object, float]]:
    """An axis for a column, and the place of each of its values."""
    values = column.dropna().unique().tolist()
    if column.dtype.kind not in "fiu":
        ticks = {float(k): text for k, text in enumerate(shorten_all(values, 30))}
        return Axis(_label(name), ticks=ticks), {value: k for k, value in enumerate(values)}
    ticks = {value: _text(value) for value in sorted(values)}
    is_wide = 0 < 12 * column.min() < column.max()
    axis = Axis(_label(name), ticks=ticks, scale="log") if is_wide else Axis(_label(name))
    return axis, {value: value for value in values}


def _lines(table: pd.DataFrame, by: list[str]) -> Iterator[tuple[tuple[object, ...], pd.DataFrame]]:
    return iter(table.groupby(by, sort=False, dropna=False) if by else [((), table)])


def _text(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else shorten(value, 44)


def _label(column: str) -> str:
    return LABELS.get(column, shorten(column))


def _check_one_row_a_seed(table: pd.DataFrame, shown: list[str]) -> None:
    """Refuse to average silently over a setting that the picture does not show."""
    if missing := [name for name in (*shown, "seed", "mean_return") if name not in table]:
        raise ValueError(f"The table lacks {missing}. It has {list(table.columns)}.")
    if table.duplicated([*shown, "seed"]).any():
        others = [name for name in (*setting_columns(table), "system") if name not in shown]
        varying = [name for name in table.filter(others) if table[name].nunique(dropna=False) > 1]
        raise ValueError(f"Several rows share a point and a seed. Select one value of {varying}.")
