"""The notebooks as a student finishes them. nbval runs them as they are committed."""

import re
from itertools import pairwise
from pathlib import Path

import nbformat
import numpy as np
import pytest

import rkrl_lab as rk

NOTEBOOKS = sorted((Path(__file__).parents[1] / "notebooks").glob("*.ipynb"))
MISTAKES = {  # checker: (part of the solution, what a student writes instead, part of the hint)
    "worst_case": [
        ("beta / 2", "beta", "counts twice"),
        ("np.argsort(z)", "np.argsort(-z)", "best case"),
        ("reversed(others)", "others[-1:]", "budget left"),
        ("min(q[k], budget)", "budget", "more than it has"),
        ("reversed(others)", "others", "drain that outcome first"),
        ("p.copy()", "p", "copy"),
        ("return q", "return q @ z", "not its value"),
        ("return q", "pass", "returns nothing"),
        ("return q", "return nope", "NameError"),
    ],
    "robust_backup": [
        ("gamma * ", "", "discount"),
        ("(q * z)", "(p * z)", "ordinary backup"),
        ("(q * z).sum(axis=2)", "(q @ z)", "along the last axis"),
        (".max(axis=1)", ".max(axis=0)", "needs shape"),
        (".max(", ".min(", "best action"),
        (".max(axis=1)", "", "action values"),
        ("(p, z,", "(p, v[next_state],", "reward included"),
    ],
    "averager": [
        (" / weights.sum()", "", "sum to 1"),
        ("[:k]", "", "k nearest"),
        ("2 * sigma", "sigma", "mind the 2"),
        (" - squares.min()", "", "tiny σ"),
        (".sum(axis=1)", ".sum(axis=1) ** 0.5", "squared distance"),
    ],
    "epsilon": [(" / 2", "", "half"), ("v[groups == j]", "v", "of its own")],
    "l0": [("w0[row > 0]", "w0", "share a state")],
    "operator": [
        ("~data.terminated * ", "", "no future"),
        ("z[taken][index]", "z[index]", "one action"),
        ("targets, beta)", "targets, 0)", "β = 0"),
        ("gamma * ", "", "discount"),
        ("data.next_states", "data.states", "next state"),
        ("value_kernel, model_kernel, g", "model_kernel, value_kernel, g", "swapped"),
    ],
    "fair_comparison": [
        (", fresh_seeds) - run(0, fresh", ", tuning_seeds) - run(0, tuning", "flatters"),
        ("(beta, tuning_seeds)", "(beta, fresh_seeds)", "no longer fresh"),
        ("ddof=1", "", "ddof=1"),
        ("2 * gains", "gains", "two standard errors"),
        (" / np.sqrt(len(gains))", "", "√n"),
    ],
    "useful_betas": [
        ("> 2 *", "> 0 *", "may be luck"),
        ("gains.mean()", "abs(gains.mean())", "sign"),
    ],
}


def finished_cells(path):
    """The code, with each exercise's stub replaced by the solution folded under it."""
    cells = nbformat.read(path, as_version=4).cells
    for cell, following in pairwise(cells):
        if "exercise" in cell.metadata.get("tags", []):
            solution = re.search(r"```python\n(.*?)```", following.source, re.DOTALL)[1]
            yield solution, cell.source.splitlines()[-1]
        elif cell.cell_type == "code":
            yield cell.source, None


@pytest.mark.parametrize("path", NOTEBOOKS[1:8], ids=lambda path: path.stem)
def test_solutions_pass_and_mistakes_get_their_hints(path):
    scope, exercises = {}, 0
    for source, check in finished_cells(path):
        if check:
            for part, instead, hint in MISTAKES[re.search(r"def (\w+)", source)[1]]:
                assert part in source
                exec(source.replace(part, instead), scope)
                verdict = eval(check, scope)
                assert not verdict
                assert hint in verdict.message
        exec(source, scope)
        if check:
            assert eval(check, scope)
            exercises += 1
    assert exercises
    if "residual" in scope:
        assert np.abs(scope["residual"]).max() / 0.01 <= 1e-6


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_committed_executed_small_and_with_pictures(path):
    notebook = nbformat.read(path, as_version=4)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))
    assert any("image/png" in out.get("data", {}) for cell in code for out in cell.outputs)
    assert path.stat().st_size < 1_000_000
    assert "jupyter.widget" not in path.read_text(encoding="utf-8")
    for link in re.findall(r"\]\((\S+?\.ipynb)\)", path.read_text(encoding="utf-8")):
        assert path.with_name(link).exists()


def test_an_unfinished_exercise_says_so():
    def unfinished(*_):
        raise NotImplementedError

    for name in rk.exercises.__all__:
        assert "Not done yet" in repr(getattr(rk.exercises, name)(unfinished))
