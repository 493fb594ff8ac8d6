"""Metrics: maps from states to points, between which the distance is Euclidean."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg import solve_discrete_are

from rkrl_lab._types import Array
from rkrl_lab.data.columns import as_states
from rkrl_lab.data.transitions import Transitions

METRICS = ("standardized", "euclidean", "riccati")
MIN_EXPLAINED = 0.6  # of the variance of a step, by the linear model behind "riccati"


@dataclass(frozen=True)
class Metric:
    """distance(s, t) = ‖(s - t) W‖, where W is `matrix`."""

    centre: Array
    matrix: Array
    rounded: bool = False

    def embed(self, states: Array) -> Array:
        points = (states - self.centre) @ self.matrix
        if not np.abs(points).max(initial=0) < 1e150:
            raise ValueError("Some states are too far apart for this metric to measure.")
        # Rounding stops a change of units from breaking ties between distances differently.
        return points.round(10) if self.rounded else points


def fit_metric(metric: Any, data: Transitions, order: Array) -> Metric:
    """Fit a metric, summing over the rows in the given order."""
    states = data.states[order]
    centre, width = states.mean(axis=0), states.shape[1]
    if not isinstance(metric, str):
        matrix = as_states("metric", metric)
        if len(matrix) != width:
            raise ValueError(f"metric needs {width} rows, one a state column, not {len(matrix)}.")
        return Metric(np.zeros(width), matrix)
    if metric == "euclidean":
        return Metric(np.zeros(width), np.eye(width))
    if metric == "standardized":
        spread = np.where(_varying(states), states.std(axis=0), np.inf)
        return Metric(centre, np.diag(1 / spread), rounded=True)
    if metric == "riccati":
        model = fit_linear_model(data, order)
        # Any square root of P gives the same distances. Principal axes suit the KD-tree.
        stretch, axes = np.linalg.eigh(model.cost_to_go)
        return Metric(centre, model.scaling @ axes * np.sqrt(stretch.clip(min=0)))
    raise ValueError(f"metric must be one of {METRICS} or a matrix, not {metric!r}.")


@dataclass(frozen=True)
class LinearModel:
    """x' ≈ A x + B u + c, where x = (s - centre) @ scaling fills [-1, 1], as u does."""

    centre: Array
    scaling: Array
    A: Array
    B: Array
    cost_to_go: Array  # P, from the Riccati equation with Q = I and R = 1


def fit_linear_model(data: Transitions, order: Array | None = None) -> LinearModel:
    order = np.arange(len(data)) if order is None else order
    # A log need not say where a terminated step led. Its own state then stands in.
    stands_in = data.terminated & (data.next_states == data.states).all(axis=1)
    order = order[~stands_in[order]]
    if len(data.action_labels) < 2 or len(order) <= data.states.shape[1] + 2:
        raise _unsuitable("it needs two actions, and more rows than columns")
    states = data.states[order]
    centre, varying = states.mean(axis=0), _varying(states)
    if not varying.any():
        raise _unsuitable("the state never changes")
    scaling = np.eye(len(centre))[:, varying] / np.abs(states - centre).max(axis=0)[varying]
    x, x_next = (states - centre) @ scaling, (data.next_states[order] - centre) @ scaling
    ranks = np.searchsorted(data.action_labels, data.actions[order])
    u = np.linspace(-1, 1, len(data.action_labels))[ranks]
    inputs = np.column_stack([x, u, np.ones(len(u))])
    fit = np.linalg.lstsq(inputs, x_next, rcond=None)[0]

    # Small steps make any fit of s' look good, so it must also explain s' - s.
    to_explain = np.minimum(x_next.var(axis=0), (x_next - x).var(axis=0)).clip(min=1e-20)
    explained = 1 - (x_next - inputs @ fit).var(axis=0) / to_explain
    if explained.mean() < MIN_EXPLAINED:
        worst = np.array(data.state_names)[varying][explained.argmin()]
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


def _varying(states: Array) -> Array:
    """The columns that change by more than rounding error."""
    return np.ptp(states, axis=0) > 1e-14 * np.abs(states).max(axis=0)


def _unsuitable(reason: str) -> ValueError:
    return ValueError(
        f"metric='riccati' does not suit these data: {reason}. It is for holding a nearly "
        "linear system at a set point, with ordered actions. Try metric='standardized'."
    )
