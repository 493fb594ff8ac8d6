"""Check what the notebook on the paper and docs/results.md say against the saved rows.

test_study_rows.py checks that today's code still gives those rows.
"""

from pathlib import Path

import pandas as pd
import pytest

import rkrl_lab as rk
from tools.study.verdicts import robust_against_plain

ROWS = pd.read_csv(Path(__file__).parents[1] / "notebooks/paper_rows.csv")
POLES = "hanging_double_pole"
SETTING = ["value_neighbors", "value_bandwidth", "model_bandwidth", "beta"]


def cases(stage, stop_early=False):
    rows = ROWS[(ROWS.stage == stage) & (ROWS.stop_early == stop_early)]
    return dict(iter(rows.groupby(["task", "representatives"])))


@pytest.mark.parametrize("stop_early", [False, True])
def test_each_side_takes_its_best_of_the_grid_to_twenty_other_seeds(stop_early):
    for case, grid in cases("grid", stop_early).items():
        fresh = cases("fresh seeds", stop_early)[case]
        means = grid.groupby(SETTING, sort=False).mean_return.mean()
        best = means.groupby(means.index.get_level_values("beta") > 0).idxmax()
        assert set(best) == set(fresh.set_index(SETTING).index)
        assert len(means) == 4 * (12 if case[0] == POLES else 9)
        assert (grid.seed.nunique(), len(set(fresh.seed) - set(grid.seed))) == (5, 20)


def test_on_fresh_seeds_beta_wins_two_cases_and_loses_one():
    found = {
        case: set(robust_against_plain(rows).verdict) for case, rows in cases("fresh seeds").items()
    }
    assert len(found) == 6
    assert [case for case in found if "better" in found[case]] == [("acrobot", 3000), (POLES, 25)]
    assert [case for case in found if "worse" in found[case]] == [(POLES, 150)]
    assert (
        robust_against_plain(cases("fresh seeds")["acrobot", 3000]).verdict.tolist()[:2]
        == ["better"] * 2
    )


def test_the_best_of_the_grid_misleads_on_the_poles():
    same, fresh = (
        pd.concat({m: robust_against_plain(cases(stage)[POLES, m]) for m in (25, 50, 150)})
        for stage in ("same seeds", "fresh seeds")
    )
    assert (same.candidate[150] > 1.5 * same.baseline[150]).all()
    assert (same.difference.loc[[25, 50]] < 0).all()
    assert (fresh[["candidate", "baseline"]] < same[["candidate", "baseline"]]).all(axis=None)


def test_no_gain_grows_with_the_noise():
    for rows in cases("fresh seeds").values():
        returns = rows.pivot_table("mean_return", ["system", "seed"], rows.beta > 0)
        gains = (returns[True] - returns[False]).rename("mean_return")
        low, high = (gains[n].reset_index().assign(system="") for n in rows.system.unique()[::2])
        assert rk.compare(high, low).verdict.item() == "tie"


@pytest.mark.parametrize(("case", "share"), [(("acrobot", 3000), 0.05), ((POLES, 25), 0.5)])
def test_the_wins_repeat_but_come_mostly_from_the_kernels(case, share):
    again, twin = cases("again")[case], cases("twin")[case]
    won, due_to_beta = robust_against_plain(again), rk.compare(again[again.beta > 0], twin)
    assert set(won.verdict) == {"better"}
    assert set(won.seeds) == {60}
    assert set(due_to_beta.verdict) == {"tie"}
    assert due_to_beta.difference.iloc[-1] < share * won.difference.iloc[-1]


def test_a_few_long_runs_explain_the_jump_of_the_poles_winner():
    fresh, again = (
        cases(stage)[POLES, 25].query("beta > 0 and system == 5").mean_return
        for stage in ("fresh seeds", "again")
    )
    assert (round(fresh.mean()), round(fresh.median()), round(again.median())) == (89, 56, 83)
    assert 340 < again.mean() < 345
    assert ((fresh > 1000).sum(), (again > 1000).sum()) == (0, 7)


def test_the_early_stop_changes_no_verdict():
    early = cases("fresh seeds", stop_early=True)
    assert list(early) == [("acrobot", 1500), (POLES, 50)]
    for case, rows in early.items():
        assert robust_against_plain(rows).verdict.equals(
            robust_against_plain(cases("fresh seeds")[case]).verdict
        )
