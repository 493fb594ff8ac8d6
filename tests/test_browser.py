"""The panels in a real JupyterLab. One server, browser and kernel serve all these tests."""

import json
import re
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import pytest
from playwright.sync_api import expect

from rkrl_lab.panels.widget.controls import BETAS
from tests import jupyterlab
from tests.jupyterlab import LAPTOP, answered, chart, command, control, settled
from tests.panels import small_lab

SETUP = """import numpy as np, rkrl_lab as rk
from rkrl_lab.views import fits
fits.CURVE_BETAS = 0.0, 1.0, 2.0
small = {"n_samples": 4000, "representatives": 100}
"""
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def details(tmp_path_factory):
    with jupyterlab.server(tmp_path_factory.mktemp("notebooks")) as details:
        yield details


@pytest.fixture(scope="module")
def shared_page(details, chromium):
    jupyterlab.write_notebook(Path(details["root_dir"]) / "test.ipynb", ["", ""])
    with jupyterlab.chromium() as browser:
        page = browser.new_page(viewport=LAPTOP, reduced_motion="reduce")
        jupyterlab.open_notebook(page, details, "test.ipynb")
        yield page


@pytest.fixture
def page(shared_page):
    errors = []
    shared_page.on("pageerror", lambda error: errors.append(error))
    yield shared_page
    assert not errors


def run(page, code, cell=0, wait=True):
    """Put code in a cell and run it. Gives the cell's outputs."""
    page.evaluate(
        """async ([code, cell, wait]) => {
          const notebook = jupyterapp.shell.currentWidget.content;
          notebook.activeCellIndex = cell;
          notebook.activeCell.model.sharedModel.setSource(code);
          const done = jupyterapp.commands.execute("notebook:run-cell");
          if (wait) await done;
        }""",
        [code, cell, wait],
    )
    return page.locator(".jp-CodeCell").nth(cell).locator(".jp-OutputArea")


def ask(page, expression):
    return json.loads(run(page, f"import json; print(json.dumps({expression}))", 1).inner_text())


def show(page, code):
    run(page, SETUP, 1)
    panel = run(page, f"lab = {code}\nlab").locator(".rkrl-panel")
    settled(panel)
    return panel


def place(panel, name, across, up):
    """The page's pixel at these shares of a chart's heat map."""
    panel.scroll_into_view_if_needed()
    box = chart(panel, name).locator("canvas").bounding_box()
    return box["x"] + across * box["width"], box["y"] + (1 - up) * box["height"]


def test_the_server_is_on_loopback_and_needs_its_token(details):
    fetch = build_opener(ProxyHandler({})).open
    assert details["hostname"] == "127.0.0.1"
    with pytest.raises(HTTPError, match="403"):
        fetch(f"{details['url']}api/contents")
    listing = json.load(fetch(f"{details['url']}api/contents?token={details['token']}"))
    assert listing["type"] == "directory"


def test_code_in_a_new_kernel_draws_twice_and_leaves_later_plots_working(page):
    code = small_lab().code()
    for cell in (code, code, "from matplotlib import pyplot\npyplot.plot([1, 2]);"):
        expect(run(page, cell).locator("img")).to_have_count(1)


def test_the_lab_fits_a_laptop_and_any_width_from_700(page):
    panel = show(page, "rk.Lab(**small)")
    box = panel.bounding_box()
    assert box["y"] + box["height"] < page.locator("#jp-main-statusbar").bounding_box()["y"]
    expect(page.locator(".jp-OutputArea img")).to_be_hidden()
    for width in (1134, 1920, LAPTOP["width"]):
        page.set_viewport_size(LAPTOP | {"width": width})
        fills = """panel => {
          const room = panel.closest(".jp-OutputArea-output").clientWidth;
          const plots = [...panel.querySelectorAll(".rk-plot")];
          return room - panel.scrollWidth < 20 && panel.scrollWidth <= panel.clientWidth
            && plots.every((plot) => plot.querySelector("svg").clientWidth === plot.clientWidth);
        }"""
        page.wait_for_function(fills, arg=panel.element_handle())

    before = chart(panel, "bars").bounding_box()
    chart(panel, "bars").get_by_label("Enlarge").click()
    expect(chart(panel, "baseline")).to_be_hidden()
    assert chart(panel, "bars").bounding_box()["width"] > 2 * before["width"]
    page.keyboard.press("Escape")
    panel.get_by_role("button", name="Full screen").click()
    expect(chart(panel, "curve")).to_have_css("font-size", re.compile(r"^16\."))
    panel.get_by_role("button", name="Full screen").click()
    page.wait_for_function("!document.fullscreenElement")


def test_the_pointer_reads_drags_lights_turns_and_plays(page):
    panel = show(page, "rk.Lab(**small, beta=0.6)")
    tip = panel.get_by_role("tooltip")
    page.mouse.move(*place(panel, "baseline", 0.2, 0.35))
    state, *readings = (line.split()[-1] for line in tip.locator("div").all_inner_texts())
    state = [float(x) for x in re.findall(r"\d\.\d+", tip.locator("div").first.inner_text())]
    assert state == pytest.approx([0.2, 0.35], abs=0.03)
    for agent, value, action in (("baseline", *readings[:2]), ("agent", *readings[2:])):
        true = ask(page, f"[lab.{agent}.value({state})[0], int(lab.{agent}.predict({state})[0])]")
        assert float(value.replace("−", "-")) == pytest.approx(true[0], rel=0.01)
        assert action == ["up", "down", "right", "left"][true[1]]

    # The top right corner of the heat map, where the goal is, has the top colour: yellow.
    corner = "c => [...c.getContext('2d').getImageData(c.width - 1, 0, 1, 1).data]"
    assert chart(panel, "baseline").locator("canvas").evaluate(corner)[:3] == pytest.approx(
        [253, 231, 36], abs=20
    )

    page.mouse.move(*place(panel, "robust", 0.3, 0.6))
    page.mouse.down()
    page.mouse.move(*place(panel, "robust", 0.8, 0.25), steps=5)
    page.mouse.up()
    answered(panel)
    assert ask(page, "eval(lab.values['state'])") == pytest.approx([0.8, 0.25], abs=0.02)

    chart(panel, "bars").locator("[data-name='worst'] .rk-item").first.hover()
    expect(chart(panel, "arrows").locator("[data-name='gains'] .rk-lit")).to_have_count(1)
    expect(tip).to_contain_text("gains mass")

    chart(panel, "episodes").locator(".rk-item").nth(12).click(force=True)
    expect(panel.locator(".rk-player")).to_contain_text("Episode 13, step 0")
    head, ending = (
        chart(panel, "robust").locator(".rk-head"),
        chart(panel, "robust run").locator(".rk-banner"),
    )
    start = head.get_attribute("d")
    expect(ending).to_be_hidden()
    panel.get_by_role("button", name="Play").click()
    expect(head).not_to_have_attribute("d", start)
    panel.get_by_label("Time").press("End")
    expect(ending).to_be_visible()

    chart(panel, "curve").locator(".rk-item").last.click(force=True)
    expect(chart(panel, "robust")).to_contain_text("Value at β = 2")

    panel.get_by_role("button", name="3-D").click()
    answered(panel)
    middle = place(panel, "baseline", 0.5, 0.5)
    page.mouse.move(*middle)
    page.mouse.down()
    page.mouse.move(middle[0] + 60, middle[1] + 150, steps=3)
    page.mouse.up()
    answered(panel)
    assert ask(page, "lab.values['camera']") == "-90, 90"  # from above, with x to the right
    page.mouse.click(*place(panel, "baseline", 0.35, 0.7))
    answered(panel)
    x, y = ask(page, "eval(lab.values['state'])")
    assert x < 0.4 < 0.6 < y


def test_a_drag_of_beta_paints_with_no_round_trip(page):
    panel = show(page, "rk.Lab(**small)")
    expect(panel).to_have_attribute("data-previews", str(len(BETAS) + 6))
    drag = """range => [3, 20, 39].map((stop) => {
      range.value = stop;
      range.dispatchEvent(new Event("input"));
      const title = (name) => document.querySelector(`[data-chart=${name}] b`).textContent;
      return [title("robust"), title("bars")];
    })"""
    titles = panel.get_by_role("slider", name="Robustness β").evaluate(drag)
    answered(panel)
    lost = ask(
        page,
        "[lab.agent.refit(beta=b).worst_case([0.3, 0.6], 2).value_lost for b in (0.03, 0.45, 2)]",
    )
    assert [title for title, _ in titles] == [f"Value at β = {b}" for b in (0.03, 0.45, 2)]
    assert [float(title.split()[-1]) for _, title in titles] == pytest.approx(lost, rel=0.01)
    assert ask(page, "lab.agent.beta") == 2


def test_the_keyboard_reaches_everything_and_stays_in_the_panel(page):
    panel = show(page, "rk.Lab(**small)")
    menu = control(panel, "action").locator("select")
    menu.focus()
    for key in ("x", "ArrowDown", "a", "b"):
        page.keyboard.press(key)
    expect(chart(panel, "arrows")).to_contain_text("Samples: left")
    expect(menu).to_be_focused()
    expect(page.locator(".jp-Cell")).to_have_count(2)

    control(panel, "preset").locator("select").focus()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    for thing in (control(panel, "metric"), panel.get_by_role("button", name="Reset")):
        expect(thing).to_be_in_viewport(ratio=1)
    panel.get_by_role("slider", name="Discount γ").press("ArrowLeft")
    answered(panel)
    chart(panel, "robust").locator(".rk-plot").press("ArrowRight")
    answered(panel)
    assert ask(page, "[lab.agent.gamma, lab.values['state']]") == [0.98, "0.325, 0.6"]


def test_a_log_shows_its_own_settings_names_and_text(page):
    names = [f"<i>pressure_of_the_vessel_{k}</i>" for k in range(8)]
    log = f"rk.Transitions(s, ['<b>up', 'down'] * 100, s[:, 0], s[::-1], False, {names})"
    run(
        page,
        f"{SETUP}s = np.random.default_rng(0).random((200, 8))\nmine = {log}",
        1,
    )
    panel = show(page, "rk.Lab(mine, beta=0.025, value_bandwidth=3)")
    assert ask(page, "[lab.agent.beta, lab.agent.value_bandwidth_scale]") == [0.025, 3]
    expect(panel.get_by_label("Robustness β, typed")).to_have_value("0.025")
    labels = control(panel, "state").locator("label").all_inner_texts()
    assert [label.strip()[-6:] for label in labels] == [name[-6:] for name in names]
    expect(chart(panel, "baseline")).to_contain_text("<b>up")
    expect(panel.locator("i")).to_have_count(0)
    panel.get_by_role("button", name="Code").click()
    expect(panel.locator("pre")).to_contain_text("lab_figure(mine)")
    panel.get_by_role("button", name="Report").click()
    expect(panel.locator("pre")).to_contain_text("Samples for each action")


def test_a_failure_shows_in_words_and_nothing_old_looks_current(page):
    panel = show(page, "rk.Lab(**small)")
    box, save = panel.get_by_label("State: x"), panel.get_by_role("button", name="Save figure")
    box.fill("oops")
    box.press("Enter")
    expect(panel.get_by_role("alert")).to_contain_text("needs 2 numbers")
    expect(panel.locator("figure:not(.rk-stale)")).to_have_count(0)
    expect(panel.locator(".rk-caption")).to_be_empty()
    save.click()
    expect(panel.get_by_role("alert")).to_contain_text("have no result")
    panel.get_by_role("button", name="Reset").click()
    expect(panel.get_by_role("alert")).to_be_hidden()
    with page.expect_download() as download:
        save.click()
    assert download.value.path().read_bytes().startswith(b"\x89PNG")


def test_a_busy_kernel_says_so_and_an_interrupt_leaves_nothing_working(page):
    panel = show(page, "rk.Lab(**small)")
    slow = """import time, unittest.mock
with unittest.mock.patch.object(lab, "draw", lambda _: (print("started"), time.sleep(80))):
    lab.set(beta=0.3)"""
    expect(run(page, slow, 1, wait=False)).to_contain_text(re.compile("^started"))
    panel.get_by_role("slider", name="Value bandwidth").press("ArrowRight")
    expect(panel.get_by_role("status")).to_contain_text("kernel is busy")
    command(page, "notebook:interrupt-kernel")
    settled(panel)
    expect(panel.locator(".rk-status")).to_be_hidden()
    expect(chart(panel, "robust")).to_contain_text("Value at β = 1")


def test_without_its_kernel_a_panel_says_so_and_reopens_as_a_still(page, details):
    panel = show(page, "rk.Lab(**small)")
    page.evaluate("jupyterapp.commands.execute('docmanager:save')")
    jupyterlab.open_notebook(page, details, "test.ipynb")  # with its kernel, it comes back
    expect(panel).to_have_attribute("data-previews", str(len(BETAS) + 6))
    page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
    expect(panel.get_by_role("status")).to_contain_text("kernel is gone")
    jupyterlab.open_notebook(page, details, "test.ipynb")
    outputs = page.locator(".jp-OutputArea").first
    expect(outputs.locator("img")).to_be_visible()
    expect(outputs.get_by_text("run this notebook")).to_be_visible()
    expect(outputs.get_by_text("model not found")).to_be_hidden()
