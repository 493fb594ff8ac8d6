"""Check what docs/results.md and the README say against the study's saved rows.

test_study_rows.py checks that today's code still gives those rows.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_rel

import rkrl_lab as rk
from rkrl_lab.views.presets import NAMED_TASKS, PRESETS
from tools.study import design, markdown, tables
from tools.study.fairness import tune_and_score
from tools.study.verdicts import confirm, robust_against_plain

ROOT = Path(__file__).parents[1]
RESULTS = ROOT / "docs/results"


def saved(part):
    return pd.read_csv(RESULTS / f"{part}.csv")


def test_the_results_page_shows_the_committed_rows():
    page = (ROOT / "docs/results.md").read_text(encoding="utf-8")
    assert markdown.fill(page, RESULTS, tables.MAKERS) == page
    assert [name for name in tables.MAKERS if f"<!-- {name} from " not in page] == []


def test_a_new_table_is_kept_apart_from_the_next_paragraph():
    makers = {"count": lambda rows: [{"Tests": rows.test.nunique()}]}
    marker = "<!-- count from targets.csv -->"
    expected = f"{marker}\n\n| Tests |\n| --- |\n| 2 |\n\nText\n"
    for page in (f"{marker}\n\nText\n", f"{marker}\n\n| old |\nText\n", expected):
        assert markdown.fill(page, RESULTS, makers) == expected


def test_the_committed_rows_back_the_stories_and_the_readme():
    stories = robust_against_plain(saved("presets"))
    assert list(stories.index) == list(PRESETS)
    assert set(stories.verdict[["grown_puddle", "narrow_kernels", "short_link"]]) == {"better"}
    assert stories.verdict["too_much_beta"] == "worse"
    assert stories.loc["wrong_metric", ["baseline", "candidate"]].max() < 50
    readme = (ROOT / "README.md").read_text(encoding="utf-8").replace("−", "-")
    for row in stories.loc[["grown_puddle", "narrow_kernels"]].itertuples():
        assert f"from {row.baseline:.0f} to {row.candidate:.0f}" in readme


@pytest.mark.parametrize("name", PRESETS)
def test_a_story_lies_within_the_panels_ranges(name):
    ranges = NAMED_TASKS[PRESETS[name].task].ranges()
    assert PRESETS[name].mismatch.keys() <= ranges.keys()
    for field, value in PRESETS[name].mismatch.items():
        assert ranges[field][0] <= value <= ranges[field][1]


def test_only_puddle_world_gains_in_the_fair_comparison():
    for (task, tuned_on), rows in saved("fair").groupby(["task", "tuned_on"]):
        verdicts = robust_against_plain(rows).verdict
        if task == "puddle_world":
            assert verdicts["puddle_radius=0.2"] == "better"
            assert tuned_on != "training" or verdicts["training"] == "worse"
        else:
            assert set(verdicts) == {"tie"}
    for _, rows in saved("acrobot_regimes").groupby("regime"):
        assert "better" not in set(robust_against_plain(rows).verdict)


def test_the_confirmed_links_are_those_that_scipy_finds():
    table = saved("links")
    found = confirm(table)
    for case, rows in table[table.seed >= 300].groupby(["tuned_on", "system"]):
        test = ttest_rel(rows.mean_return[rows.beta > 0], rows.mean_return[rows.beta == 0])
        interval = test.confidence_interval(1 - 0.05 / 17)
        assert found.loc[case, ["low", "high"]].tolist() == pytest.approx(interval)
    assert found.verdict[found.verdict != "tie"].to_dict() == {
        ("training", "link2_length=0.5"): "better",
        ("training", "link2_length=0.6"): "better",
        ("link2_length=0.6", "link2_length=0.6"): "better",
        ("training", "link2_length=1.3"): "worse",
    }


def test_the_short_link_story_is_the_confirmed_pair_and_wins_on_most_seeds():
    story = saved("presets").query("system == 'short_link'")
    pair = saved("links").query("tuned_on == 'link2_length=0.6'")
    assert story.mean_return.tolist() == pair.mean_return[pair.seed < 20].tolist()
    assert (np.diff(pair.mean_return.to_numpy().reshape(-1, 2)) > 0).mean() > 0.7


def test_the_fair_comparison_scores_as_a_sweep_does():
    task = rk.PuddleWorld()
    scale = replace(design.QUICK, max_values=2)
    systems = design.paper_systems("puddle_world")
    table = tune_and_score(task, systems, systems, [0], scale, n_samples=4000)
    assert len(table) == 6
    for row in range(len(table)):
        one = table.iloc[[row]].drop(columns="tuned_on")
        system = {"": systems[one.system.item()]}
        again = rk.sweep(task, rk.tune(one), [0], system, episodes=2, n_jobs=1, progress=False)
        assert again.mean_return.item() == one.mean_return.item()
