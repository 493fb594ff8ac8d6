"""A real JupyterLab, started by `rkrl-lab`, in a real Chromium. For tests and benchmarks."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import nbformat
from playwright.sync_api import sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
LAPTOP = {"width": 1366, "height": 768}
SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "notebook-extension/tracker": {"windowingMode": "none"},
}


@contextmanager
def server(folder, theme="JupyterLab Light"):
    """Serve `folder`, away from the user's own settings, and give the server's details."""
    home = Path(folder) / ".jupyter"
    for name, values in (SETTINGS | {"apputils-extension/themes": {"theme": theme}}).items():
        path = home / "lab/user-settings/@jupyterlab" / f"{name}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(values))
    screens = "DISPLAY", "WAYLAND_DISPLAY", "XDG_RUNTIME_DIR", "SDL_"  # a remote server has none
    env = {name: value for name, value in os.environ.items() if not name.startswith(screens)}
    env |= {"JUPYTER_CONFIG_DIR": str(home), "JUPYTER_RUNTIME_DIR": str(home / "run")}
    arguments = [
        Path(sys.executable).with_name("rkrl-lab"),
        "--no-browser",
        "--expose-app-in-browser",
    ]
    with (home / "log").open("w") as log:
        process = subprocess.Popen(
            [*arguments, f"--ServerApp.root_dir={folder}"], env=env, stdout=log, stderr=log
        )
    try:
        deadline = time.monotonic() + 90
        while "Control-C" not in (home / "log").read_text():
            assert process.poll() is None, (home / "log").read_text()
            assert time.monotonic() < deadline, "JupyterLab did not start"
            time.sleep(0.2)
        details = json.loads((home / "run" / f"jpserver-{process.pid}.json").read_text())
        while True:  # it speaks before it listens
            with suppress(ConnectionRefusedError):
                socket.create_connection((details["hostname"], details["port"])).close()
                break
            assert time.monotonic() < deadline, "JupyterLab does not listen"
            time.sleep(0.1)
        yield details
    finally:
        process.terminate()
        process.wait(60)


@contextmanager
def chromium(display=None):
    """Headless, or else with windows on that X display."""
    env = os.environ | ({"DISPLAY": display} if display else {})
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, headless=not display, env=env)


@contextmanager
def virtual_display():
    """The name of an X display that nobody sees."""
    arguments = ["Xvfb", "-displayfd", "1", "-screen", "0", "1920x1080x24", "-nolisten", "tcp"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield f":{process.stdout.readline().strip()}"
        finally:
            process.terminate()


def write_notebook(path, cells):
    written = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    written.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(written, path)


def open_notebook(page, details, name):
    """Load a notebook alone in JupyterLab, and wait until its kernel is ready."""
    page.set_default_timeout(90_000)
    page.goto(f"{details['url']}lab/tree/{name}?reset&token={details['token']}")
    kernel_is_idle(page)


def kernel_is_idle(page):
    page.wait_for_function(
        "window.jupyterapp?.shell.currentWidget?.sessionContext?.kernelDisplayStatus == 'idle'"
    )


def command(page, name, **arguments):
    """Start one of JupyterLab's commands."""
    page.evaluate("([name, a]) => void jupyterapp.commands.execute(name, a)", [name, arguments])


def run_all(page):
    command(page, "notebook:run-all-cells")


def control(panel, key):
    return panel.locator(f"[data-control='{key}']")


def chart(panel, name):
    return panel.locator(f"[data-chart='{name}']")


def answered(panel):
    """Wait until the kernel has answered every move."""
    panel.and_(panel.page.locator(":not([data-state='waiting'])")).wait_for()


def settled(panel):
    """Wait until the panel has no work left."""
    panel.and_(panel.page.locator("[data-state='ready']")).wait_for()
