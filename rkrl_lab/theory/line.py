"""Exact answers for a system whose state is one number."""

from collections.abc import Callable

import numpy as np

from rkrl_lab._types import Array
from rkrl_lab.theory.mdp import MDP

KNOTS, OUTCOMES = 401, 1000


class LineMDP(MDP):
    """A task's `advance` as a finite MDP, on 401 evenly spaced `states` within `bounds`.

    The task must have one column, the default noise and no ending.

    >>> def advance(states, actions, noise):
    ...     return states, actions * noise, None
    >>> rk.theory.LineMDP(advance, 2, (0, 1), gamma=0.9).optimal_values()[:2].round(3)
    array([5., 5.])
    """

    def __init__(
        self, advance: Callable, n_actions: int, bounds: tuple[float, float], gamma: float = 0.99
    ) -> None:
        self.states = np.linspace(*bounds, KNOTS)[:, None]
        start = np.arange(KNOTS).repeat(OUTCOMES)
        noise = np.tile(np.arange(0.5, OUTCOMES) / OUTCOMES, KNOTS)
        P, r = np.zeros((n_actions, KNOTS, KNOTS)), np.zeros((n_actions, KNOTS))
        for action in range(n_actions):
            after, rewards, _ = advance(self.states[start], np.full(len(start), action), noise)
            np.add.at(P[action], (start, self.nearest(after[:, 0])), 1 / OUTCOMES)
            r[action] = rewards.reshape(KNOTS, OUTCOMES).mean(axis=1)
        super().__init__(P, r, gamma)

    def nearest(self, x: Array) -> Array:
        """The number of the state that is nearest to each x."""
        return np.interp(x, self.states[:, 0], np.arange(KNOTS)).round().astype(int)
