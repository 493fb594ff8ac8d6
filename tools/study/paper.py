"""The authors' experiments, on the part of their grid where some policy works."""

import numpy as np
import pandas as pd

import rkrl_lab as rk
from rkrl_lab.studies.paper import PROTOCOLS
from tools.study.tables import versus

COUNTS = {"acrobot": [1500, 600, 3000], "hanging_double_pole": [50, 25, 150]}
BETAS = [0.02, 0.05, 0.15]
KERNELS = {
    "acrobot": [
        {"value_neighbors": [k], "value_bandwidth": sigmas, "model_bandwidth": np.exp([-3, -4, -2])}
        for k, sigmas in [(1, [1.0]), (20, np.exp([-5, -4]))]  # one neighbour ignores its σ
    ],
    "hanging_double_pole": [
        {
            "value_neighbors": [20],
            "value_bandwidth": np.exp([0, -1, -2, -3]),
            "model_bandwidth": np.exp([-2, -3, -1]),
        }
    ],
}


def chosen_and_tested(scale, task, m, stop_early):
    """Each side's whole grid at the lowest and highest noise, and then its best on other seeds."""
    three = PROTOCOLS[task].noises[::2]

    def run(stage, grid, seeds, noises, episodes):
        options = {"stop_early": stop_early, "episodes": episodes, "n_jobs": scale.jobs}
        table = rk.paper_sweep(task, grid, seeds, noises, **options)
        return table.assign(stage=stage, task=task, stop_early=stop_early)

    grid = [
        {name: scale.some(values) for name, values in kernels.items()}
        | {"representatives": [m], "beta": [0.0, *scale.some(BETAS)]}
        for kernels in scale.some(KERNELS[task])
    ]
    tries = run("grid", grid, scale.paper_tuning, three[::2], scale.few_episodes)
    best = [rk.tune(tries[tries.beta == 0]), rk.tune(tries[tries.beta > 0])]
    same = run("same seeds", best, scale.paper_tuning, three, scale.few_episodes)
    fresh = run("fresh seeds", best, scale.report, three, scale.paper_episodes)
    if "better" not in set(versus(fresh).verdict):
        return pd.concat([tries, same, fresh])
    # A gain must repeat, and the winner's twin at β = 0 shows whether it is due to β at all.
    again = scale.confirming, three, scale.paper_episodes
    twin = best[1] | {"beta": [0.0]}
    return pd.concat([tries, same, fresh, run("again", best, *again), run("twin", twin, *again)])


def cases(scale):
    exact = [(task, m, False) for task in COUNTS for m in scale.some(COUNTS[task])]
    return exact + [(task, COUNTS[task][0], True) for task in COUNTS]


def paper(scale):
    return pd.concat(chosen_and_tested(scale, *case) for case in cases(scale))
