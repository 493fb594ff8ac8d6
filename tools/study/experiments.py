"""The experiments. Each returns one tidy table."""

from dataclasses import replace

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import rkrl_lab as rk
from rkrl_lab.experiments.presets import NAMED_TASKS, PRESETS
from tools.study import design


def _by_task(experiment, names=NAMED_TASKS):
    tables = {name: experiment(name) for name in names}
    return pd.concat(tables, names=["task"]).reset_index(level=0)


def _with_twin(task):
    return [0.0, rk.default_agent(task).beta]


def _in_parallel(work, cases):
    return Parallel(-1)(delayed(work)(*case) for case in cases)


def _tuned(task, systems, tuned_on, seeds, scale, fixed):
    """Tune each side on the tuning seeds, under each of `tuned_on`, and test it on `seeds`."""
    tables = []
    for robust in (False, True):
        grid, tests = design.candidates(robust, scale, fixed), {s: systems[s] for s in tuned_on}
        tuning = rk.sweep(task, grid, scale.tuning, tests, episodes=scale.tuning_episodes)
        for system in tuned_on:
            best = rk.tune(tuning[tuning.system == system])
            tests = systems if system == "training" else {system: systems[system]}
            table = rk.sweep(task, best, seeds, tests, episodes=scale.episodes)
            tables.append(table.assign(tuned_on=system))
    return pd.concat(tables)


def defaults(scale):
    def experiment(name):
        task = NAMED_TASKS[name]
        return rk.sweep(task, {"beta": _with_twin(task)}, scale.report)

    return _by_task(experiment)


def targets(scale):
    def scores(seed):
        swinger, balancer = (
            rk.default_agent(task).fit(rk.collect(task, seed=seed))
            for task in (rk.Acrobot(), rk.DoublePole())
        )
        tilted, still = [0, 0, np.radians(4.5), 0, 0, 0], rk.DoublePole(actuator_noise=0)
        long_run = rk.evaluate(balancer, still, 1, max_steps=scale.long_run, start=tilted)
        on_gymnasium = rk.evaluate(swinger, rk.gymnasium_acrobot(), seed=seed + 1)
        return {"seed": seed, "acrobot_v1": on_gymnasium.mean, "steps_balanced": long_run.mean}

    return pd.DataFrame(_in_parallel(scores, zip(scale.report)))


def presets(scale):
    def experiment(name):
        preset = PRESETS[name]
        task = NAMED_TASKS[preset.task]
        agent = rk.default_agent(task).set_params(**preset.settings)
        system = {name: replace(task, **preset.mismatch)}
        grid = {"beta": [0.0, agent.beta]}
        return rk.sweep(task, grid, scale.report, system, agent=agent, episodes=scale.episodes)

    return pd.concat(map(experiment, PRESETS))


def fair(scale):
    def experiment(name):
        tuned_on = ["training", design.PAPER_MISMATCH[name]]
        systems = design.systems(name, scale)
        return _tuned(NAMED_TASKS[name], systems, tuned_on, scale.report, scale, {})

    return _by_task(experiment)


def acrobot_regimes(scale):
    """Many comparisons invite a lucky one, so each runs on two separate sets of seeds."""
    seeds, systems = [*scale.report, *scale.confirming], design.HEAVY_LINKS
    tables = [
        _tuned(rk.Acrobot(), systems, ["training"], seeds, scale, design.ACROBOT_REGIMES[regime])
        .drop(columns=[*design.ACROBOT_REGIMES[regime], "tuned_on"])
        .assign(regime=regime)
        for regime in scale.some(design.ACROBOT_REGIMES)
    ]
    table = pd.concat(tables)
    return table.assign(confirming=table.seed.isin(scale.confirming))


def representatives(scale):
    def experiment(name):
        task, counts = NAMED_TASKS[name], scale.some([30, 100, 300, 1000, 2000])
        grid = {"representatives": counts, "beta": _with_twin(task)}
        return rk.sweep(task, grid, scale.report, episodes=scale.tuning_episodes)

    return _by_task(experiment)


def bandwidths(scale):
    def experiment(name):
        betas, factors = scale.some([0.0, 0.1, 0.5, 1.0]), scale.some([0.125, 0.25, 0.5, 1, 2, 4])
        tables = [
            rk.sweep(
                NAMED_TASKS[name],
                {"beta": betas, f"{kernel}_bandwidth_scale": factors},
                scale.report[:10],
                episodes=scale.tuning_episodes,
            )
            .rename(columns={f"{kernel}_bandwidth_scale": "bandwidth"})
            .assign(kernel=kernel)
            for kernel in ("value", "model")
        ]
        return pd.concat(tables)

    return _by_task(experiment)


def baselines(scale):
    def scores(name, policy, seed, leaf_size=None, in_metric=False):
        task = NAMED_TASKS[name]
        data, agent = rk.collect(task, seed=seed), rk.default_agent(task)
        if policy == "extra trees":
            matrix = agent.fit(data).metric_.matrix if in_metric else None
            iterations = scale.forest_iterations
            act = rk.fitted_q_iteration(data, 0.99, iterations, 20, leaf_size, matrix, seed)
        elif policy in ("random", "LQR"):
            act = rk.lqr_policy(data) if policy == "LQR" else rk.random_policy(data, seed)
        else:
            act = agent.set_params(beta=0 if policy == "β = 0" else agent.beta).fit(data)
        systems = design.systems(name, scale)
        return [
            {"task": name, "policy": policy, "leaf_size": leaf_size, "in_metric": in_metric}
            | {"seed": seed, "system": label}
            | {"mean_return": rk.evaluate(act, systems[label], scale.episodes, seed + 1).mean}
            for label in ("training", design.PAPER_MISMATCH[name])
        ]

    cases = []
    for name in NAMED_TASKS:
        # The trees get a choice of leaf size, and of the agent's metric where that turns the axes.
        turned = [False, True] if name in ("acrobot", "double_pole") else [False]
        choices = scale.some((leaf, in_metric) for in_metric in turned for leaf in (3, 15))
        trials = _in_parallel(scores, [(name, "extra trees", scale.tuning[0], *c) for c in choices])
        best = choices[np.argmax([rows[0]["mean_return"] for rows in trials])]
        cases += [(name, "extra trees", seed, *best) for seed in scale.forests]
        others = ["random", "β = 0", "default β", *["LQR"] * (name == "double_pole")]
        cases += [(name, policy, seed) for policy in others for seed in scale.report]
    return pd.DataFrame([row for rows in _in_parallel(scores, cases) for row in rows])


ALL = (defaults, targets, presets, fair, acrobot_regimes, representatives, bandwidths, baselines)
