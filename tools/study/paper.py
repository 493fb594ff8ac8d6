"""The experiments of the paper's authors, on the part of their grid where some policy works.

Each experiment goes through these stages, which the column "stage" of the rows names:

grid         Try every setting on the tuning seeds, at the lowest and the highest noise.
same seeds   Test the best setting with β = 0 and the best with β > 0, on those same seeds.
fresh seeds  Test those two settings on new seeds.
again        If β > 0 won there, test both on still more seeds, to see whether the win repeats.
twin         Also test the winner with its β set to 0, to see whether the win is due to β at all.
"""

import numpy as np
import pandas as pd

import rkrl_lab as rk
from rkrl_lab.studies.paper import PROTOCOLS
from tools.study.verdicts import robust_against_plain

# Only the first count of each task is also run with the authors' early stop.
REPRESENTATIVE_COUNTS = {"acrobot": [1500, 600, 3000], "hanging_double_pole": [50, 25, 150]}
BETAS = [0.02, 0.05, 0.15]
KERNEL_GRIDS = {
    "acrobot": [
        {
            "value_neighbors": [1],
            "value_bandwidth": [1.0],  # with one neighbour, the bandwidth has no effect
            "model_bandwidth": np.exp([-3, -4, -2]),
        },
        {
            "value_neighbors": [20],
            "value_bandwidth": np.exp([-5, -4]),
            "model_bandwidth": np.exp([-3, -4, -2]),
        },
    ],
    "hanging_double_pole": [
        {
            "value_neighbors": [20],
            "value_bandwidth": np.exp([0, -1, -2, -3]),
            "model_bandwidth": np.exp([-2, -3, -1]),
        }
    ],
}


def paper(scale):
    """Return the rows of all the experiments."""
    tables = []
    for task, counts in REPRESENTATIVE_COUNTS.items():
        for m in scale.limit(counts):
            tables.append(run_experiment(task, m, stop_early=False, scale=scale))
    for task, counts in REPRESENTATIVE_COUNTS.items():
        tables.append(run_experiment(task, counts[0], stop_early=True, scale=scale))
    return pd.concat(tables)


def run_experiment(task, m, stop_early, scale):
    """Take one task with m representatives through the stages."""

    def run(stage, grid, seeds):
        return stage_rows(stage, task, stop_early, grid, seeds, scale)

    tuning = run("grid", _whole_grid(task, m, scale), scale.paper_tuning_seeds)
    best_plain = rk.tune(tuning[tuning.beta == 0])
    best_robust = rk.tune(tuning[tuning.beta > 0])
    both = [best_plain, best_robust]

    same = run("same seeds", both, scale.paper_tuning_seeds)
    fresh = run("fresh seeds", both, scale.report_seeds)
    tables = [tuning, same, fresh]
    if "better" in set(robust_against_plain(fresh).verdict):
        tables.append(run("again", both, scale.confirming_seeds))
        tables.append(run("twin", best_robust | {"beta": [0.0]}, scale.confirming_seeds))
    return pd.concat(tables)


def _whole_grid(task, m, scale):
    grids = []
    for kernel_grid in scale.limit(KERNEL_GRIDS[task]):
        grid = {name: scale.limit(values) for name, values in kernel_grid.items()}
        grid["representatives"] = [m]
        grid["beta"] = [0.0, *scale.limit(BETAS)]
        grids.append(grid)
    return grids


def stage_rows(stage, task, stop_early, grid, seeds, scale):
    """Run a grid with the test noises and the number of episodes that belong to this stage."""
    lowest, _, middle, _, highest = PROTOCOLS[task].noises
    noises = [lowest, highest] if stage == "grid" else [lowest, middle, highest]
    episodes = scale.few_episodes if stage in ("grid", "same seeds") else scale.paper_episodes
    table = rk.paper_sweep(
        task, grid, seeds, noises, stop_early=stop_early, episodes=episodes, n_jobs=scale.n_jobs
    )
    return table.assign(stage=stage, task=task, stop_early=stop_early)
