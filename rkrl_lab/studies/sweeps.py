"""Agent settings × data seeds × test systems, as one table."""

import copy
import itertools
import warnings
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, cast

import pandas as pd

from rkrl_lab import _checks
from rkrl_lab._types import Policy
from rkrl_lab.agent.estimator import RobustKBRL
from rkrl_lab.agent.settings import SETTINGS, check_parameters
from rkrl_lab.data.transitions import Transitions
from rkrl_lab.estimates.simulator import LogSimulator
from rkrl_lab.rollouts.evaluation import OWN_ROWS
from rkrl_lab.rollouts.policies import Agent
from rkrl_lab.rollouts.snapshots import CopyError, Snapshot
from rkrl_lab.rollouts.spaces import System, action_range
from rkrl_lab.studies import jobs
from rkrl_lab.studies.grids import DATA_SETTINGS, Grid, Setting, expand
from rkrl_lab.studies.jobs import AGENT, Baseline, Entry, Experiment, Finished, Rows, Seeds
from rkrl_lab.tasks import Task
from rkrl_lab.tasks.defaults import default_agent

ROWS_PER_JOB = 24  # more share more work; fewer lose less when a worker is stopped


def sweep(
    task: System | Transitions,
    grid: Grid | Iterable[Grid],
    seeds: Iterable[int] = range(10),
    systems: Mapping[Any, System] | None = None,
    *,
    agent: RobustKBRL | None = None,
    policy: Agent | Policy | None = None,
    hold: int = 1,
    baselines: Mapping[str, Baseline] | None = None,
    episodes: int = 50,
    n_jobs: int = -1,
    progress: bool = True,
) -> pd.DataFrame:
    """Train on `task` and test on `systems`, for each setting and seed.

    Each use of an environment, agent or policy starts from a copy of it as it was passed, so the
    numbers do not depend on `n_jobs`. If one cannot be copied, all runs in this process.
    After an interrupt the finished rows are returned, with a warning. After an error they are in
    its `rows`.

    Parameters
    ----------
    task : Task, gymnasium.Env, Transitions or LogSimulator
        Where the data come from. With no `systems`, each seed cuts a log in two: it fits to one
        half, and tests in the `LogSimulator` of the other.
    grid : dict of lists, or a list of them for their union
        The values to try of the agent's parameters, "n_samples" and "hold". For a log,
        "n_samples" draws that many of its rows.
    seeds : iterable of int
        Seed s gives `collect(..., seed=s)` and `evaluate(..., seed=s + 1)`, so all policies meet
        the same starts and noise.
    systems : dict of tasks or environments, optional
        By default `task`, named "training", or a log's other half, named "simulated".
    agent : RobustKBRL or a subclass, optional
        It supplies all that the grid leaves out. By default, the task's own.
    policy, hold
        How to gather data, as for `collect`.
    baselines : dict of functions from data to a policy, optional
        Such as ``{"trees": rk.fitted_q_iteration}``. Each gets the same data and tests.
    episodes : int
        For each row.
    n_jobs : int
        Workers, as in joblib. -1 is one a core.

    Returns
    -------
    pandas.DataFrame
        One row a setting, seed and system: the grid's columns, `seed`, `system`, `mean_return`
        and `margin`. Baselines add `method`, which is "agent" or a baseline's name.
        A `LogSimulator` adds `unknown`, the number of episodes that left the data.

    Examples
    --------
    >>> grid = {"n_samples": [2000], "beta": [0, 1]}
    >>> table = rk.sweep(rk.PuddleWorld(), grid, [0], episodes=2, n_jobs=1, progress=False)
    >>> list(table.columns)
    ['n_samples', 'beta', 'seed', 'system', 'mean_return', 'margin']
    """
    _check_parts(task, systems, baselines := baselines or {})
    if agent is None:
        agent = default_agent(task) if isinstance(task, Task) else RobustKBRL()
    stock = {name: getattr(agent, name) for name in SETTINGS if hasattr(agent, name)}
    defaults = {"n_samples": None, "hold": hold} | stock | jobs.parameters_of(agent)
    settings, seeds = expand(grid, defaults), as_seeds(seeds)
    if not (settings and (systems is None or systems)):
        raise ValueError("grid and systems must each offer at least one value.")
    holds_out = not systems and isinstance(task, Transitions | LogSimulator)
    log = task.data if isinstance(task, LogSimulator) else task
    for setting in settings:
        _check_setting(defaults | setting, log if holds_out else task, policy, holds_out)
    if holds_out and isinstance(task, Transitions):
        task = LogSimulator(task)
    systems = systems or ({} if holds_out else {"training": cast(System, task)})
    simulators = [s for s in systems.values() or [task] if isinstance(s, LogSimulator)]
    doubts = [doubt for simulator in simulators for doubt in simulator.doubts]
    if not holds_out and any(simulator.flatters(log) for simulator in simulators):
        doubts.append(OWN_ROWS)
    for doubt in dict.fromkeys(doubts):
        warnings.warn(doubt, stacklevel=2)

    agent = copy.copy(agent)
    agent.__dict__.pop("_fitted", None)  # an earlier fit would only slow every copy down
    experiment = Experiment(task, policy, agent, baselines, systems, hold, episodes)
    entries = _entries(settings, baselines)
    shares_data = isinstance(task, Transitions) and "n_samples" not in settings[0]
    groups = [dict(enumerate(seeds))] if shares_data else [{i: s} for i, s in enumerate(seeds)]
    results = ["mean_return", "margin", "unknown"] if simulators else ["mean_return", "margin"]
    columns = [*settings[0], *(["method"] if baselines else []), "seed", "system", *results]

    total = len(entries) * len(seeds) * (len(systems) or 1)
    rows, error = _run(experiment, groups, entries, n_jobs, total, progress)
    table = pd.DataFrame([rows[place] for place in sorted(rows)], columns=columns)
    if isinstance(error, KeyboardInterrupt):
        warnings.warn(f"Interrupted: keeping {len(table)} of {total} rows.", stacklevel=2)
    elif error is not None:
        vars(error)["rows"] = table
        error.add_note("This error's .rows holds what finished. In a notebook: sys.last_value.rows")
        raise error
    return table


def as_seeds(seeds: Iterable[int]) -> list[int]:
    if not isinstance(seeds, Iterable):
        raise TypeError("seeds must be a list or a range.")
    if not (distinct := list(dict.fromkeys(seeds))):
        raise ValueError("seeds must offer at least one value.")
    for seed in distinct:
        _checks.check_count("Each of seeds", seed, least=0)
    return distinct


def _check_setting(setting: Setting, source: object, policy: object, holds_out: bool) -> None:
    if setting.keys() >= set(SETTINGS):
        check_parameters(setting)
    _checks.check_count("hold", setting["hold"])
    if (n_samples := setting["n_samples"]) is not None:
        _checks.check_count("n_samples", n_samples)
    if not isinstance(source, Transitions):
        return
    if policy is not None or setting["hold"] != 1:
        raise ValueError("policy and hold say how to gather data, but a log is gathered already.")
    if (n_samples or 0) > len(source) - holds_out:
        why = ", and some must be left to test on" * holds_out
        raise ValueError(f"n_samples is {n_samples:,}, but the log has {len(source):,} rows{why}.")


def _check_parts(source: object, systems: object, baselines: object) -> None:
    if hasattr(source, "columns"):
        raise TypeError("Turn the table into Transitions first, with Transitions.from_frame.")
    if not isinstance(source, Task | Transitions):
        action_range(source)
    if not isinstance(systems, Mapping | None):
        raise TypeError("systems must be a dictionary of named tasks or environments.")
    if not (isinstance(baselines, Mapping) and all(map(callable, baselines.values()))):
        raise TypeError(
            "baselines must name functions from data to a policy, as in "
            "{'random': rk.random_policy, 'mine': lambda data: my_policy}."
        )
    if AGENT in baselines:
        raise ValueError(f"The name {AGENT!r} is taken: give that baseline another.")


def _entries(settings: list[Setting], baselines: Iterable[str]) -> list[Entry]:
    """Each setting of the agent, and then each baseline on each way of gathering data."""
    ways = {tuple((k, s[k]) for k in DATA_SETTINGS if k in s): None for s in settings}
    pairs = [(AGENT, s) for s in settings] + [(b, dict(way)) for way in ways for b in baselines]
    return [Entry(position, *pair) for position, pair in enumerate(pairs)]


def _run(
    experiment: Experiment,
    groups: list[Seeds],
    entries: list[Entry],
    n_jobs: int,
    total: int,
    progress: bool,
) -> Finished:
    """The finished rows, and the first error. After one, running jobs finish and none starts."""
    from joblib import Parallel, delayed, effective_n_jobs
    from joblib.parallel import get_active_backend
    from tqdm.auto import tqdm

    packed = None
    with suppress(CopyError):
        packed = Snapshot(experiment, jobs.LOGS) if n_jobs != 1 else None
    per_worker = -(-len(entries) * len(groups) // (effective_n_jobs(n_jobs) if packed else 1))
    size = max(1, min(ROWS_PER_JOB // (len(experiment.systems) or 1), per_worker))
    rows: Rows = {}
    errors: list[BaseException] = []
    parts = [entries[first : first + size] for first in range(0, len(entries), size)]
    waiting = (job for job in itertools.product(groups, parts) if not errors)

    # "multiprocessing" cannot send rows as they finish, and its forks hang once pygame has drawn.
    backend = None if get_active_backend()[0].supports_return_generator else "loky"
    try:
        with tqdm(total=total, unit="row", leave=False, disable=not progress) as bar:
            if packed:
                parallel = Parallel(n_jobs, backend, "generator_unordered", batch_size=1)
                results = parallel(delayed(jobs.run_in_worker)(packed, *job) for job in waiting)
            else:
                results = itertools.starmap(experiment.run, waiting)
            for finished, error in results:
                rows |= finished
                bar.update(len(finished))
                if error is not None:
                    errors.append(error)
    except (Exception, KeyboardInterrupt) as error:
        errors.append(error)
    return rows, errors[0] if errors else None
