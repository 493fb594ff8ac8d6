"""A sweep on two workers and on one."""

from functools import partial

from joblib import cpu_count

import rkrl_lab as rk
from tools.benchmarks.timing import medians, show_ratio


def run():
    if cpu_count() >= 2:
        grid = {"beta": [0, 0.05, 0.2], "model_bandwidth_scale": [0.5, 1]}
        sweep = partial(rk.sweep, rk.Acrobot(), grid, range(12), progress=False)
        times = medians(partial(sweep, n_jobs=2), partial(sweep, n_jobs=1), repeats=3)
        show_ratio("A sweep of 72 Acrobot fits, two workers against one", *times)
