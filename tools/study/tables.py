"""The tables of docs/results.md, from the study's rows."""

import re

import pandas as pd

import rkrl_lab as rk
from rkrl_lab.experiments.presets import PRESETS
from tools.study import design


def versus(rows):
    return rk.compare(rows[rows.beta > 0], rows[rows.beta == 0])


def _cells(result):
    return {
        "β = 0": f"{result.baseline:.1f}",
        "β > 0": f"{result.candidate:.1f}",
        "difference [95%]": f"{result.difference:+.1f} [{result.low:.1f}, {result.high:.1f}]",
        "β > 0 is": result.verdict,
    }


def _chosen(rows):
    sides = rows.drop_duplicates("beta").sort_values("beta")
    columns = ["beta", "value_bandwidth_scale", "model_bandwidth_scale"]
    return " and ".join("({:g}, {:g}, {:g})".format(*side) for side in sides[columns].to_numpy())


def defaults(table):
    for task, rows in table.groupby("task", sort=False):
        worst = rows[rows.beta > 0].mean_return.min()
        cells = _cells(versus(rows).iloc[0])
        yield {"task": task, "β": f"{rows.beta.max():g}", **cells, "worst seed": f"{worst:.1f}"}


def targets(table):
    scores, longest = table.acrobot_v1, design.Scale().long_run
    yield {
        "test": "Acrobot agent on Gymnasium's `Acrobot-v1`, 50 episodes a seed",
        "result": f"mean {scores.mean():.1f}, worst seed {scores.min():.1f}",
    }
    yield {
        "test": f"Upright poles from θ₁ = 4.5° at rest, without noise, for {longest:,} steps",
        "result": f"{(table.steps_balanced == longest).sum()} of {len(table)} seeds",
    }


def presets(table):
    for name, result in versus(table).iterrows():
        yield {"story": PRESETS[name].title, "task": PRESETS[name].task, **_cells(result)}


def fair(table):
    for (task, tuned_on), rows in table.groupby(["task", "tuned_on"], sort=False):
        for system, result in versus(rows).iterrows():
            if system in ("training", design.PAPER_MISMATCH[task]):
                where = {"task": task, "both tuned on": tuned_on, "tested on": system}
                yield where | {"chosen": _chosen(rows)} | _cells(result)


def verdicts(table):
    for task, rows in table[table.tuned_on == "training"].groupby("task", sort=False):
        found = versus(rows).verdict.drop("training")
        names = {v: ", ".join(found.index[found == v]) or "none" for v in ("better", "worse")}
        yield {"task": task, **names, "ties": (found == "tie").sum()}


def acrobot_regimes(table):
    for (regime, system), rows in table.groupby(["regime", "system"], sort=False):
        first, again = (_cells(versus(part).iloc[0]) for _, part in rows.groupby("confirming"))
        repeat = f"{again['difference [95%]']} {again['β > 0 is']}"
        where = {"regime": regime, "tested on": system, "β": f"{rows.beta.max():g}"}
        yield where | first | {"on seeds 20 to 59": repeat}


def baselines(table):
    policies = ["random", "LQR", "β = 0", "default β", "extra trees"]
    for (task, system), rows in table.groupby(["task", "system"], sort=False):
        means = rows.groupby("policy").mean_return.mean()
        cells = {p: f"{means[p]:.1f}" if p in means else "" for p in policies}
        alike = rows[(rows.policy == "β = 0") & rows.seed.isin(design.Scale().forests)]
        cells["β = 0 on the trees' seeds"] = f"{alike.mean_return.mean():.1f}"
        yield {"task": task, "tested on": system, **cells}


def markdown(rows):
    lines = [rows[0].keys(), ["---"] * len(rows[0]), *(row.values() for row in rows)]
    return "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)


def fill(page, folder):
    """The page, with the table after each `<!-- maker from file.csv -->` made anew."""

    def table(match):
        rows = globals()[match["maker"]](pd.read_csv(folder / match["file"]))
        return f"{match['marker']}\n\n{markdown(list(rows))}"

    pattern = r"(?P<marker><!-- (?P<maker>\w+) from (?P<file>\S+) -->)\n\n(\|.*\n)*"
    return re.sub(pattern, table, page)
