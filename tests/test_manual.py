"""The README, the pages and the docstrings."""

import doctest
import inspect
import pkgutil
import re
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

import rkrl_lab as rk

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
NOTEBOOKS = sorted(ROOT.glob("notebooks/*.ipynb"))
MODULES = [module.name for module in pkgutil.walk_packages(rk.__path__, "rkrl_lab.")]
WITH_EXAMPLES = [
    name for name in MODULES if ">>> " in Path(find_spec(name).origin).read_text(encoding="utf-8")
]
PUBLIC = {
    f"{part.__name__}.{name}": getattr(part, name)
    for part in (rk, rk.theory, rk.plots, rk.panels, rk.exercises)
    for name in part.__all__
    if callable(getattr(part, name))
}


def anchors(page):
    """As GitHub makes them from headings."""
    prose = re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    headings = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_examples_run(page, tmp_path, monkeypatch):
    for log in ROOT.glob("notebooks/*.csv"):
        (tmp_path / log.name).write_bytes(log.read_bytes())
    monkeypatch.chdir(tmp_path)
    scope = {"rk": rk, "__name__": "__main__"}
    for example in re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL):
        exec(example, scope)


@pytest.mark.parametrize("page", PAGES + NOTEBOOKS, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_its_heading(page):
    links = re.findall(r"\]\(([^)#:\s]*)(?:#([^)\s]+))?\)", page.read_text(encoding="utf-8"))
    for file, anchor in links:
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor and target.suffix == ".md":
            assert anchor in anchors(target), f"{file}#{anchor}"


@pytest.mark.parametrize("name", WITH_EXAMPLES)
def test_docstring_examples_run(name):
    failed, attempted = doctest.testmod(import_module(name), extraglobs={"rk": rk, "np": np})
    assert attempted
    assert not failed


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_name_has_an_example_and_its_methods_have_docstrings(name):
    assert ">>> " in PUBLIC[name].__doc__
    if inspect.isclass(PUBLIC[name]):
        for method, value in vars(PUBLIC[name]).items():
            if inspect.isfunction(value) and not method.startswith("_"):
                assert inspect.getdoc(getattr(PUBLIC[name], method)), method


def test_the_reference_lists_every_public_name():
    page = (ROOT / "docs/reference.md").read_text(encoding="utf-8")
    assert [name for name in rk.__all__ if not re.search(rf"[`.]{name}\b", page)] == []
