"""Metrics: maps from states to points, between which the distance is Euclidean."""

from typing import NamedTuple

import numpy as np

from rkrl_lab._types import Array
from rkrl_lab.data.samples import Samples
from rkrl_lab.solver.far_cells import tame_rows, varying
from rkrl_lab.solver.riccati import linear_model

METRICS = ("standardized", "euclidean", "riccati", "discrete")


class Metric(NamedTuple):
    """distance(s, t) = ‖(s - t) W‖, where W is `matrix`."""

    centre: Array
    matrix: Array
    rounded: bool = False

    def embed(self, states: Array) -> Array:
        # Not @, after which BLAS's threads spin on the cores that the next search needs.
        points = np.einsum("ik,kj->ij", states - self.centre, self.matrix)
        if not np.abs(points).max(initial=0) < 1e150:
            raise ValueError("Some states are too far apart for this metric to measure.")
        # Rounding stops a change of units from breaking ties between distances differently.
        return points.round(10) if self.rounded else points


def fit_metric(samples: Samples, metric: str | Array) -> Metric:
    """The metric of this name, or of this matrix."""
    states = samples.data.states[samples.rows]
    if not isinstance(metric, str):
        return Metric(np.zeros(len(metric)), metric)
    if metric == "riccati":
        return Metric(*linear_model(samples).metric())
    if metric == "standardized":
        tame = tame_rows(states)
        return standardized(states[tame], samples.weights[tame])
    return Metric(np.zeros(states.shape[1]), np.eye(states.shape[1]))


def standardized(states: Array, weights: Array) -> Metric:
    """Each column in units of its standard deviation."""
    centre = np.einsum("i,ik->k", weights, states) / weights.sum()
    spread = np.sqrt(np.einsum("i,ik->k", weights, (states - centre) ** 2) / weights.sum())
    return Metric(centre, np.diag(1 / np.where(varying(states), spread, np.inf)), rounded=True)
