"""The experiments. Each returns one tidy table."""

from dataclasses import replace

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import rkrl_lab as rk
from rkrl_lab.views.presets import NAMED_TASKS, PRESETS
from tools.study import design
from tools.study.fairness import tuned_and_tested


def _by_task(scale, experiment):
    tables = {name: experiment(name, NAMED_TASKS[name]) for name in scale.tasks}
    return pd.concat(tables, names=["task"]).reset_index(level=0)


def _sweep(scale, *arguments, **options):
    return rk.sweep(*arguments, **options, n_jobs=scale.jobs, progress=False)


def _in_parallel(scale, work, cases):
    return Parallel(scale.jobs)(delayed(work)(*case) for case in cases)


def defaults(scale):
    def experiment(name, task):
        grid, systems = {"beta": [0.0, rk.default_agent(task).beta]}, design.two_systems(name)
        return _sweep(scale, task, grid, scale.report, systems, episodes=scale.episodes)

    return _by_task(scale, experiment)


def targets(scale):
    def score(test, seed):
        task = rk.Acrobot() if test == "acrobot_v1" else rk.DoublePole()
        agent = rk.default_agent(task).fit(rk.collect(task, seed=seed))
        if test == "acrobot_v1":
            run = rk.evaluate(agent, rk.gymnasium_acrobot(), scale.episodes, seed + 1)
        else:
            tilted, still = [0, 0, np.radians(4.5), 0, 0, 0], rk.DoublePole(actuator_noise=0)
            run = rk.evaluate(agent, still, 1, max_steps=scale.long_run, start=tilted)
        return {"test": test, "seed": seed, "mean_return": run.mean}

    cases = [("long_balance", seed) for seed in scale.long_runs]
    cases += [("acrobot_v1", seed) for seed in scale.report]
    return pd.DataFrame(_in_parallel(scale, score, cases))


def presets(scale):
    def experiment(name):
        preset = PRESETS[name]
        task = NAMED_TASKS[preset.task]
        agent = rk.default_agent(task).set_params(**preset.settings)
        grid, system = {"beta": [0.0, agent.beta]}, {name: replace(task, **preset.mismatch)}
        return _sweep(scale, task, grid, scale.report, system, agent=agent, episodes=scale.episodes)

    return pd.concat(map(experiment, PRESETS))


def fair(scale):
    def experiment(name, task):
        tuned_on = design.two_systems(name)
        systems = design.changed(task, design.MISMATCH[name], scale) | tuned_on
        return tuned_and_tested(task, systems, tuned_on, scale.report, scale)

    return _by_task(scale, experiment)


def links(scale):
    """Many comparisons invite a lucky one, so each runs on two separate sets of seeds."""
    systems = design.changed(rk.Acrobot(), design.LINK_LENGTHS, scale)
    seeds = [*scale.report, *scale.confirming]
    return tuned_and_tested(rk.Acrobot(), systems, systems, seeds, scale)


def acrobot_regimes(scale):
    systems = design.two_systems("acrobot")
    return pd.concat(
        tuned_and_tested(rk.Acrobot(), systems, ["training"], scale.report, scale, **fixed)
        .drop(columns=[*fixed, "tuned_on"])
        .assign(regime=regime)
        for regime, fixed in scale.some(design.ACROBOT_REGIMES.items())
    )


def representatives(scale):
    def experiment(name, task):
        counts = scale.some([30, 100, 300, 1000, 2000])
        grid = {"representatives": counts, "beta": [0.0, rk.default_agent(task).beta]}
        return _sweep(scale, task, grid, scale.maps, episodes=scale.few_episodes)

    return _by_task(scale, experiment)


def bandwidths(scale):
    def experiment(name, task):
        betas, factors = scale.some([0.0, 0.1, 0.5]), scale.some([0.125, 0.25, 0.5, 1, 4])
        grids = [{"beta": betas, f"{k}_bandwidth_scale": factors} for k in ("value", "model")]
        return pd.concat(
            _sweep(scale, task, grid, scale.maps, episodes=scale.few_episodes)
            .rename(columns={f"{kernel}_bandwidth_scale": "bandwidth"})
            .assign(kernel=kernel)
            for kernel, grid in zip(("value", "model"), grids, strict=True)
        )

    return _by_task(scale, experiment)


def _scores(name, act, seed, scale, **labels):
    return [
        {"task": name, **labels, "seed": seed, "system": label}
        | {"mean_return": rk.evaluate(act, system, scale.episodes, seed + 1).mean}
        for label, system in design.two_systems(name).items()
    ]


def baselines(scale):
    def scores(name, policy, seed):
        data = rk.collect(NAMED_TASKS[name], seed=seed)
        act = rk.lqr_policy(data) if policy == "LQR" else rk.random_policy(data, seed)
        return _scores(name, act, seed, scale, policy=policy)

    pairs = [*((name, "random") for name in NAMED_TASKS), ("double_pole", "LQR")]
    cases = [(*pair, seed) for pair in pairs for seed in scale.report]
    return pd.DataFrame([row for rows in _in_parallel(scale, scores, cases) for row in rows])


def _tree_scores(scale, name, seed, leaf_size, in_metric):
    task = NAMED_TASKS[name]
    data = rk.collect(task, seed=seed)
    matrix = rk.default_agent(task).fit(data).metric_.matrix if in_metric else None
    act = rk.fitted_q_iteration(data, 0.99, scale.forest_iterations, 20, leaf_size, matrix, seed)
    return _scores(name, act, seed, scale, leaf_size=leaf_size, in_metric=in_metric)


def trees(scale):
    cases = []
    for name in scale.tasks:
        # The trees get a choice of leaf size, and of the agent's metric where that turns the axes.
        turned = [False, True] if name in ("acrobot", "double_pole") else [False]
        choices = scale.some((leaf, in_metric) for in_metric in turned for leaf in (3, 15))
        tries = [(scale, name, scale.tuning[0], *choice) for choice in choices]
        returns = [rows[0]["mean_return"] for rows in _in_parallel(scale, _tree_scores, tries)]
        cases += [(scale, name, seed, *choices[np.argmax(returns)]) for seed in scale.forests]
    return pd.DataFrame([row for rows in _in_parallel(scale, _tree_scores, cases) for row in rows])


ALL = (
    presets,
    links,
    defaults,
    fair,
    acrobot_regimes,
    representatives,
    bandwidths,
    targets,
    baselines,
    trees,
)
