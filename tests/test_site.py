"""The quick website, served under a sub-path to a real Chromium."""

import subprocess
import sys
from functools import cache, partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import unquote, urlsplit

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect

import rkrl_lab as rk
from rkrl_lab._course import NOTEBOOKS
from tests import jupyterlab
from tests.jupyterlab import control
from tools.site import lessons, stops
from tools.site.pages import ROOT, write_page

pytest.importorskip("myst_nb", reason='needs the site\'s tools: pip install -e ".[site]"')

PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}


def build(folder):
    command = [sys.executable, "-m", "tools.site", folder, "--quick"]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    result = build(folder := tmp_path_factory.mktemp("host") / "rl/lab")
    assert result.returncode == 0, result.stderr
    return folder


@pytest.fixture(scope="module")
def address(site):
    handler = partial(SimpleHTTPRequestHandler, directory=site.parents[1])
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}/rl/lab/"
        server.shutdown()


@pytest.fixture
def visit(chromium, address):
    """Open a page. No page may raise, miss a file, or ask for one outside the site."""
    faults = []

    def keep_inside(route):
        if route.request.url.startswith(address):
            return route.continue_()
        faults.append(route.request.url)
        route.abort()

    def visit(path, **device):
        page = browser.new_page(**{"viewport": jupyterlab.LAPTOP} | device)
        page.route("**", keep_inside)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("response", lambda answer: answer.ok or faults.append(answer.url))
        page.goto(address + path)
        return page

    with jupyterlab.chromium() as browser:
        yield visit
    assert not faults


def live_panel(page):
    page.locator("iframe.live").scroll_into_view_if_needed()
    panel = page.frame_locator("iframe.live").locator(".rkrl-panel")
    expect(panel).to_have_attribute("data-state", "ready", timeout=30_000)
    return panel


@cache
def soup(path):
    return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")


def test_every_link_leads_to_a_file_of_the_site_and_nothing_loads_from_elsewhere(site):
    for page in site.rglob("*.html"):
        if "_modules" in page.parts:  # Sphinx's own pages of source, which are slow to parse
            continue
        for tag in soup(page).select("[href], [src]"):
            link = urlsplit(tag.get("href") or tag.get("src") or "")
            if link.netloc or link.scheme:
                assert tag.name == "a" or link.scheme == "data", (page, tag)
            elif link.path:
                target = (page.parent / unquote(link.path)).resolve()
                assert target.is_file(), (page, tag)
                assert target.is_relative_to(site), (page, tag)


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning", "ignore::DeprecationWarning")
@pytest.mark.parametrize("fault", ["[a](missing.md)", "[a](index.md#missing)", "### Too deep"])
def test_a_broken_link_or_a_warning_stops_the_build(tmp_path, fault):
    from tools.site.__main__ import run_sphinx

    write_page(tmp_path / "source/index.md", "# Title\n\n[a](index.md#title)\n\n")
    run_sphinx(tmp_path / "source", tmp_path / "good")
    with (tmp_path / "source/index.md").open("a") as page:
        page.write(fault)
    with pytest.raises(SystemExit, match="faults"):
        run_sphinx(tmp_path / "source", tmp_path / "bad")


def test_a_folder_that_holds_files_is_refused(site):
    assert "is not empty" in build(site).stderr


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_a_lesson_has_its_outputs_formulas_folds_and_download(site, name):
    page = soup(site / "notebooks" / name.replace(".ipynb", ".html"))
    cells = lessons.read(name).cells
    prose = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    assert len(page.select(".formula math")) == prose.count("$$") // 2
    assert "$" not in "".join(text.get_text() for text in page.select("article p"))
    assert len(page.select("article details")) >= prose.count("<details>")
    assert not page.select("details[open]")
    outputs = [output.get("data", {}) for cell in cells for output in cell.get("outputs", [])]
    figures = [data for data in outputs if "image/png" in data or "<img" in str(data)]
    assert len(page.select(".cell_output :is(img, iframe)")) == len(figures)
    download = site / "notebooks" / page.select_one("a.download")["href"]
    assert download.read_bytes() == (ROOT / "notebooks" / name).read_bytes()


def test_each_panel_of_a_lesson_has_its_stops():
    for name, grids in stops.LESSONS.items():
        assert len(grids) == len(lessons.panel_cells(lessons.read(name))), name


def test_the_manual_and_every_public_name_are_there(site):
    links = {link["href"] for link in soup(site / "index.html").select(".sidebar-tree a")}
    assert links >= {f"docs/{page.stem}.html" for page in ROOT.glob("docs/*.md")}
    for name in rk.__all__:
        assert f"api/{name}.html" in links
        assert soup(site / f"api/{name}.html").select("dl.py")


def test_the_front_page_opens_on_a_megabyte_and_each_slider_moves_the_picture(visit):
    panel = live_panel(page := visit(""))
    sizes = "performance.getEntries().map((entry) => entry.encodedBodySize ?? 0)"
    assert 100_000 < sum(sum(frame.evaluate(sizes)) for frame in page.frames) < 1_000_000
    expect(page.locator(".stories [aria-current='true']")).to_have_text("A grown puddle")
    verdict = panel.locator(".rk-caption")
    for key in ["beta", *stops.STORY_SLIDERS, "mismatch"]:
        before = verdict.inner_text()
        control(panel, key).locator("[type=range]").press("ArrowLeft")
        expect(verdict, key).not_to_have_text(before)


def test_a_lessons_panel_works_by_touch_and_follows_the_theme(visit):
    panel = live_panel(page := visit("notebooks/02_the_adversary.html", **PHONE))
    control(panel, "beta").locator("[type=range]").tap()
    expect(control(panel, "beta").locator("[type=text]")).not_to_have_value("0")
    page.frames[1].wait_for_function("document.documentElement.scrollHeight <= innerHeight")
    expect(panel).to_have_css("background-color", "rgb(255, 255, 255)")
    page.locator(".mobile-header .theme-toggle").tap()
    expect(panel).not_to_have_css("background-color", "rgb(255, 255, 255)")


def test_no_kind_of_page_is_wider_than_a_phone(visit):
    for path in ("index", "notebooks/05_the_theorem", "docs/results", "api/RobustKBRL"):
        page = visit(f"{path}.html", **PHONE)
        assert page.evaluate("document.documentElement.scrollWidth") == 390, path


def test_search_finds_lessons_the_manual_and_docstrings(visit):
    page = visit("search.html?q=bandwidth")
    for part in ("notebooks/04_", "docs/method", "api/RobustKBRL"):
        expect(page.locator(f".search a[href*='{part}']").first).to_be_visible(timeout=30_000)
