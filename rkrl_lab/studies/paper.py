"""The experiments of Lim and Autef, as their published code runs them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from math import exp, pi, radians
from typing import NamedTuple

import numpy as np
import pandas as pd

from rkrl_lab._types import Array
from rkrl_lab.agent.estimator import RobustKBRL
from rkrl_lab.agent.model import Model
from rkrl_lab.data.transitions import Transitions
from rkrl_lab.solver.adversary import Rows
from rkrl_lab.solver.bellman import SparseModel, backup, targets
from rkrl_lab.studies.grids import Grid
from rkrl_lab.studies.sweeps import as_seeds, sweep
from rkrl_lab.tasks import Acrobot, DoublePole

SWEEPS, SMALL_CHANGE = 100, 0.001  # either one ends the authors' value iteration


@dataclass(frozen=True)
class PaperAcrobot(Acrobot):
    max_steps = 1000

    def sample_starts(self, n: int, rng: np.random.Generator) -> Array:
        return np.zeros((n, 4))


@dataclass(frozen=True)
class PaperPoles(DoublePole):
    hanging: bool = True
    max_steps = 3000


class Protocol(NamedTuple):
    task: PaperAcrobot | PaperPoles
    walks: int
    walk_length: int
    spans: tuple[float, ...]  # distance divides each column by its span
    noises: tuple[float, ...]  # at test; training has the first
    settings: dict[str, float]


PROTOCOLS = {
    "acrobot": Protocol(
        PaperAcrobot(),
        walks=30,
        walk_length=1000,
        spans=(2 * pi, 2 * pi, 8 * pi, 18 * pi),
        noises=(0.1, 0.2, 0.3, 0.4, 0.5),
        settings={"representatives": 1500, "value_neighbors": 1, "model_bandwidth": exp(-3)},
    ),
    "hanging_double_pole": Protocol(
        PaperPoles(),
        walks=300,
        walk_length=100,
        spans=(4.8, 0.96, *map(radians, (72, 72, 300, 300))),
        noises=(1, 2, 3, 4, 5),
        settings={
            "representatives": 50,
            "value_neighbors": 20,
            "value_bandwidth": 1.0,
            "model_bandwidth": exp(-2),
        },
    ),
}


def paper_sweep(
    task: str,
    grid: Grid | Iterable[Grid],
    seeds: Iterable[int] = range(5),
    noises: Iterable[float] | None = None,
    *,
    stop_early: bool = False,
    episodes: int = 30,
    n_jobs: int = -1,
) -> pd.DataFrame:
    """A `sweep` with the data, metric and tests of the paper's authors.

    The data are random walks, with every action tried at each state: 30 of up to 1,000 steps
    from rest on Acrobot, and 300 of up to 100 steps on the poles. Tests last 1,000 and 3,000
    steps. The agent has γ = 0.99, 20 neighbours in Ψ and ``caution=0``. See docs/results.md.

    Parameters
    ----------
    task : {"acrobot", "hanging_double_pole"}
    grid : dict of lists, or a list of them for their union
        The agent's parameters, as for `sweep`. The authors vary "representatives", "beta",
        "model_bandwidth" and "value_bandwidth", the last two from exp(-8) to exp(3). What it
        leaves out is m = 1,500, ln σ_Ψ = -3 and one neighbour in Φ on Acrobot; and m = 50,
        ln σ_Ψ = -2, ln σ_Φ = 0 and 20 neighbours on the poles.
    seeds : iterable of int
        Each draws its own data and tests.
    noises : iterable of float, optional
        The actuator noise of each test. By default 1 to 5 times that of training, which is 0.1
        on Acrobot and 1 on the poles.
    stop_early : bool
        Stop value iteration after 100 sweeps, as the authors do. By default the solve is exact.
    episodes, n_jobs : int
        As for `sweep`.

    Returns
    -------
    pandas.DataFrame
        As from `sweep`, so `tune` and `compare` take it. `system` is the test's noise.

    Examples
    --------
    >>> grid = {"beta": [0, 0.1]}
    >>> table = rk.paper_sweep("hanging_double_pole", grid, [0], [5], episodes=2, n_jobs=1)
    >>> table[["beta", "seed", "system"]].to_numpy().tolist()
    [[0.0, 0.0, 5.0], [0.1, 0.0, 5.0]]
    """
    if not (isinstance(task, str) and task in PROTOCOLS):
        raise ValueError(f"task must be one of the names {tuple(PROTOCOLS)}, not {task!r}.")
    if not isinstance(noises, Iterable | None):
        raise TypeError("noises must be a list or a range.")
    protocol = PROTOCOLS[task]
    noises = protocol.noises if noises is None else noises
    systems = {noise: replace(protocol.task, actuator_noise=noise) for noise in noises}
    agent = (StoppedEarly if stop_early else RobustKBRL)(beta=0.1, model_neighbors=20, caution=0)
    agent.set_params(metric=np.diag(1 / np.array(protocol.spans)), **protocol.settings)
    run = partial(sweep, agent=agent, episodes=episodes, n_jobs=n_jobs, progress=False)
    tables = [run(paper_data(protocol, seed), grid, [seed], systems) for seed in as_seeds(seeds)]
    return pd.concat(tables, ignore_index=True)


class StoppedEarly(RobustKBRL):
    """The agent with the authors' solver: at most 100 sweeps of value iteration, from w = 0."""

    def solve(self, model: Model) -> Array:
        read, psi_index = np.unique(model.psi_index.ravel(), return_inverse=True)
        sparse = SparseModel(
            model.rewards[read],
            model.continues[read],
            model.phi_index[read].astype(np.uint32),
            model.phi[read],
            psi=Rows.even(psi_index.reshape(model.psi.shape), model.psi),
            extra_budget=model.extra_budget.copy(),
        )
        w = np.zeros(len(model.psi))
        for _ in range(SWEEPS):
            before, w = w, backup(sparse, targets(sparse, w, self.gamma), self.beta_)[0]
            if np.abs(w - before).max() < SMALL_CHANGE:
                break
        return w


def paper_data(protocol: Protocol, seed: int) -> Transitions:
    """Every action from every state of some random walks.

    No row is `terminated`. The state that ends a walk is logged too, as one that stays where it
    is and pays 0, so the agent knows of the end only through its kernels.
    """
    task = protocol.task
    rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=[0]))  # not evaluate's
    states, visited, ends = task.sample_starts(protocol.walks, rng), [], []
    for _ in range(protocol.walk_length):
        visited.append(states)
        states, _, ended = task.step(states, rng.integers(task.n_actions, size=len(states)), rng)
        ends.append(states[ended])
        states = states[~ended]
        if not len(states):
            break
    states = np.concatenate(visited + ends).repeat(task.n_actions, axis=0)
    actions = np.arange(len(states)) % task.n_actions
    after, rewards, _ = task.step(states, actions, rng)
    first_end = task.n_actions * sum(map(len, visited))
    after[first_end:], rewards[first_end:] = states[first_end:], 0
    return Transitions(states, actions, rewards, after, False, task.state_names)
