"""The `rkrl-class` command: the course without solutions, and as an nbgrader assignment."""

import argparse
import copy
import re
import secrets
import shutil
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell

from rkrl_lab._course import NOTEBOOKS, PACKAGE, TABLES, course_folder

ASSIGNMENT = "rkrl"
CHALLENGE = "make_agent"
STUB = "    raise NotImplementedError\n"
# nbgrader passes a cell that does not raise, but Run All must get past an unfinished exercise.
TEST = """import os

verdict = {check}  # {points} points
if "NBGRADER_VALIDATING" in os.environ:
    assert verdict, verdict
verdict"""
CONFIG = """c = get_config()  # noqa: F821
c.CourseDirectory.course_id = "rkrl"
c.Execute.timeout = 300  # seconds a cell: the first one on a machine compiles the solver
"""


def write_editions(folder: Path, seed: int) -> None:
    """Write `student/`, `source/rkrl/` and nbgrader's settings into a new or empty folder."""
    if folder.exists() and any(folder.iterdir()):
        raise FileExistsError(f"{folder} is not empty. Name a new folder.")
    course = course_folder(PACKAGE)
    lessons = {name: nbformat.read(course / name, 4) for name in NOTEBOOKS}
    editions = {  # all made first, so that a failure writes nothing
        target: {name: edition(lesson, secret) for name, lesson in lessons.items()}
        for target, secret in ((folder / "student", None), (folder / "source" / ASSIGNMENT, seed))
    }
    for target, notebooks in editions.items():
        target.mkdir(parents=True)
        for table in TABLES:
            shutil.copyfile(course / table, target / table)
        for name, notebook in notebooks.items():
            nbformat.write(notebook, target / name)
    (folder / "nbgrader_config.py").write_text(CONFIG, encoding="utf-8")


def edition(lesson: NotebookNode, seed: int | None) -> NotebookNode:
    """A lesson for students or, given the challenge's seed, with solutions and hidden tests."""
    lesson, cells = copy.deepcopy(lesson), []
    for number, cell in enumerate(lesson.cells):
        tags = cell.metadata.get("tags", [])
        if "exercise" in tags:
            cells += _answer_and_test(cell, lesson.cells[number + 1], seed)
        elif "solution" not in tags:
            if "demo" in tags:
                tags.append("skip-execution")  # when marking; JupyterLab runs it as usual
            cells.append(cell)
    lesson.cells = cells
    return lesson


def _answer_and_test(
    stub: NotebookNode, fold: NotebookNode, seed: int | None
) -> list[NotebookNode]:
    heading, blank, check = stub.source.partition(STUB)
    if not blank:
        raise ValueError(f"An exercise is filled in. Restore its stub: {heading.splitlines()[0]}")
    name, points = re.findall(r"def (\w+)", heading)[0], stub.metadata["points"]
    answer, test = heading + STUB.rstrip(), TEST.format(check=check.strip(), points=points)
    if seed is not None:
        body = re.findall(r"```python\n.*?\n(.*?)```", fold.source, re.DOTALL)[0]
        answer = f"{heading}    ### BEGIN SOLUTION\n{body}    ### END SOLUTION"
        hidden = "assert verdict, verdict"
        if name == CHALLENGE:  # nbgrader takes a cell's result as its partial credit
            hidden = f"verdict = rk.exercises.check_{name}({name}, seed={seed})\n"
            hidden += f"print(verdict)\nround({points} * verdict.score, 1)"
        test += f"\n### BEGIN HIDDEN TESTS\n{hidden}\n### END HIDDEN TESTS"
    return [
        _cell(answer, name, solution=True, grade=False, locked=False),
        _cell(test, f"check_{name}", solution=False, grade=True, locked=True, points=points),
    ]


def _cell(code: str, name: str, **role: bool | int) -> NotebookNode:
    marking = {"grade_id": name, "schema_version": 3, "task": False, **role}
    return new_code_cell(code, id=name, metadata={"nbgrader": marking})


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        "rkrl-class", description="Write the course for students, and for marking with nbgrader."
    )
    parser.add_argument("folder", type=Path, help="a new folder for the class")
    parser.add_argument(
        "--seed", type=int, help="the final challenge's secret seed (default: a random one)"
    )
    given = parser.parse_args(arguments)
    seed = 1 + secrets.randbelow(10**9) if given.seed is None else given.seed
    if seed < 1:
        parser.error("--seed must be above 0. Students practise on seed 0.")
    try:
        write_editions(given.folder, seed)
    except (OSError, ValueError) as error:
        parser.error(str(error))
    print(f"{given.folder / 'student'}: the course without solutions, to hand out.")
    print(f"{given.folder / 'source' / ASSIGNMENT}: nbgrader's source, to keep to yourself.")
    print(f"The final challenge is marked on seed {seed}.")


if __name__ == "__main__":
    main()
