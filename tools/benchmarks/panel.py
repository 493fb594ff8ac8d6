"""The panel in JupyterLab in Chromium, timed in the browser from a key press to new pixels."""

import os
import tempfile
import time
from collections import defaultdict
from unittest.mock import patch

import numpy as np

from tests.jupyterlab import control, notebook, run_all, scored
from tools.benchmarks.timing import show

TASKS = ("puddle_world", "acrobot", "double_pole")
# The same solver, caches and picture, but shown the usual way: interact, and a new figure.
INTERACT = """
import ipywidgets, matplotlib.pyplot as plt
from rkrl_lab.plots.overview import SIZE, Overview, overview_axes
from rkrl_lab.panels.panel import LIVE_STYLE
first = lab.overview

@ipywidgets.interact(beta=ipywidgets.FloatSlider(first.agent.beta, min=0, max=2, step=0.01))
def redraw(beta):
    agent, axes = first.agent.refit(beta=beta), tuple(first.plane.axes)
    view = Overview(agent, first.state, first.action, axes, first.task, first)
    with plt.rc_context(LIVE_STYLE):
        places = overview_axes(plt.figure(figsize=SIZE, dpi=lab.figure.dpi), False)
        view.draw_backdrop(places)
        view.draw_robust(places)
        plt.show()
"""
TIME_A_MOVE = """async ([handle, selector, key]) => {
  const image = () => document.querySelector(selector);
  const before = image().src, start = performance.now();
  handle.dispatchEvent(new KeyboardEvent("keydown", { key }));
  do await new Promise(requestAnimationFrame);
  while (!image() || image().src === before || !image().complete);
  return performance.now() - start;
}"""
WATCH_THE_SCORES = """() => {
  const player = document.querySelector(".rkrl-player");
  let asked;
  new MutationObserver(() => {
    if (player.matches(".stale")) asked = performance.now() + 200;  // after this much stillness
    else window.scoringTime = performance.now() - asked;
  }).observe(player, { attributeFilter: ["class"] });
}"""
COUNT_FRAMES = """async () => {
  const scrubber = document.querySelector(".rkrl-player input"), start = performance.now();
  let frames = 0;
  for (; performance.now() < start + 1000; frames++) await new Promise(requestAnimationFrame);
  return Number(scrubber.value) > 25 ? frames : 0;
}"""
PICTURE = ".rkrl-picture img"


def move(page, slider, number, image=PICTURE):
    handle = slider.locator(".noUi-handle").element_handle()
    return page.evaluate(TIME_A_MOVE, [handle, image, ("ArrowRight", "ArrowLeft")[number % 2]])


def first_panel(page):
    start = time.perf_counter()
    run_all(page)
    page.locator(PICTURE).wait_for()
    return time.perf_counter() - start


def measure(task):
    times, cell = defaultdict(list), f"import rkrl_lab as rk\nlab = rk.Lab({task!r})\nlab"
    with tempfile.TemporaryDirectory() as cache, patch.dict(os.environ, NUMBA_CACHE_DIR=cache):
        for name in ("cold", "warm", "warm", "warm"):
            with tempfile.TemporaryDirectory() as folder, notebook(folder, [cell]) as page:
                page.wait_for_timeout(1500)
                times[name].append(first_panel(page))
        with tempfile.TemporaryDirectory() as folder, notebook(folder, [cell, INTERACT]) as page:
            page.set_viewport_size({"width": 1366, "height": 1700})
            first_panel(page)
            scored(page)
            page.locator(".widget-interact img").wait_for()
            times["fps"].append(page.evaluate(COUNT_FRAMES))
            page.get_by_role("button", name="Pause").click()
            page.evaluate(WATCH_THE_SCORES)
            for number in range(15):
                times["β"].append(move(page, control(page, "Robustness"), number))
                scored(page)
                interact = page.locator(".widget-interact")
                times["interact"].append(move(page, interact, number, ".widget-interact img"))
            for number in range(7):
                times["m"].append(move(page, control(page, "Representatives"), number))
                scored(page)
                times["bandwidth"].append(move(page, control(page, "Value bandwidth"), number))
                scored(page)
                times["scores"].append(page.evaluate("scoringTime"))
                move(page, control(page, "Model bandwidth"), number)
                page.wait_for_timeout(220)
                times["cut in"].append(move(page, control(page, "Robustness"), number))
                scored(page)
    medians = {name: np.median(values) for name, values in times.items()}
    return medians | {"ratio": medians["interact"] / medians["β"]}


def run():
    results = [measure(task) for task in TASKS]
    for what, name, form in (
        ("β moved, to new pixels", "β", "{:.0f} ms"),
        ("The same under `interact`", "interact", "{:.0f} ms"),
        ("Their ratio", "ratio", "{:.1f}×"),
        ("β moved while scoring is under way", "cut in", "{:.0f} ms"),
        ("A bandwidth moved", "bandwidth", "{:.0f} ms"),
        ("m moved", "m", "{:.0f} ms"),
        ("Scores and rollouts of both policies", "scores", "{:.0f} ms"),
        ("Animation", "fps", "{:.0f} fps"),
        ("First panel, warm Numba cache", "warm", "{:.1f} s"),
        ("First panel, no cache", "cold", "{:.1f} s"),
    ):
        show(what, ", ".join(form.format(result[name]) for result in results))
