"""The methods that the agent is compared with: a random policy, LQR and fitted Q-iteration."""

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import rkrl_lab as rk
from rkrl_lab.views.presets import NAMED_TASKS
from tools.study import design

LEAF_SIZES = [3, 15]
# On these tasks the agent's metric rotates the axes, which changes the splits that trees can make.
TASKS_WITH_ROTATED_METRIC = ["acrobot", "double_pole"]
# A full run of the trees takes too long for a test to repeat. So the study also saves a run of
# this many iterations, with which a test can tell whether the saved rows are out of date.
SHORT_RUN_ITERATIONS = 3


def baselines(scale):
    """Score a random policy on every task, and LQR on the upright poles."""
    cases = [(task_name, "random") for task_name in NAMED_TASKS]
    cases.append(("double_pole", "LQR"))
    jobs = []
    for task_name, policy_name in cases:
        for seed in scale.report_seeds:
            jobs.append(delayed(baseline_rows)(task_name, policy_name, seed, scale))
    return pd.concat(Parallel(scale.n_jobs)(jobs))


def baseline_rows(task_name, policy_name, seed, scale):
    data = rk.collect(NAMED_TASKS[task_name], seed=seed)
    policy = rk.lqr_policy(data) if policy_name == "LQR" else rk.random_policy(data, seed)
    return _score(policy, task_name, seed, scale, labels={"policy": policy_name})


def trees(scale):
    """Tune fitted Q-iteration with extra trees on one seed, and score it on others."""
    jobs = []
    for task_name in scale.tasks:
        best = _tune_trees(task_name, scale)
        for seed in scale.tree_seeds:
            jobs.append(delayed(tree_rows)(task_name, seed, scale, scale.tree_iterations, **best))
    jobs.append(delayed(short_tree_rows)(scale))
    return pd.concat(Parallel(scale.n_jobs)(jobs))


def _tune_trees(task_name, scale):
    """Choose the leaf size, and whether to split in the agent's metric, by the training return."""
    metric_choices = [False, True] if task_name in TASKS_WITH_ROTATED_METRIC else [False]
    settings = scale.limit(
        {"leaf_size": leaf_size, "in_metric": in_metric}
        for in_metric in metric_choices
        for leaf_size in LEAF_SIZES
    )
    seed = scale.tuning_seeds[0]
    tables = Parallel(scale.n_jobs)(
        delayed(tree_rows)(task_name, seed, scale, scale.tree_iterations, **setting)
        for setting in settings
    )
    returns = [table.mean_return[table.system == "training"].item() for table in tables]
    return settings[np.argmax(returns)]


def tree_rows(task_name, seed, scale, iterations, leaf_size, in_metric):
    task = NAMED_TASKS[task_name]
    data = rk.collect(task, seed=seed)
    transform = rk.default_agent(task).fit(data).metric_.matrix if in_metric else None
    policy = rk.fitted_q_iteration(
        data, iterations=iterations, trees=20, leaf_size=leaf_size, transform=transform, seed=seed
    )
    labels = {"iterations": iterations, "leaf_size": leaf_size, "in_metric": in_metric}
    return _score(policy, task_name, seed, scale, labels)


def short_tree_rows(scale):
    return tree_rows("double_pole", 0, scale, SHORT_RUN_ITERATIONS, leaf_size=15, in_metric=False)


def _score(policy, task_name, seed, scale, labels):
    """Test a policy on the task as trained and under the paper's mismatch, as a sweep would."""
    rows = []
    for name, system in design.paper_systems(task_name).items():
        result = rk.evaluate(policy, system, scale.episodes, seed + 1)
        rows.append(
            {"task": task_name, **labels, "seed": seed, "system": name, "mean_return": result.mean}
        )
    return pd.DataFrame(rows)
