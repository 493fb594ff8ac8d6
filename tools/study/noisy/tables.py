"""The tables of docs/noisy-logs.md, from the study's rows."""

import pandas as pd

from rkrl_lab.rollouts.intervals import paired_verdict
from tools.study import markdown
from tools.study.noisy.held_back import HELD_BACK
from tools.study.noisy.problems import PROBLEMS

EVERY = PROBLEMS | HELD_BACK


def _groups(table):
    """The rows of each problem, and after each set of problems, those of the whole set."""
    for title, problems in (("**All ten**", PROBLEMS), ("**All held back**", HELD_BACK)):
        rows = table[table.problem.isin(problems)]
        yield from rows.groupby("problem", sort=False)
        if len(rows):
            yield title, rows


def _regret(rows):
    return f"{rows.regret.mean():z.2f} ({rows.regret.max():z.2f})"


def _score(rows):
    """A score that gives no number holds the truth, with an infinite error and margin."""
    error, margin = (column.fillna(float("inf")) for column in (rows.error.abs(), rows.margin))
    return {
        "interval held the truth": f"{(error <= margin).sum()} of {len(rows)}",
        "median error": f"{error.median():.2f}",
        "median margin": f"{margin.median():.2f}",
    }


def references(table):
    for row in table.itertuples():
        problem = EVERY[row.problem]
        yield {
            "problem": row.problem + " (held back)" * (row.problem in HELD_BACK),
            "what it asks": problem.__doc__,
            "steps": problem.horizon,
            "logger": f"{row.logger:.4g}",
            "optimum": f"{row.optimum:.4g}",
        }


def default(table):
    for name, rows in _groups(table):
        yield {"problem": name} | {f"{n:,} rows": _regret(x) for n, x in rows.groupby("rows")}


def autofit(table):
    for name, rows in _groups(table):
        regrets = {"autofit": _regret(rows), "default": f"{rows.default_regret.mean():z.2f}"}
        verdict = paired_verdict(-rows.regret, -rows.default_regret).verdict
        yield {"problem": name} | regrets | {"autofit is": verdict} | _score(rows)


def environment(table):
    for name, rows in _groups(table):
        seconds = {"CPU seconds": f"{rows.cpu_seconds.mean():.0f}"}
        yield {"problem": name, "regret": _regret(rows)} | _score(rows) | seconds


def rivals(*parts):
    methods = dict(zip(("default", "autofit", "FQI", "CQL"), parts, strict=True))
    table = pd.concat(rows.assign(method=method) for method, rows in methods.items())
    table = table.merge(methods["FQI"][["problem", "rows", "seed"]])
    for name, rows in _groups(table):
        means = rows.groupby("method", sort=False)[["regret", "cpu_seconds"]].mean()
        cells = {m: f"{x.regret:z.2f} in {x.cpu_seconds:.1f} s" for m, x in means.iterrows()}
        yield {"problem": name} | cells


def fill(page, folder):
    return markdown.fill(page, folder, globals())
