"""The fair comparison: tune β = 0 and β > 0 equally hard, and then test both on other seeds."""

from typing import NamedTuple

import pandas as pd
from joblib import Parallel, delayed

import rkrl_lab as rk

# The bandwidths are multiples of the automatic ones. When settings tie, tuning keeps the first,
# so each list starts with the automatic bandwidth.
VALUE_BANDWIDTHS = [1, 2, 4, 0.5]
MODEL_BANDWIDTHS = [1, 2, 0.5, 0.25]
BETAS = [0.2, 0.05, 0.5, 1.0]


class Trial(NamedTuple):
    """A setting that tuning chose, and one system to test it on."""

    setting: dict
    tuned_on: str
    system: str


def tune_and_score(task, systems, tuned_on, seeds, scale, **fixed):
    """Tune both sides on each of the systems named in `tuned_on`, and score them on `seeds`.

    A setting that was tuned in training is tested on all the systems. A setting that was tuned on
    a mismatched system is tested only on that one. `fixed` holds settings that both sides share.
    """
    trials = []
    for robust in (False, True):
        tuning = rk.sweep(
            task,
            scale.limit(settings_to_try(robust, fixed)),
            scale.tuning_seeds,
            {name: systems[name] for name in tuned_on},
            episodes=scale.few_episodes,
            n_jobs=scale.n_jobs,
            progress=False,
        )
        for name in tuned_on:
            best_grid = rk.tune(tuning[tuning.system == name])
            best = {parameter: values[0] for parameter, values in best_grid.items()}
            tested_on = systems if name == "training" else [name]
            trials += [Trial(best, name, system) for system in tested_on]

    jobs = (delayed(score_trials)(task, systems, trials, seed, scale) for seed in seeds)
    return pd.concat(Parallel(scale.n_jobs)(jobs), ignore_index=True)


def settings_to_try(robust, fixed):
    """List one side's 16 settings, each as a grid with a single value for every name.

    Both sides try the same 4 × 4 pairs of bandwidths. The robust side gives each pair one β, in a
    Latin square: every β appears once with each bandwidth of either kernel.
    """
    grids = []
    for i, value_bandwidth in enumerate(VALUE_BANDWIDTHS):
        for j, model_bandwidth in enumerate(MODEL_BANDWIDTHS):
            setting = {
                **fixed,
                "value_bandwidth_scale": value_bandwidth,
                "model_bandwidth_scale": model_bandwidth,
                "beta": BETAS[(i + j) % len(BETAS)] if robust else 0.0,
            }
            grids.append({name: [value] for name, value in setting.items()})
    return grids


def score_trials(task, systems, trials, seed, scale):
    """Return a row for each trial, on one data seed.

    The returns are those that `rk.sweep` would give. But a sweep would test every setting on every
    system, which is far more work than the trials need.
    """
    n_samples = trials[0].setting.get("n_samples")  # it is the same in all of them
    data = rk.collect(task, n_samples, seed=seed)

    agent = None
    known_returns = {}  # two tunings often choose the same setting, and need only one test
    rows = []
    for setting, tuned_on, system in trials:
        key = (*setting.values(), system)
        if key not in known_returns:
            parameters = {name: value for name, value in setting.items() if name != "n_samples"}
            if agent is None:
                agent = rk.default_agent(task).set_params(**parameters).fit(data)
            else:
                agent = agent.refit(**parameters)
            known_returns[key] = rk.evaluate(agent, systems[system], scale.episodes, seed + 1).mean
        labels = {"tuned_on": tuned_on, "seed": seed, "system": system}
        rows.append({**setting, **labels, "mean_return": known_returns[key]})
    return pd.DataFrame(rows)
