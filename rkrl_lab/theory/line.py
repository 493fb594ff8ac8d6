"""Nearly exact answers for a task whose state is a single number."""

from collections.abc import Callable

import numpy as np

from rkrl_lab._types import Array
from rkrl_lab.theory.mdp import MDP

N_STATES = 401
N_NOISE_VALUES = 1000


class LineMDP(MDP):
    """A task with a one-column state, turned into a finite `MDP` on a fine grid.

    Each action is tried at each of 401 evenly spaced states, with 1,000 evenly spaced values of
    the noise. Every next state is rounded to the nearest state of the grid.

    Parameters
    ----------
    advance : function
        The task's ``advance(states, actions, noise)``. The task must use the default noise, which
        is one number between 0 and 1, and its episodes must never terminate.
    n_actions : int
        The number of actions.
    bounds : (low, high)
        The ends of the grid.
    gamma : float
        The discount factor.

    Attributes
    ----------
    states : array of shape (401, 1)
        The states of the grid.

    Examples
    --------
    Here action 1 earns 0.5 a step on average, which is worth 0.5 / (1 - 0.9) = 5 in any state.

    >>> def advance(states, actions, noise):
    ...     return states, actions * noise, None
    >>> rk.theory.LineMDP(advance, 2, (0, 1), gamma=0.9).optimal_values()[:2].round(3)
    array([5., 5.])
    """

    def __init__(
        self, advance: Callable, n_actions: int, bounds: tuple[float, float], gamma: float = 0.99
    ) -> None:
        low, high = bounds
        self.states = np.linspace(low, high, N_STATES)[:, None]

        # Make one large batch that pairs every state with every value of the noise.
        noise_values = (np.arange(N_NOISE_VALUES) + 0.5) / N_NOISE_VALUES
        noise = np.tile(noise_values, N_STATES)
        from_index = np.arange(N_STATES).repeat(N_NOISE_VALUES)

        P = np.zeros((n_actions, N_STATES, N_STATES))
        r = np.zeros((n_actions, N_STATES))
        for action in range(n_actions):
            actions = np.full(len(from_index), action)
            next_states, rewards, _ = advance(self.states[from_index], actions, noise)
            to_index = self.nearest(next_states[:, 0])
            # Each row of the batch adds its share of probability to the move that it made.
            np.add.at(P[action], (from_index, to_index), 1 / N_NOISE_VALUES)
            r[action] = rewards.reshape(N_STATES, N_NOISE_VALUES).mean(axis=1)
        super().__init__(P, r, gamma)

    def nearest(self, x: Array) -> Array:
        """Return the index of the grid's state that is nearest to each x."""
        fractional_index = np.interp(x, self.states[:, 0], np.arange(N_STATES))
        return fractional_index.round().astype(int)
