"""docs/noisy-logs.md against its committed rows, and the study's yardsticks against oracles."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

import rkrl_lab as rk
from tools.study.noisy import runs, tables
from tools.study.noisy.__main__ import PAGE, PARTS
from tools.study.noisy.base import RESULTS
from tools.study.noisy.optimum import optimal_policy
from tools.study.noisy.problems import PROBLEMS


def test_the_page_shows_the_committed_rows():
    page = PAGE.read_text(encoding="utf-8")
    assert page.count("<!--") == 5
    assert tables.fill(page, RESULTS) == page


@pytest.mark.parametrize("part", PARTS)
def test_no_run_of_the_design_is_left_out(part):
    sizes, seeds = PARTS[part]
    saved = pd.read_csv(RESULTS / f"noisy_{part}.csv")[["problem", "rows", "seed"]]
    assert list(saved.itertuples(index=False)) == list(product(tables.EVERY, sizes, range(seeds)))


@pytest.mark.parametrize("name", ["Machine", "Option"])
def test_a_committed_reference_is_what_the_code_gives(name):
    problem = PROBLEMS[name]
    fresh = runs.references(problem, 0, 0)
    assert fresh["optimum"] == pytest.approx(problem.optimum, 1e-4)
    assert fresh["optimum"] - fresh["logger"] == pytest.approx(problem.span, 1e-4)


@pytest.mark.parametrize(
    ("name", "signals", "best"),
    [("Trial", [0.15, 0.25], [0, 1]), ("Trading", [-0.25, -0.15, 0.15, 0.25], [0, 1, 1, 2])],
)
def test_value_iteration_finds_a_threshold_that_is_known_in_closed_form(name, signals, best):
    assert optimal_policy(PROBLEMS[name])(np.column_stack([signals, signals])).tolist() == best


@pytest.mark.parametrize("problem", tables.EVERY.values(), ids=list(tables.EVERY))
def test_a_log_holds_whole_episodes_in_time_order(problem):
    data = problem.log(seed=0, rows=1000)
    assert 1000 <= len(data) < 1000 + problem.horizon
    stops = np.r_[(data.next_states[:-1] != data.states[1:]).any(axis=1), True] | data.terminated
    lengths = np.diff(np.flatnonzero(stops), prepend=-1)
    assert (data.terminated[stops] | (lengths == problem.horizon)).all()


def test_the_environment_is_the_same_problem():
    problem = PROBLEMS["Machine"]

    def policy(states):
        return (states[:, 0] > 4).astype(int)

    played = rk.evaluate(policy, problem.environment(), 40)
    assert abs(played.mean - problem.true_return(policy)) < 2 * played.margin
