from pathlib import Path

import pandas as pd
import pytest

import rkrl_lab as rk
from tools.study import tables

ROOT = Path(__file__).parents[1]
RESULTS = ROOT / "docs/results"


def test_the_results_page_shows_the_committed_rows():
    page = (ROOT / "docs/results.md").read_text(encoding="utf-8")
    assert tables.fill(page, RESULTS) == page


def test_the_committed_rows_back_the_stories_and_the_readme():
    stories = tables.versus(pd.read_csv(RESULTS / "presets.csv"))
    assert stories.verdict[["grown_puddle", "narrow_kernels"]].tolist() == ["better", "better"]
    assert stories.verdict["too_much_beta"] == "worse"
    assert stories.loc["wrong_metric", ["baseline", "candidate"]].max() < 50
    readme = (ROOT / "README.md").read_text(encoding="utf-8").replace("−", "-")
    for row in stories.loc[["grown_puddle", "narrow_kernels"]].itertuples():
        assert f"from {row.baseline:.0f} to {row.candidate:.0f}" in readme
    regimes = pd.read_csv(RESULTS / "acrobot_regimes.csv").groupby(["regime", "confirming"])
    assert "better" not in {v for _, rows in regimes for v in tables.versus(rows).verdict}


def test_the_committed_rows_are_what_the_code_gives():
    """Puddle world is not chaotic, so its returns carry over to another CPU."""
    saved = pd.read_csv(RESULTS / "defaults.csv").query("task == 'puddle_world' and seed < 3")
    fresh = rk.sweep(rk.PuddleWorld(), {"beta": [0, 1]}, range(3), n_jobs=1, progress=False)
    assert fresh.mean_return.tolist() == pytest.approx(saved.mean_return.tolist(), abs=0.1)
