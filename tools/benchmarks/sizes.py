"""Time and memory: many slider moves and the notebooks, each in a new process."""

import gc
import multiprocessing
import resource
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import nbformat
import numpy as np
from nbclient import NotebookClient

import rkrl_lab as rk
from tools.benchmarks.timing import seconds, show
from tools.refresh_notebooks import FOLDER


def apart(work, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def megabytes(field):
    return int(Path("/proc/self/status").read_text().split(f"{field}:")[1].split()[0]) / 1000


def slider_moves(task):
    lab, rng, sizes = rk.Lab(task), np.random.default_rng(0), []
    ranges = {"beta": (0, 1), "value_bandwidth": (1, 4), "model_bandwidth": (0.5, 2)}
    for move in range(600):
        name = list(ranges)[move % 3] if move % 10 else "representatives"
        value = rng.uniform(*ranges[name]) if name in ranges else rng.integers(200, 600)
        lab.controls[name].value = value
        assert lab.error is None
        if move in (99, 599):
            gc.collect()
            sizes.append(megabytes("VmRSS"))
    return sizes


def notebook(path):
    client = NotebookClient(nbformat.read(path, 4), resources={"metadata": {"path": str(FOLDER)}})
    time = seconds(client.execute)
    return time, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1000


def run():
    sizes = (apart(slider_moves, task) for task in ("puddle_world", "acrobot", "double_pole"))
    show(
        "Memory before and after 500 moves",
        ", ".join("{:.0f} → {:.0f} MB".format(*s) for s in sizes),
    )
    time, memory = np.max([apart(notebook, path) for path in FOLDER.glob("*.ipynb")], axis=0)
    show("The slowest and the largest notebook", f"{time:.0f} s, {memory:.0f} MB")
