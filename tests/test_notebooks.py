"""The notebooks as a student finishes them. nbval runs them as they are committed."""

import re
from itertools import pairwise
from pathlib import Path

import nbformat
import numpy as np
import pytest

NOTEBOOKS = sorted((Path(__file__).parents[1] / "notebooks").glob("*.ipynb"))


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
def test_solutions_pass(path):
    scope, exercises = {}, 0
    for source, check in finished_cells(path):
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
