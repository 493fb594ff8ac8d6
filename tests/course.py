"""The committed notebooks, their exercises and their folded solutions."""

import io
import re
from contextlib import redirect_stdout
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


def printed(code, scope):
    with redirect_stdout(io.StringIO()) as text:
        exec(code, scope)
    return text.getvalue()


def finish(name):
    """Run All, solve each exercise and go on to the cells that waited. Gives the variables.

    Of the slow cells, only those run that wait for an exercise: nbval runs the others.
    """
    lesson, scope = NOTEBOOKS[name], {}
    code = [cell for cell in lesson.cells if cell.cell_type == "code"]
    waiting = {cell.id for cell in code if re.search(r"^if rk.exercises", cell.source, re.M)}
    for cell in code:
        if "passed(" in cell.source:
            assert printed(cell.source, scope).startswith("This cell waits for your")
        elif not tagged(cell, "demo") or name.startswith("15"):  # its demo feeds a waiting cell
            exec(cell.source, scope)
    solutions = {stub.id: solution for _, stub, solution in exercises(lesson)}
    for cell in code:
        if cell.id in solutions:
            exec(solutions[cell.id], scope)
            verdict = eval(cell.source.splitlines()[-1], scope)
            assert verdict, verdict.message
        elif cell.id in waiting:
            text = printed(cell.source, scope)
            assert text
            assert "waits" not in text
    return scope
