"""Agent settings × data seeds × test systems, as one table."""

import itertools
import warnings
from collections.abc import Iterable, Mapping
from typing import Any

import gymnasium
import numpy as np
import pandas as pd
from joblib import Parallel, delayed, effective_n_jobs
from tqdm.auto import tqdm

from rkrl_lab import _checks
from rkrl_lab.agent.estimator import RobustKBRL
from rkrl_lab.agent.settings import SETTINGS, check_parameters
from rkrl_lab.experiments.collection import collect
from rkrl_lab.experiments.defaults import default_agent
from rkrl_lab.experiments.evaluation import evaluate
from rkrl_lab.tasks import Task

Grid = Mapping[str, Iterable[Any]]
Setting = dict[str, Any]
STAGE_ORDER = ("n_samples", *SETTINGS)
SCORES = ("mean_return", "margin")
ROWS_PER_JOB = 24  # more share more work; fewer lose less to an interrupt


def sweep(
    task: Task | gymnasium.Env,
    grid: Grid | Iterable[Grid],
    seeds: Iterable[int] = range(10),
    systems: Mapping[Any, Task | gymnasium.Env] | None = None,
    *,
    agent: RobustKBRL | None = None,
    episodes: int = 50,
    n_jobs: int = -1,
    progress: bool = True,
) -> pd.DataFrame:
    """Train on `task` and test on `systems`: one row a setting, data seed and system.

    `grid` maps the agent's parameters, and "n_samples", to the values to try; a list of such
    grids is their union. Other parameters come from `agent`, or else from the default one.
    Without `systems`, the test is the task itself, named "training". On data seed s, every
    policy is scored by `evaluate(..., seed=s + 1)`, and so meets the same starts and noise.
    After an interrupt the finished rows are returned, with a warning. After an error they
    are in its `rows`.
    """
    if agent is None:
        agent = default_agent(task) if isinstance(task, Task) else RobustKBRL()
    if not (isinstance(seeds, Iterable) and isinstance(systems, Mapping | None)):
        raise TypeError("seeds must be a list or a range, and systems a dictionary of named ones.")
    settings, seeds = expand(grid), list(dict.fromkeys(seeds))
    systems = {"training": task} if systems is None else dict(systems)
    if not (settings and seeds and systems):
        raise ValueError("grid, seeds and systems must each offer at least one value.")
    for seed in seeds:
        _checks.check_count("Each of seeds", seed, least=0)

    names = [name for name in STAGE_ORDER if any(name in setting for setting in settings)]
    base = agent.get_params() | {"n_samples": None}
    settings = [{name: setting.get(name, base[name]) for name in names} for setting in settings]
    settings = list({tuple(map(_cell, s.values())): s for s in settings}.values())  # each once
    for setting in settings:
        check_parameters(base | setting)
    per_worker = -(-len(settings) * len(seeds) // effective_n_jobs(n_jobs))
    size = max(1, min(ROWS_PER_JOB // len(systems), per_worker))
    batches = [settings[start : start + size] for start in range(0, len(settings), size)]
    jobs = (
        delayed(_run)(number, task, base, batch, seed, systems, episodes)
        for number, (seed, batch) in enumerate(itertools.product(seeds, batches))
    )
    parallel = Parallel(n_jobs, return_as="generator_unordered", batch_size=1)
    total = len(settings) * len(seeds) * len(systems)
    finished: dict[int, list[Setting]] = {}

    def table() -> pd.DataFrame:
        rows = [row for number in sorted(finished) for row in finished[number]]
        return pd.DataFrame(rows, columns=[*names, "seed", "system", *SCORES])

    try:
        with tqdm(total=total, unit="row", leave=False, disable=not progress) as bar:
            for number, rows in parallel(jobs):
                finished[number] = rows
                bar.update(len(rows))
    except KeyboardInterrupt:
        warnings.warn(f"Interrupted: keeping {len(table())} of {total} rows.", stacklevel=2)
    except Exception as error:
        vars(error)["rows"] = table()
        error.add_note("This error's .rows holds what finished. In a notebook: sys.last_value.rows")
        raise
    return table()


def expand(grid: Grid | Iterable[Grid]) -> list[Setting]:
    """Every combination, with early stages changing slowest so that neighbours share them."""
    if not isinstance(grid, Mapping):
        return [setting for part in grid for setting in expand(part)]
    for name, values in grid.items():
        if name not in STAGE_ORDER:
            raise ValueError(f"grid has {name!r}, which is not one of {STAGE_ORDER}.")
        if isinstance(values, str) or not isinstance(values, Iterable):
            raise ValueError(f"grid[{name!r}] must be a list of values, not {values!r}.")
    names = [name for name in STAGE_ORDER if name in grid]
    combinations = itertools.product(*(grid[name] for name in names))
    return [dict(zip(names, values, strict=True)) for values in combinations]


def _run(
    number: int,
    task: Task | gymnasium.Env,
    base: Setting,
    batch: list[Setting],
    seed: int,
    systems: dict[Any, Task | gymnasium.Env],
    episodes: int,
) -> tuple[int, list[Setting]]:
    rows, agent, collected = [], None, None
    for setting in batch:
        parameters = base | setting
        n_samples = parameters.pop("n_samples")
        if agent is None or n_samples != collected:
            agent = RobustKBRL(**parameters).fit(collect(task, n_samples, seed=seed))
            collected = n_samples
        else:
            agent = agent.refit(**parameters)
        shown = {name: _cell(value) for name, value in setting.items()}
        for name, system in systems.items():
            result = evaluate(agent, system, episodes, seed + 1)
            scores = dict(zip(SCORES, (result.mean, result.margin), strict=True))
            rows.append(shown | {"seed": seed, "system": name} | scores)
    return number, rows


def _cell(value: Any) -> Any:
    """A matrix as nested tuples, which pandas can group by."""
    return tuple(map(_cell, value)) if np.ndim(value) else value
