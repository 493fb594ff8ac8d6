import time

import numpy as np


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def medians(*works, repeats):
    """The median seconds of each work, after one warm-up, taking turns."""
    times = [[seconds(work) for work in works] for _ in range(repeats + 1)]
    return np.median(times[1:], axis=0)


def show(what, result):
    print(f"| {what} | {result} |", flush=True)


def show_ratio(what, ours, theirs):
    show(what, f"{ours * 1e3:,.1f} ms against {theirs * 1e3:,.1f} ms: {theirs / ours:.2f}×")
