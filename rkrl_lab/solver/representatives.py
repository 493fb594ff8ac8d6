"""Representative states: k-means centres of the sampled states."""

import numpy as np
from scipy.spatial import cKDTree

from rkrl_lab._types import Array
from rkrl_lab.solver.averager import find_neighbours
from rkrl_lab.solver.metric import Metric

DEFAULT_COUNT = 500
STATES_PER_CENTRE = 20
ITERATIONS = 6


def default_count(distinct_states: int) -> int:
    return min(DEFAULT_COUNT, distinct_states, max(100, distinct_states // 4))


def centre_tree(points: Array) -> cKDTree:
    """In many dimensions a search visits many leaves, and larger ones are quicker."""
    return cKDTree(points, leafsize=64 if points.shape[1] > 4 and len(points) > 1000 else 16)


def k_means(states: Array, metric: Metric, count: int, seed: int) -> Array:
    """Lloyd's steps in the metric's space, on a subsample of the distinct `states`.

    They use a KD-tree, so their cost grows as m log m and not as m².
    """
    shuffled = np.random.RandomState(seed).permutation(len(states))
    sample = states[shuffled[: STATES_PER_CENTRE * count]]
    points, centres = metric.embed(sample), sample[:count].copy()
    for _ in range(ITERATIONS):
        nearest = find_neighbours(centre_tree(metric.embed(centres)), points, 1).index[:, 0]
        pulls = [np.bincount(nearest, column, count) for column in (sample - centres[nearest]).T]
        centres += np.transpose(pulls / np.bincount(nearest, minlength=count).clip(min=1))
    return centres
