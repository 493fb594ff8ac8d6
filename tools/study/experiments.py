"""The experiments on our own tasks and agents.

A function such as `presets(scale)` returns all the rows of the CSV file of the same name. It is
built from a smaller function, such as `story_rows`, with which the tests recompute a few of them.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import rkrl_lab as rk
from rkrl_lab.views.presets import NAMED_TASKS, PRESETS
from tools.study import design
from tools.study.fairness import tune_and_score

REPRESENTATIVE_COUNTS = [30, 100, 300, 1000, 2000]
MAP_BETAS = [0.0, 0.1, 0.5]
MAP_BANDWIDTHS = [0.125, 0.25, 0.5, 1, 4]  # multiples of the automatic bandwidth


def presets(scale):
    """Compare the agent of each of the lab's stories with the same agent at β = 0."""
    return pd.concat(story_rows(name, scale.report_seeds, scale) for name in PRESETS)


def story_rows(story_name, seeds, scale):
    story = PRESETS[story_name]
    task = NAMED_TASKS[story.task]
    agent = rk.default_agent(task).set_params(**story.settings)
    grid = {"beta": [0.0, agent.beta]}
    systems = {story_name: replace(task, **story.mismatch)}
    return _sweep(scale, task, grid, seeds, systems, agent=agent, episodes=scale.episodes)


def defaults(scale):
    """Compare each task's default agent with the same agent at β = 0."""
    return _by_task({name: default_rows(name, scale.report_seeds, scale) for name in scale.tasks})


def default_rows(task_name, seeds, scale):
    task = NAMED_TASKS[task_name]
    grid = {"beta": [0.0, rk.default_agent(task).beta]}
    systems = design.paper_systems(task_name)
    return _sweep(scale, task, grid, seeds, systems, episodes=scale.episodes)


def targets(scale):
    """Run the default agents on two standard tests."""
    jobs = [delayed(long_balance_row)(seed, scale) for seed in scale.long_run_seeds]
    jobs += [delayed(gymnasium_acrobot_row)(seed, scale) for seed in scale.report_seeds]
    return pd.DataFrame(Parallel(scale.n_jobs)(jobs))


def long_balance_row(seed, scale):
    """Count the steps for which the poles stay up without noise, from a tilt of 4.5°."""
    agent = fit_default_agent(rk.DoublePole(), seed)
    tilted = [0, 0, np.radians(4.5), 0, 0, 0]
    noiseless = rk.DoublePole(actuator_noise=0)
    result = rk.evaluate(agent, noiseless, episodes=1, max_steps=scale.long_run_steps, start=tilted)
    return {"test": "long_balance", "seed": seed, "mean_return": result.mean}


def gymnasium_acrobot_row(seed, scale):
    """Train on our Acrobot, and test on Gymnasium's."""
    agent = fit_default_agent(rk.Acrobot(), seed)
    result = rk.evaluate(agent, rk.gymnasium_acrobot(), scale.episodes, seed + 1)
    return {"test": "acrobot_v1", "seed": seed, "mean_return": result.mean}


def fit_default_agent(task, seed):
    return rk.default_agent(task).fit(rk.collect(task, seed=seed))


def fair(scale):
    """Run the fair comparison on each task, tuned in training and under the paper's mismatch."""
    tables = {}
    for name in scale.tasks:
        task = NAMED_TASKS[name]
        tuned_on = design.paper_systems(name)
        systems = design.mismatched_systems(task, design.MISMATCHES[name], scale) | tuned_on
        tables[name] = tune_and_score(task, systems, tuned_on, scale.report_seeds, scale)
    return _by_task(tables)


def links(scale):
    """Run the fair comparison on Acrobots whose links have other lengths.

    Among so many comparisons, one could win by chance. So each also runs on the confirming seeds.
    """
    task = rk.Acrobot()
    systems = design.mismatched_systems(task, design.LINK_LENGTHS, scale)
    seeds = [*scale.report_seeds, *scale.confirming_seeds]
    return tune_and_score(task, systems, list(systems), seeds, scale)


def acrobot_regimes(scale):
    """Run the fair comparison on Acrobot with less data, or with a cruder agent."""
    task = rk.Acrobot()
    systems = design.paper_systems("acrobot")
    tables = []
    for regime, fixed in scale.limit(design.ACROBOT_REGIMES.items()):
        table = tune_and_score(task, systems, ["training"], scale.report_seeds, scale, **fixed)
        tables.append(table.drop(columns=[*fixed, "tuned_on"]).assign(regime=regime))
    return pd.concat(tables)


def representatives(scale):
    """Vary the number of representatives of each default agent, with and without β."""
    counts = scale.limit(REPRESENTATIVE_COUNTS)
    seeds = scale.figure_seeds
    return _by_task({name: representative_rows(name, counts, seeds, scale) for name in scale.tasks})


def representative_rows(task_name, counts, seeds, scale):
    task = NAMED_TASKS[task_name]
    grid = {"representatives": counts, "beta": [0.0, rk.default_agent(task).beta]}
    return _sweep(scale, task, grid, seeds, episodes=scale.few_episodes)


def bandwidths(scale):
    """Vary β together with the bandwidth of one kernel of each default agent."""
    factors = scale.limit(MAP_BANDWIDTHS)
    tables = {}
    for name in scale.tasks:
        tables[name] = pd.concat(
            bandwidth_rows(name, kernel, factors, scale.figure_seeds, scale)
            for kernel in ("value", "model")
        )
    return _by_task(tables)


def bandwidth_rows(task_name, kernel, factors, seeds, scale):
    parameter = f"{kernel}_bandwidth_scale"
    grid = {"beta": scale.limit(MAP_BETAS), parameter: factors}
    table = _sweep(scale, NAMED_TASKS[task_name], grid, seeds, episodes=scale.few_episodes)
    return table.rename(columns={parameter: "bandwidth"}).assign(kernel=kernel)


def _sweep(scale, *arguments, **options):
    return rk.sweep(*arguments, **options, n_jobs=scale.n_jobs, progress=False)


def _by_task(tables):
    """Join a table for each task into one table, whose first column names the task."""
    return pd.concat(tables, names=["task"]).reset_index(level="task")
