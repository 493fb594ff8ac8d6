"""The committed notebooks, their exercises and their folded solutions."""

import re
from itertools import pairwise
from pathlib import Path

import nbformat

FOLDER = Path(__file__).parents[1] / "notebooks"
NOTEBOOKS = {path.stem: nbformat.read(path, 4) for path in sorted(FOLDER.glob("*.ipynb"))}


def tagged(cell, tag):
    return tag in cell.metadata.get("tags", [])


def exercises(notebook):
    """The name, the stub's cell and the solution of each exercise."""
    for cell, following in pairwise(notebook.cells):
        if tagged(cell, "exercise"):
            solution = re.search(r"```python\n(.*?)```", following.source, re.DOTALL)[1]
            yield re.match(r"def (\w+)", cell.source)[1], cell, solution


SOLUTIONS = {name: code for book in NOTEBOOKS.values() for name, _, code in exercises(book)}
