"""The classical Runge-Kutta method (RK4), which moves Acrobot and the double pole through time."""

from collections.abc import Callable

import numpy as np
from numba.extending import register_jitable

from rkrl_lab._types import Array

Parameters = tuple[float, ...]  # a mechanism's masses and lengths

# One RK4 step averages four slopes. Each pair says how far into the step a slope is measured,
# as a fraction of the step, and what weight that slope has in the average.
STAGES = ((0.0, 1 / 6), (0.5, 1 / 3), (0.5, 1 / 3), (1.0, 1 / 6))


# Numba copies this function into each caller, because it cannot cache a call that passes a
# function as an argument. Its cache then notices edits to the caller's file only. So after you
# edit this file, delete the folder __pycache__ beside it. A test fails until you do.
@register_jitable(inline="always")
def rk4(
    derivative: Callable[[Array, float, Parameters, Array], None],
    n_columns: int,
    states: Array,
    controls: Array,
    parameters: Parameters,
    n_steps: int,
    dt: float,
) -> Array:
    """Return where each state is after `n_steps` RK4 steps of `dt` seconds.

    Parameters
    ----------
    derivative : function
        ``derivative(state, control, parameters, out)`` writes d(state)/dt into `out`.
    n_columns : int
        The number d of columns in a state. Passing it as a constant makes the loops faster.
    states : array of shape (n, d)
    controls : array of shape (n,)
        The force or torque for each state. It stays constant during the steps.
    """
    next_states = states.copy()
    # For speed, these arrays are made once, and are filled by loops that make no new arrays.
    start = np.empty(n_columns)
    trial_state = np.empty(n_columns)
    slope = np.empty(n_columns)

    for row in range(len(states)):
        state = next_states[row]
        for _ in range(n_steps):
            for column in range(n_columns):
                start[column] = state[column]
                slope[column] = 0.0
            for fraction, weight in STAGES:
                # Follow the previous slope part of the way, and measure a new slope there.
                for column in range(n_columns):
                    trial_state[column] = start[column] + fraction * dt * slope[column]
                derivative(trial_state, controls[row], parameters, slope)
                for column in range(n_columns):
                    state[column] += weight * dt * slope[column]
    return next_states
