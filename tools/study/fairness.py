"""The fair comparison: tune β = 0 and β > 0 alike on some seeds, and test them on others."""

import pandas as pd
from joblib import Parallel, delayed

import rkrl_lab as rk
from tools.study import design


def tuned_and_tested(task, systems, tuned_on, seeds, scale, **fixed):
    """Each side is tuned under each of `tuned_on`. What is tuned in training meets all systems."""
    cases = []
    for robust in (False, True):
        tuning = rk.sweep(
            task,
            design.candidates(robust, scale, fixed),
            scale.tuning,
            {label: systems[label] for label in tuned_on},
            episodes=scale.few_episodes,
            n_jobs=scale.jobs,
            progress=False,
        )
        for label in tuned_on:
            best = {name: one for name, (one,) in rk.tune(tuning[tuning.system == label]).items()}
            tests = systems if label == "training" else [label]
            cases += [(label, best, test) for test in tests]
    jobs = (delayed(_test)(task, systems, cases, seed, scale.episodes) for seed in seeds)
    return pd.DataFrame([row for rows in Parallel(scale.jobs)(jobs) for row in rows])


def _test(task, systems, cases, seed, episodes):
    """As `rk.sweep` would score them, but each setting meets only its own systems."""
    agent, returns, rows = None, {}, []
    for tuned_on, setting, system in cases:
        parameters, case = dict(setting), (*setting.values(), system)
        n_samples = parameters.pop("n_samples", None)
        if agent is None:
            data = rk.collect(task, n_samples, seed=seed)
            agent = rk.default_agent(task).set_params(**parameters).fit(data)
        agent = agent.refit(**parameters)
        if case not in returns:
            returns[case] = rk.evaluate(agent, systems[system], episodes, seed + 1).mean
        where = {"tuned_on": tuned_on, "seed": seed, "system": system}
        rows.append(setting | where | {"mean_return": returns[case]})
    return rows
