import json
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import pytest
from playwright.sync_api import expect

from tests.jupyterlab import LAPTOP, control, new_picture, notebook, run_all, scored, server


def test_the_server_is_on_loopback_and_needs_its_token(tmp_path):
    fetch = build_opener(ProxyHandler({})).open
    with server(tmp_path) as details:
        assert details["hostname"] == "127.0.0.1"
        with pytest.raises(HTTPError, match="403"):
            fetch(f"{details['url']}api/contents")
        listing = json.load(fetch(f"{details['url']}api/contents?token={details['token']}"))
        assert listing["type"] == "directory"


@pytest.mark.usefixtures("chromium")
def test_the_lab_in_jupyterlab(tmp_path):
    expect.set_options(timeout=60_000)
    with notebook(tmp_path, ["import rkrl_lab as rk\nrk.Lab()"]) as page:
        errors = []
        page.on("pageerror", lambda error: errors.append(error))
        run_all(page)
        panel = page.locator(".rkrl-panel")
        scored(panel)
        box = panel.bounding_box()
        assert box["x"] + box["width"] < LAPTOP["width"]
        assert box["y"] + box["height"] < LAPTOP["height"]
        expect(panel.locator(".rkrl-message")).to_contain_text("twice as wide")

        # Drag β to 2.
        control(panel, "Robustness").locator(".noUi-handle").hover()
        with new_picture(panel):
            page.mouse.down()
            page.mouse.move(box["x"] + 400, box["y"] + 100, steps=8)
            page.mouse.up()
        expect(panel.locator(".rkrl-player b").last).to_contain_text("β = 2: return")

        # Click the first heat map, near its lower right corner.
        image = panel.locator(".rkrl-picture img")
        size = image.bounding_box()
        with new_picture(panel):
            image.click(position={"x": 0.31 * size["width"], "y": 0.42 * size["height"]})
        state = panel.get_by_label("State").input_value()
        assert [float(x) for x in state.split(",")] == pytest.approx([0.9, 0.1], abs=0.03)

        # A failure shows in words, and a story recovers from it.
        panel.get_by_label("State").fill("oops")
        page.keyboard.press("Enter")
        expect(panel.get_by_role("alert")).to_contain_text("needs 2 numbers")
        control(panel, "Story").locator("select").select_option(label="Narrow kernels")
        expect(panel.locator(".rkrl-player b").last).to_contain_text("β = 0.1: return")
        expect(panel.locator(".rkrl-message")).to_contain_text("Narrow kernels")

        # Scrub, play and pause.
        scrubber, canvas = panel.get_by_label("Time"), panel.locator("canvas").last
        scrubber.fill("0")
        first_frame = canvas.evaluate("canvas => canvas.toDataURL()")
        panel.get_by_role("button", name="Play").click()
        page.wait_for_function("input => input.value > 10", arg=scrubber.element_handle())
        panel.get_by_role("button", name="Pause").click()
        assert canvas.evaluate("canvas => canvas.toDataURL()") != first_frame

        with page.expect_download() as download:
            panel.get_by_role("button", name="Save figure").click()
        assert download.value.path().read_bytes().startswith(b"\x89PNG")
        panel.get_by_role("button", name="Code").click()
        expect(panel.locator("pre")).to_contain_text("model_bandwidth_scale=0.125")
        panel.get_by_role("button", name="Reset").click()
        expect(panel.locator("pre")).to_contain_text("puddle_radius=0.2")
        assert not errors
