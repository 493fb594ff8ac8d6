"""docs/autofit.md against its committed rows, and those against the code."""

from pathlib import Path

import pandas as pd
import pytest

from tools.study.autofit import runs, tables
from tools.study.autofit.__main__ import PARTS

DOCS = Path(__file__).parents[1] / "docs"


def rows(part):
    return pd.read_csv(DOCS / f"results/autofit_{part}.csv")


def test_the_page_shows_the_committed_rows():
    page = (DOCS / "autofit.md").read_text(encoding="utf-8")
    assert page.count("<!--") == 4
    assert tables.fill(page, DOCS / "results") == page


@pytest.mark.parametrize("part", PARTS)
def test_no_run_of_the_design_is_left_out(part):
    _, cases, seeds = PARTS[part]
    keys = (
        ["problem"] if part == "random" else ["method", "source", "environment"][-len(cases[0]) :]
    )
    found = set(rows(part)[[*keys, "seed"]].itertuples(index=False, name=None))
    assert found == {(*case, seed) for case in cases for seed in seeds}


def test_a_committed_row_is_what_the_code_gives():
    """A table is not chaotic, so its figures carry over to another CPU."""
    saved = rows("environments").query("environment == 'Taxi-v4'").iloc[0]
    (fresh,) = runs.autofit("environment", "Taxi-v4", int(saved.seed))
    for name in ("true", "score", "steps"):
        assert fresh[name] == pytest.approx(saved[name])
