"""The logger's own policy, imitated in the simulator, to set beside its real returns."""

from collections.abc import Callable

import numpy as np
from scipy.spatial import cKDTree

from rkrl_lab._types import Array
from rkrl_lab.estimates.episodes import Episodes
from rkrl_lab.estimates.space import Space
from rkrl_lab.estimates.steps import Outcome

STEPS = 4000
LIKE = 8  # logged rows among whose actions one is drawn


def replay_logger(
    episodes: Episodes, space: Space, step: Callable[[Array, Array, Array], Outcome], horizon: int
) -> Array:
    """The returns of runs that act as the log did in like states, after the same last action."""
    data, rng = episodes.data, np.random.default_rng(0)
    taken = data.action_numbers[episodes.rows]
    last = np.where(episodes.step > 0, np.roll(taken, 1), -1)  # a logger may hold its actions
    jitter = rng.normal(0, 1e-6, (2, max(len(taken), STEPS), len(space.unit))) * space.unit
    tree = cKDTree(space.place(data.states[episodes.rows] + jitter[0, : len(taken)], last))

    runs = max(20, int(STEPS / episodes.lengths.mean()))
    states, actions = data.states[rng.choice(episodes.first, runs)], np.full(runs, -1)
    returns, running = np.zeros(runs), np.arange(runs)
    for _ in range(horizon):
        near = tree.query(space.place(states + rng.choice(jitter[1], len(states)), actions), LIKE)[
            1
        ]
        actions = taken[near[np.arange(len(near)), rng.integers(LIKE, size=len(near))]]
        states, rewards, ended, _ = step(states, actions, rng.random(len(states)))
        returns[running] += rewards
        states, actions, running = states[~ended], actions[~ended], running[~ended]
        if not len(running):
            break
    return returns
