"""The tables of docs/results.md. Each function turns saved rows into the rows of one table.

A table must fit on the website's page, so it has at most seven short columns, with the verdict
straight after those that name the comparison.
"""

import rkrl_lab as rk
from rkrl_lab.views.presets import PRESETS
from tools.study.design import FULL, TASK_TITLES, paper_systems
from tools.study.verdicts import confirm, robust_against_plain

SYSTEM_TITLES = {
    "puddle_radius": "radius",
    "actuator_noise": "noise",
    "link1_length": "first link",
    "link2_length": "second link",
}


def presets(table):
    for name, result in robust_against_plain(table).iterrows():
        story = PRESETS[name]
        yield {"Story": story.title, "Task": TASK_TITLES[story.task], **_comparison(result)}


def fair(table):
    for (task, tuned_on), rows in table.groupby(["task", "tuned_on"], sort=False):
        for system, result in robust_against_plain(rows).iterrows():
            if system in paper_systems(task):
                yield {
                    "Task": TASK_TITLES[task],
                    "Tuned on": _system(tuned_on),
                    "Tested on": _system(system),
                    **_comparison(result),
                }


def fair_settings(table):
    for (task, tuned_on), rows in table.groupby(["task", "tuned_on"], sort=False):
        yield {"Task": TASK_TITLES[task], "Tuned on": _system(tuned_on), **_chosen_settings(rows)}


def other_mismatches(table):
    for task, rows in table[table.tuned_on == "training"].groupby("task", sort=False):
        verdicts = robust_against_plain(rows).verdict.drop("training")
        cells = {"Task": TASK_TITLES[task]}
        for verdict in ("better", "worse"):
            systems = [_system(name) for name in verdicts.index[verdicts == verdict]]
            cells[f"β > 0 is {verdict} on"] = ", ".join(systems) or "none"
        cells["Ties"] = (verdicts == "tie").sum()
        yield cells


def links(table):
    first_seeds = table[table.seed.isin(FULL.report_seeds)]
    for (system, tuned_on), rows in first_seeds.groupby(["system", "tuned_on"]):
        result = robust_against_plain(rows).loc[system]
        yield _link_labels(system, tuned_on) | _comparison(result)


def links_confirmed(table):
    results = confirm(table).swaplevel().sort_index()
    for (system, tuned_on), result in results.iterrows():
        yield _link_labels(system, tuned_on) | _verdict_and_gain(result)


def link_settings(table):
    for tuned_on, rows in table.groupby("tuned_on"):
        yield {"Tuned on": _system(tuned_on), **_chosen_settings(rows)}


def _link_labels(system, tuned_on):
    tuning = "training" if tuned_on == "training" else "the same"
    return {"Tested on": _system(system), "Tuned on": tuning}


def acrobot_regimes(table):
    for (regime, system), rows in table.groupby(["regime", "system"], sort=False):
        result = robust_against_plain(rows).loc[system]
        labels = {"Agent": regime, "Tested on": _system(system), "β": f"{rows.beta.max():g}"}
        yield labels | _comparison(result)


def paper(table):
    return _paper_comparisons(table[~table.stop_early])


def paper_stopped_early(table):
    return _paper_comparisons(table[table.stop_early])


def _paper_comparisons(table):
    fresh = table[table.stage == "fresh seeds"]
    for (task, m), rows in fresh.groupby(["task", "representatives"]):
        lowest_and_highest_noise = robust_against_plain(rows).iloc[[0, -1]]
        for noise, result in lowest_and_highest_noise.iterrows():
            labels = {"Task": TASK_TITLES[task], "m": m, "Noise": f"{noise:g}"}
            yield labels | _comparison(result, digits=0)


def paper_tuning(table):
    """List the chosen β, and what both sides earned on the very seeds that chose them."""
    same = table[table.stage == "same seeds"]
    for (stop_early, task, m), rows in same.groupby(["stop_early", "task", "representatives"]):
        results = robust_against_plain(rows)
        yield {
            "Task": TASK_TITLES[task] + (", early stop" if stop_early else ""),
            "m": m,
            "Chosen β": f"{rows.beta.max():g}",
            "Lowest noise": _plain_then_robust(results.iloc[0]),
            "Highest noise": _plain_then_robust(results.iloc[-1]),
        }


def _plain_then_robust(result):
    return f"{_number(result.baseline, digits=0)} → {_number(result.candidate, digits=0)}"


def paper_wins(table):
    repeats = table[table.stage.isin(["again", "twin"]) & ~table.stop_early]
    for (task, m), rows in repeats.groupby(["task", "representatives"]):
        again = rows[rows.stage == "again"]
        winner = again[again.beta > 0]
        rivals = {
            "best plain agent": again[again.beta == 0],
            "its twin": rows[rows.stage == "twin"],
        }
        for name, rival in rivals.items():
            at_highest_noise = rk.compare(winner, rival).iloc[-1]
            labels = {"Task": TASK_TITLES[task], "m": m, "Against": name}
            yield labels | _comparison(at_highest_noise, digits=0)


def defaults(table):
    for (task, system), rows in table.groupby(["task", "system"], sort=False):
        yield {
            "Task": f"{TASK_TITLES[task]}, β = {rows.beta.max():g}",
            "Tested on": _system(system),
            **_comparison(robust_against_plain(rows).loc[system]),
            "Worst seed": _number(rows.mean_return[rows.beta > 0].min()),
        }


def targets(table):
    returns = table.mean_return[table.test == "acrobot_v1"]
    yield {
        "Test": "The Acrobot agent on Gymnasium's `Acrobot-v1`",
        "Result": f"mean return {_number(returns.mean())}, worst seed {_number(returns.min())}",
    }
    steps = table.mean_return[table.test == "long_balance"]
    goal = FULL.long_run_steps
    yield {
        "Test": f"Upright poles from θ₁ = 4.5° at rest, without noise, for {goal:,} steps",
        "Result": f"they stay up on {(steps == goal).sum()} of {len(steps)} seeds",
    }


def baselines(table, trees, agents):
    full_trees = trees[trees.iterations == FULL.tree_iterations]
    plain_agents = agents[agents.beta == 0]
    methods = {
        "Random": table[table.policy == "random"],
        "LQR": table[table.policy == "LQR"],
        "β = 0": plain_agents,
        "Trees, 3 seeds": full_trees,
        "β = 0, same 3": plain_agents[plain_agents.seed.isin(FULL.tree_seeds)],
    }
    for task, system in table[["task", "system"]].drop_duplicates().to_numpy():
        cells = {"Task": TASK_TITLES[task], "Tested on": _system(system)}
        for method, rows in methods.items():
            returns = rows.mean_return[(rows.task == task) & (rows.system == system)]
            cells[method] = "" if returns.empty else _number(returns.mean())
        yield cells


def _comparison(result, digits=1):
    """Return the four cells that every comparison shows, from a row of `rk.compare`."""
    return {
        **_verdict_and_gain(result, digits),
        "β = 0": _number(result.baseline, digits),
        "β > 0": _number(result.candidate, digits),
    }


def _verdict_and_gain(result, digits=1):
    gain = _number(result.difference, digits, sign="+")
    interval = f"[{_number(result.low, digits)}, {_number(result.high, digits)}]"
    return {"Verdict": result.verdict, "Gain [95% interval]": f"{gain} {interval}"}


def _chosen_settings(rows):
    plain = rows[rows.beta == 0].iloc[0]
    robust = rows[rows.beta > 0].iloc[0]
    return {
        "Plain bandwidths": _bandwidths(plain),
        "Robust bandwidths": _bandwidths(robust),
        "Robust β": f"{robust.beta:g}",
    }


def _bandwidths(row):
    return f"{row.value_bandwidth_scale:g} and {row.model_bandwidth_scale:g}"


def _number(value, digits=1, sign="-"):
    """Format a number with a real minus sign. After a hyphen, a browser may break the line."""
    return f"{value:{sign}.{digits}f}".replace("-", "−")


def _system(name):
    """Shorten a system's name: "puddle_radius=0.2" becomes "radius 0.2"."""
    if name == "training":
        return name
    field, value = name.split("=")
    return f"{SYSTEM_TITLES.get(field, field.replace('_', ' '))} {value}"


MAKERS = {
    "presets": presets,
    "fair": fair,
    "fair_settings": fair_settings,
    "other_mismatches": other_mismatches,
    "links": links,
    "links_confirmed": links_confirmed,
    "link_settings": link_settings,
    "acrobot_regimes": acrobot_regimes,
    "paper": paper,
    "paper_tuning": paper_tuning,
    "paper_wins": paper_wins,
    "paper_stopped_early": paper_stopped_early,
    "defaults": defaults,
    "targets": targets,
    "baselines": baselines,
}
