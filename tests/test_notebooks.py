"""The notebooks as a student finishes them. nbval runs them as they are committed."""

import ast
import inspect
import re
from itertools import takewhile
from pathlib import Path

import numpy as np
import pytest

import rkrl_lab as rk
from rkrl_lab.exercises.sources import COUNTERPARTS
from tests.course import FOLDER, NOTEBOOKS, SOLUTIONS, exercises, finish

PANEL = r"rk\.(Lab|panels\.\w+)\("
WITH_EXERCISES = [name for name, book in NOTEBOOKS.items() if any(exercises(book))]


def after_07(residual, **_):
    assert np.abs(residual).max() / 0.01 <= 1e-6


def after_08(beta, gain, margin, task, quick, **_):
    arm = {"long arm": rk.Acrobot(link2_length=1.25)}
    table = rk.sweep(task, {"beta": [0, beta]}, range(10, 18), arm, **quick)
    result = rk.compare(table[table.beta > 0], table[table.beta == 0]).iloc[0]
    assert gain == pytest.approx(result.difference)
    assert abs(gain) < margin < 0.15 * -result.baseline
    assert result.verdict == "tie"
    assert result.baseline == pytest.approx(-100, abs=20)


def after_09(useful, **_):
    assert useful == [0.001, 0.05, 0.5, 2]


def after_14(W, steps_with, lean1, lean2, **_):
    assert steps_with("standardized") < steps_with(np.c_[lean1, lean2]) < 120
    assert all(steps_with(np.delete(W, column, axis=1)) < 600 for column in range(3))
    assert steps_with(W * [2, 1, 1]) > 950 > 100 > steps_with(W * [10, 1, 1])
    assert "cart left" in rk.exercises.check_pole_metric(lambda: W[:, :2]).message


def after_13(thin_choices, yours, show, driver, env, agents, evidence, **_):
    near = evidence.at([-0.4, 0.04])
    assert (near.psi * near.z).sum(axis=1).argmax() == 1
    assert near.distance[1].mean() > 3 * near.distance[2].mean()
    assert np.ptp(near.z[1]) > 3 * np.ptp(near.z[2])
    teacher = show("the driver", [driver(seed) for seed in range(4)])
    assert thin_choices >= 0.5
    assert yours >= teacher
    assert np.mean([rk.evaluate(agent, env, 5).cut for agent in agents]) > 0.3
    assert min(agent.data_.terminated.sum() for agent in agents) > 24
    cautious = show("caution", [agent.refit(caution=1) for agent in agents])
    flawless = show("no slips", [lambda states: 2 * (states[:, 1] > 0)])
    assert abs(cautious - flawless) < (cautious - teacher) / 2


def after_15(both, result, worst_case_cvar, **_):
    means = both.groupby(["adversary", "beta"]).mean_return.mean()
    assert means["L1", 0.9] < means["L1", 0] < means["L1", 0.6] - 20
    assert means["CVaR", 0.9] > means["L1", 0.9] / 2
    assert result.verdict.item() == "tie"
    assert 0 < abs(result.difference.item()) < 0.1 * abs(result.baseline.item())
    p, z = np.array([0.1, 0.6, 0.3]), np.array([0, 6, 10])
    assert worst_case_cvar(p, z, 0.8) == pytest.approx([1 / 6, 5 / 6, 0])
    assert rk.worst_case_l1(p, z, 0.8) == pytest.approx([0.5, 0.5, 0])


def after_16(task, **_):
    short_sighted = rk.default_agent(task).set_params(beta=0, gamma=0.95)
    assert rk.exercises.check_make_agent(short_sighted.fit, seed=2).score > 0.3


# What the prose says of the cells that wait for an exercise. A lost variable is a TypeError.
CLAIMS = {"07": after_07, "08": after_08, "09": after_09}
CLAIMS |= {"14": after_14, "13": after_13, "15": after_15, "16": after_16}


@pytest.mark.parametrize("name", WITH_EXERCISES)
def test_run_all_solve_and_go_on_to_where_the_text_says(name):
    scope = finish(name)
    if name[:2] in CLAIMS:
        CLAIMS[name[:2]](**scope)


def test_no_claim_lost_its_notebook():
    assert CLAIMS.keys() <= {name[:2] for name in WITH_EXERCISES}
    checkers = {name for name in rk.exercises.__all__ if name.startswith("check_")}
    assert checkers == {f"check_{name}" for name in SOLUTIONS}


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_committed_executed_small_and_with_pictures(name):
    code = [cell for cell in NOTEBOOKS[name].cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))
    assert any("image/png" in out.get("data", {}) for cell in code for out in cell.outputs)
    for cell in code:
        if re.search(PANEL, cell.source):
            assert "image/png" in cell.outputs[-1].data
    text = (FOLDER / f"{name}.ipynb").read_text(encoding="utf-8")
    assert len(text) < 1_000_000
    assert "jupyter.widget" not in text
    for link in re.findall(r"\]\((\S+?)\)", text):
        assert link.startswith("https://") or link.removesuffix(".ipynb") in NOTEBOOKS


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_the_answer_to_a_prediction_is_folded_and_nothing_before_it_tells(name):
    cells = NOTEBOOKS[name].cells
    for asked in (i for i, cell in enumerate(cells) if "**Predict:**" in cell.source):
        between = list(takewhile(lambda cell: cell.cell_type == "code", cells[asked + 1 :]))
        assert cells[asked + 1 + len(between)].source.startswith("<details>")
        for cell in between:
            assert "assert " not in cell.source
            assert not cell.outputs or re.search(rf"{PANEL}|folded\(|passed\(", cell.source)


def test_the_first_notebook_and_the_guide_list_every_lesson():
    guide = (FOLDER.parent / "docs/instructors.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| ([\w ]*?) ?\| (\d\d) [^|]+\| (\d+) \| (\d*) ?\|", guide, re.MULTILINE)
    assert sorted(row[1] for row in rows) == [name[:2] for name in NOTEBOOKS]
    lessons, totals, session = {name[:2]: book for name, book in NOTEBOOKS.items()}, {}, ""
    for when, number, minutes, points in rows:
        session = when or session
        totals[session] = totals.get(session, 0) + int(minutes)
        assert f"**Time:** {minutes} minutes" in lessons[number].cells[0].source
        assert int(points or 0) == sum(c.metadata.points for _, c, _ in exercises(lessons[number]))
    assert max(totals["Lecture 1"], totals["Lecture 2"]) <= 90
    assert totals["Lab"] == 120
    contents = NOTEBOOKS["00_start_here"].cells[-1].source
    assert sorted(re.findall(r"\]\((\w+)\.ipynb\)", contents)) == list(NOTEBOOKS)[1:]


@pytest.mark.parametrize("exercise", sorted(SOLUTIONS.keys() - {"make_agent"}))
def test_each_exercise_leads_to_the_source_as_it_stands(exercise):
    call, source = f'rk.exercises.source("{exercise}")', rk.exercises.source(exercise)
    (cell,) = (c for book in NOTEBOOKS.values() for c in book.cells if c.source == call)
    assert cell.outputs[0].data == {"text/plain": repr(source)}
    pattern = r"in (\S+\.py), lines (\d+) to (\d+)</summary>\n\n```python\n(.*?)\n```"
    folds = re.findall(pattern, source._repr_markdown_(), re.DOTALL)
    for function, (path, first, last, code) in zip(COUNTERPARTS[exercise], folds, strict=True):
        file = Path(rk.__file__).parents[1] / path
        lines = file.read_text(encoding="utf-8").splitlines()[int(first) - 1 : int(last)]
        assert lines == inspect.getsource(function).splitlines()
        assert ast.parse(code).body[0].name == function.__name__
        assert code.splitlines()[-1].strip() == lines[-1].strip()
        assert len(code.splitlines()) <= 30
