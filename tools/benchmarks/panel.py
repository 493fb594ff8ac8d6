"""The panel against 0.2.0's, from a move to new pixels in Chromium. Then its saved page."""

import os
import re
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from uuid import uuid4

import numpy as np

import rkrl_lab as rk
from tests import jupyterlab
from tools.benchmarks.release import ROOT, released
from tools.benchmarks.timing import show

TASKS = ("puddle_world", "acrobot", "double_pole")
SLIDERS = ("value_bandwidth", "model_bandwidth", "representatives")
REST_MS, PAUSE_MS, LAG_MS, MEMORY_MOVES = 2000, 100, 100, 30
CELL = """import os, sys
sys.path.insert(0, {folder!r})
print("process", os.getpid())
import rkrl_lab as rk
rk.Lab({task!r})"""
SCRIPT = """
const { send } = WebSocket.prototype;
const onmessage = Object.getOwnPropertyDescriptor(WebSocket.prototype, "onmessage");
const later = (action) => (window.lag ? setTimeout(action, window.lag) : action());
WebSocket.prototype.send = function (data) { later(() => send.call(this, data)); };
Object.defineProperty(WebSocket.prototype, "onmessage", {
  set(listener) { onmessage.set.call(this, listener && ((e) => later(() => listener(e)))); },
});

const find = (selector) => document.querySelector(selector);
const heat = () => find("[data-chart='robust'] canvas");
const until = async (condition) => {
  do await new Promise(requestAnimationFrame); while (!condition());
  return performance.now();
};
const slide = (key, stops) => {
  const range = find(`[data-control="${key}"] [type="range"]`);
  range.valueAsNumber += stops;
  for (const kind of ["input", "change"]) range.dispatchEvent(new Event(kind));
};

window.opened = until(heat);
window.move = async ([key, stops]) => {
  const before = heat(), start = performance.now();
  slide(key, stops);
  const painted = await until(() => heat() !== before);
  await until(() => find(".rkrl-panel").dataset.state != "waiting");
  return painted - start;
};
window.drag = async () => {
  const typed = find("[data-control='beta'] [type='text']");
  await move(["beta", -99]);
  const start = await until(() => true);
  let painted = 0;
  for (let k = 0; k < 117; k++) {
    slide("beta", Math.floor(k / 39) % 2 ? -1 : 1);
    await until(() => true);
    painted += find("[data-chart='robust'] b").textContent.endsWith(`= ${typed.value}`);
  }
  return (1000 * painted) / (performance.now() - start);
};
"""
AGAINST = {
    "start": "A new kernel to the first panel",
    "ahead 0": "A bandwidth or m moved by one stop, after two seconds' rest",
    f"ahead {LAG_MS}": f"The same, with {LAG_MS} ms added to every message",
    "bandwidth": "A bandwidth moved by two stops, which was not sent ahead",
    "cutting in": "The same, while the panel works on the last move",
    "m": "m moved by two stops",
}
ALONE = {
    "slowest": ("The slowest of the moves by one stop", "{:,.0f} ms"),
    "drag": (f"A drag of β, with {LAG_MS} ms added to every message", "{:.0f} fps"),
    "kernel": (f"The kernel's memory over {MEMORY_MOVES} bandwidth moves", "{:+.0f} MB"),
    "browser": ("The browser's", "{:+.1f} MB"),
    "saving": ("save_html with β alone", "{:.1f} s"),
    "size": ("The page's size", "{:.1f} MB"),
    "opening": ("From opening it to its first picture", "{:,.0f} ms"),
    "saved drag": ("A drag of β in it", "{:.0f} fps"),
}


def new_page(browser):
    page = browser.new_page(viewport=jupyterlab.LAPTOP, reduced_motion="reduce")
    page.add_init_script(SCRIPT)
    return page


def open_lab(browser, details, folder, task):
    """A page with a new kernel, and the milliseconds from running its cell to the first picture."""
    name, page = f"{uuid4().hex}.ipynb", new_page(browser)
    cell = CELL.format(folder=str(folder), task=task)
    jupyterlab.write_notebook(Path(details["root_dir"]) / name, [cell])
    jupyterlab.open_notebook(page, details, name)
    page.wait_for_timeout(1000)
    start = page.evaluate("performance.now()")
    jupyterlab.run_all(page)
    return page, page.evaluate("opened") - start


def close(page):
    page.evaluate("jupyterapp.serviceManager.sessions.shutdownAll()")
    page.close()


def moves(page):
    """What both releases meet."""

    def move(key, stops, rest=REST_MS):
        page.wait_for_timeout(rest)
        return page.evaluate("move", [key, stops])

    jupyterlab.settled(page.locator(".rkrl-panel"))
    page.wait_for_timeout(REST_MS)  # for its still picture
    for lag, sign in ((0, 1), (LAG_MS, -1)):
        page.evaluate(f"window.lag = {lag}")
        move("beta", sign, 0)  # the panel learns the delay, as it would while it opened
        jupyterlab.settled(page.locator(".rkrl-panel"))
        yield from ((f"ahead {lag}", move(key, sign)) for key in SLIDERS)
    page.evaluate("window.lag = 0")
    for stops in (2, -2):
        yield "m", move("representatives", stops)
        yield "bandwidth", move("value_bandwidth", stops)
        for sign in (-1, 1):
            yield "cutting in", move("model_bandwidth", sign * stops, PAUSE_MS)


def drag_and_memory(page):
    panel, sizes = page.locator(".rkrl-panel"), []
    jupyterlab.settled(panel)
    for number in range(MEMORY_MOVES + 1):
        page.evaluate("move", ["value_bandwidth", (-1) ** number])
        if number in (0, MEMORY_MOVES):
            jupyterlab.settled(panel)
            sizes.append(megabytes(page))
    yield from zip(("kernel", "browser"), np.subtract(sizes[1], sizes[0]), strict=True)
    page.evaluate(f"window.lag = {LAG_MS}")
    yield "drag", page.evaluate("drag()")


def megabytes(page):
    """Of the kernel's resident memory, and of the page's heap and buffers."""
    process = re.search(r"process (\d+)", page.locator(".jp-OutputArea").inner_text())[1]
    kernel = re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{process}/status").read_text())[1]
    tools = page.context.new_cdp_session(page)
    tools.send("HeapProfiler.collectGarbage")
    heap = tools.send("Runtime.getHeapUsage")
    return int(kernel) / 1e3, (heap["usedSize"] + heap["backingStorageSize"]) / 1e6


def saved_page(browser, folder, task):
    path, lab, start = Path(folder, "lab.html"), rk.Lab(task), time.perf_counter()
    lab.save_html(path, progress=False)
    yield "saving", time.perf_counter() - start
    yield "size", path.stat().st_size / 1e6
    page = new_page(browser)
    page.goto(path.as_uri())
    yield "opening", page.evaluate("opened")
    page.wait_for_timeout(1000)
    yield "saved drag", page.evaluate("drag()")
    page.close()


def measure(browser, details, old, task):
    found = defaultdict(list)
    for folder, prefix in ((old, "old "), (ROOT, "")):
        page, first = open_lab(browser, details, folder, task)  # it may fill Numba's cache
        for name, value in [*moves(page), *([] if prefix else drag_and_memory(page))]:
            found[prefix + name].append(value)
        close(page)
        page, second = open_lab(browser, details, folder, task)
        found[f"{prefix}start"] = min(first, second)
        close(page)
    found |= dict(saved_page(browser, details["root_dir"], task))
    found["slowest"] = max(found["ahead 0"] + found[f"ahead {LAG_MS}"])
    return {name: np.median(values) for name, values in found.items()}


def run(tasks=TASKS):
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
    with (
        tempfile.TemporaryDirectory() as folder,
        released() as old,
        jupyterlab.server(folder) as details,
        jupyterlab.chromium() as browser,
    ):
        results = [measure(browser, details, old, task) for task in tasks]
    for name, what in AGAINST.items():
        pairs = [(result[name], result[f"old {name}"]) for result in results]
        show(what, "; ".join(f"{a:,.0f} ms against {b:,.0f} ms: {b / a:.1f}×" for a, b in pairs))
    for name, (what, form) in ALONE.items():
        show(what, "; ".join(form.format(result[name]) for result in results))
