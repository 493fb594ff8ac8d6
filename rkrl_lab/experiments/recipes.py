"""For each task, where to sample and how to fit. docs/method.md gives the reasons."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import block_diag

from rkrl_lab._types import Array
from rkrl_lab.agent.estimator import RobustKBRL
from rkrl_lab.experiments.gym_episodes import Policy
from rkrl_lab.tasks import Acrobot, DoublePole, PuddleWorld, Task

WALKERS = 100
MOST_ENERGY = 1.8  # of a sampled swing, in multiples of what turns the arm upside down


class Recipe(NamedTuple):
    n_samples: int
    sample_states: Callable[[Any, int, np.random.Generator], Array]
    settings: dict[str, Any]


def default_agent(task: Task) -> RobustKBRL:
    """An unfitted agent with the settings that suit `collect(task)`."""
    return RobustKBRL(**recipe_for(task).settings)


def recipe_for(task: Task) -> Recipe:
    match task:
        case PuddleWorld():
            settings = {"beta": 1.0, "metric": "euclidean", "representatives": 500}
            return Recipe(32_000, _uniform_states, settings | {"value_bandwidth_scale": 2.0})
        case Acrobot():
            settings = {"beta": 0.05, "metric": energy_metric(task), "representatives": 1000}
            return Recipe(60_000, _states_of_all_energies, settings)
        case DoublePole(hanging=False):
            settings = {"beta": 0.1, "metric": "riccati", "representatives": 300}
            smooth = {"value_bandwidth_scale": 4.0, "value_neighbors": 20, "model_neighbors": 40}
            return Recipe(18_000, visited_states, settings | smooth)
        case Task():
            return Recipe(18_000, visited_states, {})
    raise TypeError(f"Expected a task, such as rk.Acrobot(), not {task!r}.")


def visited_states(
    task: Task, n: int, rng: np.random.Generator, policy: Policy | None = None, hold: int = 1
) -> Array:
    """n states from episodes under a policy, or under random actions, each held `hold` steps."""
    states, age = task.sample_starts(WALKERS, rng), np.zeros(WALKERS, dtype=int)
    visited = []
    for step in range(-(-n // WALKERS)):
        visited.append(states)
        if step % hold == 0:
            actions = (
                policy(states.copy()) if policy else rng.integers(task.n_actions, size=WALKERS)
            )
        states, _, ended = task.step(states, actions, rng)
        age += 1
        ended |= age == task.max_steps
        states[ended], age[ended] = task.sample_starts(int(ended.sum()), rng), 0
    return np.concatenate(visited)[:n]


def energy_metric(task: Acrobot) -> Array:
    """W such that ‖s W‖² is the energy of a small swing s about rest."""
    stiffness, inertia = task.small_swing()
    return np.linalg.cholesky(block_diag(stiffness, inertia) / 2)


def _uniform_states(task: Task, n: int, rng: np.random.Generator) -> Array:
    low, high = np.transpose(task.bounds)
    return rng.uniform(low, high, (n, len(low)))


def _states_of_all_energies(task: Acrobot, n: int, rng: np.random.Generator) -> Array:
    """Swings in random directions, with energies spread evenly from rest to past the goal."""
    directions = rng.normal(size=(2 * n + 50, 4))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    upside_down = 2 * task.small_swing()[0][0, 0]
    energies = rng.uniform(0, MOST_ENERGY * upside_down, (len(directions), 1))
    states = np.sqrt(energies) * directions @ np.linalg.inv(energy_metric(task))
    states[:, :2] = (states[:, :2] + np.pi) % (2 * np.pi) - np.pi
    return states[np.argsort(task.at_goal(states), kind="stable")[:n]]  # no episode passes the goal
