"""The panel against 0.1.0's, in JupyterLab in Chromium, from a move to new pixels."""

import os
import re
import tempfile
import time
from collections import defaultdict
from functools import partial
from pathlib import Path
from uuid import uuid4

import numpy as np

from rkrl_lab.panels.widget.controls import BETAS
from tests import jupyterlab
from tools.benchmarks.release import ROOT, released
from tools.benchmarks.timing import show

TASKS = ("puddle_world", "acrobot", "double_pole")
STARTS, MOVES, MEMORY_MOVES = 3, 5, 40
PAUSE_MS = 100
CELL = """import os, sys
sys.path.insert(0, {folder!r})
print("process", os.getpid())
import rkrl_lab as rk
rk.Lab({task!r})"""
LABELS = {"beta": "Robustness", "value_bandwidth": "Value band", "representatives": "Representa"}
SCRIPT = """
const { send } = WebSocket.prototype;
const onmessage = Object.getOwnPropertyDescriptor(WebSocket.prototype, "onmessage");
const later = (action) => (window.lag ? setTimeout(action, window.lag) : action());
WebSocket.prototype.send = function (data) { later(() => send.call(this, data)); };
Object.defineProperty(WebSocket.prototype, "onmessage", {
  set(listener) { onmessage.set.call(this, listener && ((e) => later(() => listener(e)))); },
});

const find = (selector) => document.querySelector(selector);
const until = async (condition) => {
  do await new Promise(requestAnimationFrame); while (!condition());
  return performance.now();
};
const slide = (key, stops) => {
  const range = find(`[data-control="${key}"] [type="range"]`);
  range.valueAsNumber += stops;
  for (const kind of ["input", "change"]) range.dispatchEvent(new Event(kind));
};
const heat = () => find("[data-chart='robust'] canvas");

window.oldMove = async (handle, sign) => {
  const image = find(".rkrl-picture img"), before = image.src, start = performance.now();
  const key = sign > 0 ? "ArrowRight" : "ArrowLeft";
  handle.dispatchEvent(new KeyboardEvent("keydown", { key }));
  return (await until(() => image.src !== before && image.complete)) - start;
};
window.newMove = async (key, stops, andThen) => {
  const before = heat(), panel = find(".rkrl-panel"), start = performance.now();
  slide(key, stops);
  const times = [await until(() => heat() !== before && panel.dataset.state != "waiting")];
  if (andThen) {
    times.push(await until(() => find(".rk-player:not(.rk-stale)")));
    times.push(await until(() => panel.dataset.frames == andThen));
  }
  return times.map((time) => time - start);
};
window.drag = async () => {
  const typed = find("[data-control='beta'] [type='text']");
  slide("beta", -99);
  const start = await until(() => true);
  let painted = 0;
  for (let k = 0; k < 114; k++) {
    slide("beta", Math.floor(k / 38) % 2 ? -1 : 1);
    await until(() => true);
    painted += find("[data-chart='robust'] b").textContent.endsWith(`= ${typed.value}`);
  }
  return (1000 * painted) / (performance.now() - start);
};
"""


def open_lab(browser, details, folder, task):
    """A page with a new kernel, and the seconds from running its cell to the first picture."""
    name = f"{uuid4().hex}.ipynb"
    cell = CELL.format(folder=str(folder), task=task)
    jupyterlab.write_notebook(Path(details["root_dir"]) / name, [cell])
    page = browser.new_page(viewport=jupyterlab.LAPTOP, reduced_motion="reduce")
    page.add_init_script(SCRIPT)
    jupyterlab.open_notebook(page, details, name)
    page.wait_for_timeout(1000)
    start = time.perf_counter()
    jupyterlab.run_all(page)
    page.wait_for_function("document.querySelector('.rkrl-picture img, .rk-plot canvas')")
    return page, time.perf_counter() - start


def close(page):
    page.evaluate("jupyterapp.serviceManager.sessions.shutdownAll()")
    page.close()


def settle(page):
    """Until it has also made its still picture."""
    jupyterlab.settled(page.locator(".rkrl-panel"))
    page.wait_for_timeout(3500)


def same_moves(page, rest, move):
    """What both panels meet: a move at rest, and the next while the panel still works on that."""
    for sign in ([1, -1] * MOVES)[:MOVES]:
        rest()
        yield "representatives", move("representatives", sign)
        page.wait_for_timeout(PAUSE_MS)
        yield "beta", move("beta", 3 * sign)  # further than the first frames sent ahead
        rest()
        yield "value_bandwidth", move("value_bandwidth", sign)
        page.wait_for_timeout(PAUSE_MS)
        yield "cutting in", move("value_bandwidth", sign)


def old_moves(page, times):
    def move(key, stops):
        handle = page.locator(f".rkrl-control:has-text('{LABELS[key]}') .noUi-handle").first
        return page.evaluate("(a) => oldMove(...a)", [handle.element_handle(), stops])

    rest = page.locator(".rkrl-player:not(.stale)").wait_for
    for name, milliseconds in same_moves(page, rest, move):
        times[f"old {name}"].append(milliseconds)


def new_moves(page, times):
    def move(key, stops, frames=0):
        return page.evaluate("(a) => newMove(...a)", [key, stops, frames])

    settle(page)
    rest = partial(jupyterlab.settled, page.locator(".rkrl-panel"))
    for name, milliseconds in same_moves(page, rest, move):
        times[name] += milliseconds
    for number in range(MOVES):
        rest()
        _, rollout, frames = move("value_bandwidth", -((-1) ** number), len(BETAS))
        times["rollout"].append(rollout)
        times["frames"].append(frames)
    for lag in (0, 100):
        page.evaluate(f"window.lag = {lag}")
        for sign in (1, -1):  # in the first, the panel learns the delay
            rest()
            times[f"frames {lag}"] = move("value_bandwidth", sign, len(BETAS))[2:]
        times[f"drag {lag}"].append(page.evaluate("drag()"))
    rest()
    page.evaluate("window.lag = 0")

    sizes = []
    for number in range(MEMORY_MOVES + 1):
        move("value_bandwidth", (-1) ** number, len(BETAS) * (number % 20 == 0))
        if number in (0, MEMORY_MOVES):
            sizes.append(megabytes(page))
    times["kernel"], times["browser"] = np.diff(sizes, axis=0).T


def megabytes(page):
    """Of the kernel's resident memory, and of the page's heap and buffers."""
    process = re.search(r"process (\d+)", page.locator(".jp-OutputArea").inner_text())[1]
    kernel = re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{process}/status").read_text())[1]
    tools = page.context.new_cdp_session(page)
    tools.send("HeapProfiler.collectGarbage")
    heap = tools.send("Runtime.getHeapUsage")
    return int(kernel) / 1e3, (heap["usedSize"] + heap["backingStorageSize"]) / 1e6


def measure(browser, details, old, task):
    times = defaultdict(list)
    for number in range(STARTS + (task == TASKS[0])):  # the very first fills Numba's cache
        for folder, name, moves in ((old, "old start", old_moves), (ROOT, "start", new_moves)):
            page, seconds = open_lab(browser, details, folder, task)
            times[name] = [*times[name], 1000 * seconds][-STARTS:]
            if number == 1:
                moves(page, times)
            close(page)
    return {name: np.median(values) for name, values in times.items()}


def run(tasks=TASKS):
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
    with (
        tempfile.TemporaryDirectory() as folder,
        released() as old,
        jupyterlab.server(folder) as details,
        jupyterlab.chromium() as browser,
    ):
        results = [measure(browser, details, old, task) for task in tasks]
    for what, name in (
        ("A new kernel to the first panel", "start"),
        ("A bandwidth moved", "value_bandwidth"),
        ("The same, while the panel works on the last move", "cutting in"),
        ("m moved", "representatives"),
        ("β moved after that, before its frame is sent ahead", "beta"),
    ):
        pairs = [(result[name], result[f"old {name}"]) for result in results]
        show(what, "; ".join(f"{a:,.0f} ms against {b:,.0f} ms: {b / a:.1f}×" for a, b in pairs))
    for what, name, form in (
        ("A bandwidth moved, to the first rollout", "rollout", "{:,.0f} ms"),
        ("A bandwidth moved, to all frames sent ahead", "frames", "{:,.0f} ms"),
        ("The same, with 100 ms added to every message", "frames 100", "{:,.0f} ms"),
        ("A drag of β", "drag 0", "{:.0f} fps"),
        ("The same, with 100 ms added to every message", "drag 100", "{:.0f} fps"),
        (f"The kernel's memory over {MEMORY_MOVES} bandwidth moves", "kernel", "{:+.0f} MB"),
        ("The page's", "browser", "{:+.1f} MB"),
    ):
        show(what, "; ".join(form.format(result[name]) for result in results))
