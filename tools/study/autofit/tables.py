"""The tables of docs/autofit.md, from the study's rows."""

import pandas as pd

from rkrl_lab.rollouts.intervals import margin
from tools.study import markdown
from tools.study.autofit import problems

CONTROL = tuple(problems.RANDOM)
TARGETS = {
    "random log": dict(zip(CONTROL, (490, -120, -105, -170), strict=True)),
    "good log": dict(zip(CONTROL, (495, -120, -82), strict=False)),
    "environment": dict(
        zip((*CONTROL, *problems.TABLES), (500, -105, -85, -160, 0.7, -13, 7), strict=True)
    ),
}


def _number(value):
    return f"{value:.{2 if abs(value) < 10 else 1}f}"


def _cases(table):
    for (source, name), rows in table.groupby(["source", "environment"], sort=False):
        yield {"from": source, "environment": name}, rows


def targets(logs, environments):
    for where, rows in _cases(pd.concat([logs, environments])):
        target, mean = TARGETS[where["from"]][where["environment"]], rows.true.mean()
        seconds, held = rows.cpu_seconds, ((rows.score - rows.true).abs() <= rows.margin).sum()
        digits = 2 if abs(mean) < 10 else 1
        result = f"{mean:.{digits}f} ± {margin(rows.true.to_numpy()):.{digits}f}"
        yield where | {
            "target": f"{target:g}",
            "true return": result if mean >= target else f"**{result}**",
            "worst seed": _number(rows.true.min()),
            "own score": f"{_number(rows.score.mean())} ± {_number(rows.margin.median())}",
            "holds the truth": f"{held} of {len(rows)}",
            "CPU seconds, mean (most)": f"{seconds.mean():.1f} ({seconds.max():.0f})",
            "most steps": f"{rows.steps.max():,}",
        }


def unseen(table):
    for row in table.itertuples():
        yield {
            "environment": row.environment,
            "random actions": _number(row.random),
            "default agent": _number(row.default),
            "autofit": _number(row.true),
            "own score": f"{_number(row.score)} ± {_number(row.margin)}",
            "CPU seconds": f"{row.cpu_seconds:.0f}",
            "steps": f"{row.steps:,}",
        }


def rivals(ours, fqi, cql):
    table = pd.concat([ours.assign(method="autofit"), fqi, cql])
    table = table[table.seed.isin(fqi.seed)]
    for where, rows in _cases(table):
        means = rows.groupby("method")[["true", "cpu_seconds"]].mean()
        cells = {m: f"{x.true:.0f} in {x.cpu_seconds:.0f} s" for m, x in means.iterrows()}
        yield where | {method: cells.get(method, "") for method in table.method.unique()}


def random_search(table):
    for name, rows in table.groupby("problem", sort=False):
        means = rows.groupby("method", sort=False)[["true", "cpu_seconds"]].mean()
        cells = {m: f"{_number(x.true)} in {x.cpu_seconds:.0f} s" for m, x in means.iterrows()}
        yield {"problem": name, **cells}


def fill(page, folder):
    return markdown.fill(page, folder, globals())
