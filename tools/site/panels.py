"""Solve the live panels. Each function is one job for a worker process."""

import ast
import io
import shutil
from contextlib import chdir, redirect_stderr, redirect_stdout
from tempfile import TemporaryDirectory

import matplotlib

import rkrl_lab as rk
from rkrl_lab._course import TABLES
from rkrl_lab.panels.widget.pages import write_page
from tools.site import front, lessons, stops
from tools.site.pages import ROOT

PICTURES = "pictures"  # one folder for all panels, which holds each distinct chart once


def save(panel, path, grids):
    write_page(panel, path, grids, folder=PICTURES, progress=False)


def save_story(folder, story):
    lab = rk.Lab(
        preset=story, show=["preset", "beta", "mismatched", "mismatch", *stops.STORY_SLIDERS]
    )
    save(lab, folder / front.story_file(story), stops.story_grids(lab))


def save_lesson(folder, name):
    """Run a notebook up to its last panel, without its slow experiments, and save each panel."""
    matplotlib.use("Agg")
    lesson, names = lessons.read(name), {"__name__": "__main__"}
    panels = lessons.panel_cells(lesson)
    said = io.StringIO()
    with TemporaryDirectory() as work, chdir(work), redirect_stdout(said), redirect_stderr(said):
        for table in TABLES:
            shutil.copy(ROOT / "notebooks" / table, work)
        for cell in lesson.cells[: lesson.cells.index(panels[-1]) + 1]:
            if cell in panels:
                *steps, shown = map(ast.unparse, ast.parse(cell.source).body)
                exec("\n".join(steps), names)
                number = panels.index(cell)
                grids = stops.LESSONS[name][number] if name in stops.LESSONS else [{}]
                save(eval(shown, names), folder / lessons.panel_file(name, number + 1), grids)
            elif cell.cell_type == "code" and "demo" not in cell.metadata.get("tags", []):
                exec(cell.source, names)
