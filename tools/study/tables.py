"""The tables of docs/results.md, from the study's rows."""

import re

import numpy as np
import pandas as pd
from scipy.stats import t

import rkrl_lab as rk
from rkrl_lab.views.presets import PRESETS
from tools.study import design


def versus(rows):
    return rk.compare(rows[rows.beta > 0], rows[rows.beta == 0])


def confirmed(table):
    """Each comparison on the confirming seeds, with Bonferroni's allowance for their number."""
    rows = table[table.seed.isin(design.Scale().confirming)]
    returns = rows.pivot_table("mean_return", ["tuned_on", "system", "seed"], rows.beta > 0)
    gains = (returns[True] - returns[False]).groupby(["tuned_on", "system"])
    margin = t.ppf(1 - 0.025 / gains.ngroups, gains.size() - 1) * gains.sem()
    low, high = gains.mean() - margin, gains.mean() + margin
    verdict = np.select([low > 0, high < 0], ["better", "worse"], "tie")
    return pd.DataFrame({"difference": gains.mean(), "low": low, "high": high, "verdict": verdict})


def _interval(result, digits=1):
    return "{:+.{n}f} [{:.{n}f}, {:.{n}f}]".format(*result[["difference", "low", "high"]], n=digits)


def _cells(result, digits=1):
    return {
        "β = 0": f"{result.baseline:.{digits}f}",
        "β > 0": f"{result.candidate:.{digits}f}",
        "difference [95%]": _interval(result, digits),
        "β > 0 is": result.verdict,
    }


def _sides(rows):
    return rows.drop_duplicates("beta").sort_values("beta").itertuples()


def _chosen(rows):
    return " and ".join(
        f"({side.beta:g}, {side.value_bandwidth_scale:g}, {side.model_bandwidth_scale:g})"
        for side in _sides(rows)
    )


def defaults(table):
    for (task, system), rows in table.groupby(["task", "system"], sort=False):
        where = {"task": task, "tested on": system, "β": f"{rows.beta.max():g}"}
        worst = rows[rows.beta > 0].mean_return.min()
        yield where | _cells(versus(rows).iloc[0]) | {"worst seed at β > 0": f"{worst:.1f}"}


def targets(table):
    scores, steps = (
        table.mean_return[table.test == name] for name in ("acrobot_v1", "long_balance")
    )
    longest = design.Scale().long_run
    yield {
        "test": "The Acrobot agent on Gymnasium's `Acrobot-v1`",
        "result": f"mean return {scores.mean():.1f}, worst seed {scores.min():.1f}",
    }
    yield {
        "test": f"Upright poles from θ₁ = 4.5° at rest, without noise, for {longest:,} steps",
        "result": f"they stay up on {(steps == longest).sum()} of {len(steps)} seeds",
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


def links(table):
    again, first = confirmed(table), table[table.seed.isin(design.Scale().report)]
    for (system, tuned_on), rows in first.groupby(["system", "tuned_on"]):
        where = {
            "tested on": system,
            "both tuned on": "training" if tuned_on == "training" else "that robot",
        }
        result = again.loc[tuned_on, system]
        repeat = {"on seeds 300 to 359": f"{_interval(result)} {result.verdict}"}
        yield where | {"chosen": _chosen(rows)} | _cells(versus(rows).iloc[0]) | repeat


def acrobot_regimes(table):
    for (regime, system), rows in table.groupby(["regime", "system"], sort=False):
        where = {"regime": regime, "tested on": system, "β": f"{rows.beta.max():g}"}
        yield where | _cells(versus(rows).iloc[0])


def paper(table, stop_early=False):
    chosen = table[(table.stage != "grid") & (table.stop_early == stop_early)]
    for (task, m), rows in chosen.groupby(["task", "representatives"]):
        same, fresh = (versus(rows[rows.stage == f"{s} seeds"]) for s in ("same", "fresh"))
        for noise in fresh.index[[0, -1]]:
            where = {"task": task, "m": m, "β": f"{rows.beta.max():g}", "noise": f"{noise:g}"}
            best = f"{same.baseline[noise]:.0f} → {same.candidate[noise]:.0f}"
            yield where | {"best of the grid": best} | _cells(fresh.loc[noise], digits=0)


def paper_stopped_early(table):
    return paper(table, stop_early=True)


def paper_wins(table):
    for (task, m), rows in table[table.stage == "again"].groupby(["task", "representatives"]):
        twin = table[(table.stage == "twin") & (table.task == task) & (table.representatives == m)]
        rivals = {"the plain side's choice": rows[rows.beta == 0], "its twin": twin}
        for name, rival in rivals.items():
            result = rk.compare(rows[rows.beta > 0], rival).iloc[-1]
            yield {"task": task, "m": m, "against": name} | _cells(result, digits=0)


def baselines(table, trees, agents):
    forests = design.Scale().forests
    for (task, system), rows in table.groupby(["task", "system"], sort=False):
        forest, agent = (x[(x.task == task) & (x.system == system)] for x in (trees, agents))
        plain = agent[agent.beta == 0]
        columns = {
            "random": rows[rows.policy == "random"],
            "LQR": rows[rows.policy == "LQR"],
            "β = 0": plain,
            "extra trees, 3 seeds": forest,
            "β = 0 on those 3": plain[plain.seed.isin(forests)],
        }
        cells = {k: f"{x.mean_return.mean():.1f}" if len(x) else "" for k, x in columns.items()}
        yield {"task": task, "tested on": system, **cells}


def markdown(rows):
    if not rows:
        return ""
    lines = [rows[0].keys(), ["---"] * len(rows[0]), *(row.values() for row in rows)]
    return "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)


def fill(page, folder, makers=None):
    """The page, with the table after each `<!-- maker from a.csv b.csv -->` made anew."""

    def table(match):
        rows = (makers or globals())[match["maker"]](
            *(pd.read_csv(folder / f) for f in match["files"].split())
        )
        return f"{match['marker']}\n\n{markdown(list(rows))}"

    pattern = r"(?P<marker><!-- (?P<maker>\w+) from (?P<files>.+) -->)\n\n(\|.*\n)*"
    return re.sub(pattern, table, page)
