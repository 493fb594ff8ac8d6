"""Fitting a metric to a log. Wild cells and a terminated row's next state have no say."""

import numpy as np

from rkrl_lab._types import Array
from rkrl_lab.agent.outliers import wild_cells
from rkrl_lab.data.samples import Samples
from rkrl_lab.solver.metric import Metric, standardized
from rkrl_lab.solver.riccati import LinearModel, fit_linear_model


def fit_metric(samples: Samples, metric: str | Array) -> Metric:
    width = samples.data.states.shape[1]
    if not isinstance(metric, str):
        return Metric(np.zeros(width), metric)
    if metric == "riccati":
        return linear_model(samples).metric()
    if metric == "standardized":
        states = samples.data.states.take(samples.rows, axis=0)
        tame = tame_rows(states)
        return standardized(states[tame], samples.weights[tame])
    return Metric(np.zeros(width), np.eye(width))


def linear_model(samples: Samples) -> LinearModel:
    """s' ≈ A s + B u + c, with u the actions in their order, spaced over [-1, 1]."""
    data = samples.data
    used = np.flatnonzero(~data.terminated[samples.rows])
    used = used[tame_rows(np.c_[data.states, data.next_states][samples.rows[used]])]
    rows = samples.rows[used]
    u = np.linspace(-1, 1, samples.n_actions)[data.action_numbers[rows]]
    return fit_linear_model(
        data.states[rows], u, data.next_states[rows], samples.weights[used], data.state_names
    )


def tame_rows(table: Array) -> Array | slice:
    """The rows that hold no wild cell."""
    wild = wild_cells(table)
    if not wild.any() or (rows := wild.any(axis=1)).all():
        return slice(None)
    return np.flatnonzero(~rows)
