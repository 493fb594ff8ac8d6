"""The Riccati metric: states are near if a regulator could cheaply undo their difference."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_discrete_are

from rkrl_lab._types import Array
from rkrl_lab.data.samples import Samples
from rkrl_lab.solver.far_cells import tame_rows, varying

MIN_EXPLAINED = 0.6  # of the variance of a step


class LinearModel(NamedTuple):
    """x' ≈ A x + B u + c, where x = (s - centre) @ scaling fills [-1, 1], as u does."""

    centre: Array
    scaling: Array
    A: Array
    B: Array
    cost_to_go: Array  # P, from the Riccati equation with Q = I and R = 1

    def metric(self) -> tuple[Array, Array]:
        """The centre and the matrix W, with W Wᵀ = P in the units of the states."""
        # Any square root of P gives the same distances. Principal axes suit the KD-tree.
        stretch, axes = np.linalg.eigh(self.cost_to_go)
        return self.centre, self.scaling @ axes * np.sqrt(stretch.clip(min=0))


def linear_model(samples: Samples) -> LinearModel:
    """Weighted least squares, with u the actions in their order, or an error that says why not."""
    data, kept = samples.data, np.flatnonzero(samples.continues)
    kept = kept[tame_rows(np.c_[data.states, data.next_states][samples.rows[kept]])]
    rows, weights = samples.rows[kept], samples.weights[kept]
    states, next_states = data.states[rows], data.next_states[rows]
    u = np.linspace(-1, 1, samples.n_actions)[data.action_numbers[rows]]
    if len(states) <= states.shape[1] + 2 or np.ptp(u) == 0:
        raise _unsuitable("it needs two actions, and more continuing rows than columns")
    centre, used = np.average(states, axis=0, weights=weights), varying(states)
    if not used.any():
        raise _unsuitable("the state never changes")
    scaling = np.eye(len(centre))[:, used] / np.abs(states - centre).max(axis=0)[used]
    x, x_next = (states - centre) @ scaling, (next_states - centre) @ scaling
    inputs, root = np.column_stack([x, u, np.ones(len(u))]), np.sqrt(weights)[:, None]
    fit = np.linalg.lstsq(root * inputs, root * x_next, rcond=None)[0]

    # Small steps make any fit of s' look good, so it must also explain s' - s.
    to_explain = np.minimum(x_next.var(axis=0), (x_next - x).var(axis=0)).clip(min=1e-20)
    explained = 1 - (x_next - inputs @ fit).var(axis=0) / to_explain
    if explained.mean() < MIN_EXPLAINED:
        worst = np.array(data.state_names)[used][explained.argmin()]
        raise _unsuitable(
            f"the linear fit is poor. It explains {explained.mean():.0%} of a step, "
            f"and least of column {str(worst)!r}"
        )
    A, B = fit[:-2].T, fit[-2:-1].T
    if np.abs(B).max() < 1e-9:
        raise _unsuitable("the actions have no linear effect, so it has no useful solution")
    try:
        cost_to_go = solve_discrete_are(A, B, np.eye(len(A)), np.eye(1))
    except ValueError as error:  # LinAlgError is one
        raise _unsuitable("the Riccati equation has no solution") from error
    if not cost_to_go.max() < 1e12:
        raise _unsuitable("the Riccati equation has no solution: no action steadies the state")
    return LinearModel(centre, scaling, A, B, cost_to_go)


def _unsuitable(reason: str) -> ValueError:
    return ValueError(
        f"metric='riccati' does not suit these data: {reason}. It is for holding a nearly "
        "linear system at a set point, with ordered actions. Try metric='standardized'."
    )
