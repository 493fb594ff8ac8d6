"""The Riccati metric: states are near if a regulator could cheaply undo their difference."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rkrl_lab._types import Array
from rkrl_lab.solver.metric import Metric, varying

MIN_EXPLAINED = 0.6  # of the variance of a step


class LinearModel(NamedTuple):
    """x' ≈ A x + B u + c, where x = (s - centre) @ scaling fills [-1, 1], as u does."""

    centre: Array
    scaling: Array
    A: Array
    B: Array
    cost_to_go: Array  # P, from the Riccati equation with Q = I and R = 1

    def metric(self) -> Metric:
        # Any square root of P gives the same distances. Principal axes suit the KD-tree.
        stretch, axes = np.linalg.eigh(self.cost_to_go)
        return Metric(self.centre, self.scaling @ axes * np.sqrt(stretch.clip(min=0)))


def fit_linear_model(
    states: Array, u: Array, next_states: Array, weights: Array, names: Sequence[str]
) -> LinearModel:
    """Weighted least squares, or an error that says why the data do not suit it."""
    from scipy.linalg import solve_discrete_are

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
        worst = np.array(names)[used][explained.argmin()]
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
