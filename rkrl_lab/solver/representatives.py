"""Representative states: k-means centres of the sampled states."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree

from rkrl_lab._types import Array
from rkrl_lab.solver.averager import find_neighbours
from rkrl_lab.solver.far_cells import far_cells
from rkrl_lab.solver.metric import Metric
from rkrl_lab.solver.space import Space

DEFAULT_COUNT = 500
STATES_PER_CENTRE = 20
ITERATIONS = 6


class Representatives(NamedTuple):
    states: Array
    tree: cKDTree  # of their points in the metric's space


def choose_representatives(space: Space, given: int | Array | None, seed: int) -> Representatives:
    """The states that were given, or that many k-means centres."""
    if not isinstance(given, np.ndarray):
        states = space.samples.states()
        given = k_means(states, space.metric, given or default_count(len(states)), seed)
    given.flags.writeable = False
    return Representatives(given, centre_tree(space.metric.embed(given)))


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
    drawn, rest = np.split(shuffled, [STATES_PER_CENTRE * count])
    missed = rest[far_cells(states)[rest].any(axis=1)][:count]  # however rare, they draw a centre
    sample = states[np.r_[drawn, missed]]
    points, centres = metric.embed(sample), sample[:count].copy()
    for _ in range(ITERATIONS):
        nearest = find_neighbours(centre_tree(metric.embed(centres)), points, 1).index[:, 0]
        pulls = [np.bincount(nearest, column, count) for column in (sample - centres[nearest]).T]
        centres += np.transpose(pulls / np.bincount(nearest, minlength=count).clip(min=1))
    return centres
