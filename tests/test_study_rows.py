"""Recompute a few rows of each CSV file of `python -m tools.study`, with the study's own functions.

A failure means that the method has changed, and that the published figures are out of date. If
the change is meant, rerun that part of the study: python -m tools.study --only PART

The rows must agree to all the digits that are saved. So they are chosen among those that rounding
does not affect, which another CPU also gives. These kinds of rows are left out:

- Acrobot under the paper's protocol. Its data come from chaotic walks of 1,000 steps.
- Agents that struggle for many steps before they fail, on Acrobot or the poles. That is chaotic.
- Agents with nearly equal values for all actions, so that rounding picks the action. Examples
  are the story "Too much β", and most seeds of the paper's poles with 25 representatives.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import rkrl_lab as rk
from tools.study import design, experiments, other_methods, paper
from tools.study.__main__ import PARTS, ROOT, rows_file
from tools.study.fairness import Trial, score_trials

# The full study, but on its first seed only. Tuning still uses all its seeds.
SCALE = replace(design.FULL, report_seeds=range(1), figure_seeds=range(1), n_jobs=1)
TUNED = ["value_bandwidth_scale", "model_bandwidth_scale", "beta"]


def saved(part):
    return pd.read_csv(rows_file(ROOT, part))


def on_tasks(*tasks):
    return replace(SCALE, tasks=tasks)


def rescore(task, systems, rows, **fixed):
    """Test the settings that tuning chose for these saved rows, which are all of one seed."""
    trials = [
        Trial(fixed | row[TUNED].to_dict(), row.get("tuned_on", "training"), row.system)
        for _, row in rows.iterrows()
    ]
    (seed,) = set(rows.seed)
    return score_trials(task, systems, trials, seed, SCALE)


def presets():
    stories = ["grown_puddle", "short_link", "wrong_metric"]
    return pd.concat(experiments.story_rows(story, [0], SCALE) for story in stories)


def defaults():
    return experiments.defaults(on_tasks("puddle_world", "acrobot"))


def fair():
    """This one repeats the tuning too. The others take the chosen settings from the file."""
    return experiments.fair(on_tasks("puddle_world"))


def links():
    systems = design.mismatched_systems(rk.Acrobot(), design.LINK_LENGTHS, SCALE)
    rows = saved("links").query("system in ['link2_length=0.6', 'link1_length=1.3']")
    # One seed for the first table, and one for the table that confirms it.
    return pd.concat(rescore(rk.Acrobot(), systems, rows[rows.seed == seed]) for seed in (0, 300))


def acrobot_regimes():
    systems = design.paper_systems("acrobot")
    rows = saved("acrobot_regimes").query("seed == 0 and system == 'training'")
    tables = []
    for regime, fixed in design.ACROBOT_REGIMES.items():
        table = rescore(rk.Acrobot(), systems, rows[rows.regime == regime], **fixed)
        tables.append(table.drop(columns=[*fixed, "tuned_on"]).assign(regime=regime))
    return pd.concat(tables)


def representatives():
    tables = [experiments.representatives(on_tasks("puddle_world"))]
    # On most seeds the upright poles earn the maximum of 1,000, which would hide a change.
    for task, seed in [("double_pole", 2), ("hanging_double_pole", 0)]:
        rows = experiments.representative_rows(task, [30], [seed], SCALE)
        tables.append(rows.assign(task=task))
    return pd.concat(tables)


def bandwidths():
    acrobot = experiments.bandwidth_rows("acrobot", "model", [0.5], [0], SCALE)
    puddles = experiments.bandwidths(on_tasks("puddle_world"))
    return pd.concat([puddles, acrobot.assign(task="acrobot")])


def targets():
    return pd.DataFrame([experiments.gymnasium_acrobot_row(seed, SCALE) for seed in (0, 1)])


def baselines():
    return other_methods.baselines(SCALE)


def trees():
    return other_methods.short_tree_rows(SCALE)


def paper_rows():
    task = "hanging_double_pole"
    tables = []
    for stage, m, stop_early, seed, condition in [
        ("grid", 50, False, 104, "beta == 0.05 and value_bandwidth == 1"),
        ("same seeds", 50, False, 102, "beta >= 0"),
        ("fresh seeds", 50, False, 0, "beta >= 0"),
        ("fresh seeds", 50, True, 0, "beta >= 0"),
        ("again", 25, False, 302, "beta > 0"),
        ("twin", 25, False, 302, "beta == 0"),
    ]:
        rows = saved("paper").query(
            f"task == '{task}' and stage == '{stage}' and representatives == {m} "
            f"and stop_early == {stop_early} and seed == {seed} and {condition}"
        )
        tables.append(paper.stage_rows(stage, task, stop_early, grids_of(rows), [seed], SCALE))
    return pd.concat(tables)


def grids_of(rows):
    """Return a grid for each setting in these rows of the paper's experiments."""
    grids = []
    for _, setting in rows.groupby(["beta", "value_bandwidth", "model_bandwidth"]):
        grid = rk.tune(setting)
        for name in ("value_bandwidth", "model_bandwidth"):
            grid[name] = np.exp(np.log(grid[name]).round())  # the file rounds these powers of e
        grids.append(grid)
    return grids


RECOMPUTE = {
    "paper": paper_rows,
    "presets": presets,
    "links": links,
    "defaults": defaults,
    "fair": fair,
    "acrobot_regimes": acrobot_regimes,
    "representatives": representatives,
    "bandwidths": bandwidths,
    "targets": targets,
    "baselines": baselines,
    "trees": trees,
}


@pytest.mark.parametrize("part", PARTS)
def test_the_saved_rows_are_what_the_code_gives(part):
    committed = saved(part)
    labels = [column for column in committed if column != "mean_return"]
    fresh = RECOMPUTE[part]()[committed.columns].astype(committed.dtypes)
    for column in fresh[labels].select_dtypes(float):
        fresh[column] = [float(f"{value:.6g}") for value in fresh[column]]  # as the file has them

    # A row whose setting is not in the file gets NaN here, and fails.
    both = fresh.merge(committed, how="left", on=labels, suffixes=("", "_saved"))
    assert len(both) == len(fresh) >= 2
    differs = ~np.isclose(both.mean_return, both.mean_return_saved, rtol=1e-5, atol=0)
    assert not differs.any(), f"These rows are out of date:\n{both[differs].to_string()}"


def test_the_poles_balance_for_the_start_of_the_long_run():
    """The whole run of 100,000 steps takes half a minute, so this repeats its first 3,000."""
    row = experiments.long_balance_row(0, replace(SCALE, long_run_steps=3000))
    steps = saved("targets").query("test == 'long_balance' and seed == 0").mean_return.item()
    assert row["mean_return"] == min(steps, 3000)
