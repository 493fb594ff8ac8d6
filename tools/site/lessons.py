"""The notebooks as pages: saved outputs, with live panels in place of their stills."""

import re
import shutil

import nbformat
from nbformat.v4 import new_markdown_cell, new_output

import rkrl_lab as rk
from rkrl_lab._course import NOTEBOOKS
from tools.site.pages import ROOT, frame

MAKES_A_PANEL = re.compile(r"rk\.(Lab|panels\.\w+)\(")
RUN_IT = """```{{admonition}} Run it yourself
:class: tip
{panels}To change the code and have your answers checked,
[install the lab](../docs/install.md), start `rkrl-lab` and open
{{download}}`{name} </downloads/{name}>`.
```"""
SAVED = """The panels on this page were solved ahead for some settings, so use their sliders and
menus where the text says to type, press a button or drag on a chart. """


def read(name):
    return nbformat.read(ROOT / "notebooks" / name, 4)


def panel_cells(lesson):
    code = [cell for cell in lesson.cells if cell.cell_type == "code"]
    return [cell for cell in code if MAKES_A_PANEL.search(cell.source)]


def with_panels():
    return [name for name in NOTEBOOKS if panel_cells(read(name))]


def panel_file(name, number):
    return f"panels/{name.removesuffix('.ipynb')}_{number}.html"


def write(source, live):
    """Write every lesson, with live panels if it is among `live`, and give the pages' names."""
    for folder in ("notebooks", "downloads"):
        (source / folder).mkdir(parents=True)
    for name in NOTEBOOKS:
        shutil.copyfile(ROOT / "notebooks" / name, source / "downloads" / name)
        nbformat.write(as_page(name, name in live), source / "notebooks" / name)
    return [f"{short_title(name)} <notebooks/{name}>" for name in NOTEBOOKS]


def short_title(name):
    return re.match(r"# ([^:\n]+)", read(name).cells[0].source)[1]


def as_page(name, is_live):
    lesson = read(name)
    panels = panel_cells(lesson) if is_live else []
    for number, cell in enumerate(panels, 1):
        html = frame(f"../{panel_file(name, number)}", f"Live panel {number}")
        cell.outputs = [new_output("display_data", {"text/html": html})]
    for cell in lesson.cells:
        if "exercise" in cell.metadata.get("tags", []):
            cell.outputs = []  # "Not done yet"
        elif cell.source.startswith("rk.exercises.source("):  # saved without the source
            folds = eval(cell.source, {"rk": rk})._repr_markdown_()
            cell.outputs = [new_output("display_data", {"text/markdown": folds})]
            cell.metadata.tags.append("remove-input")
    lesson.cells.insert(1, new_markdown_cell(RUN_IT.format(name=name, panels=SAVED * bool(panels))))
    return lesson
