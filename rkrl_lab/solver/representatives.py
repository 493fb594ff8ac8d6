"""Representative states: k-means centres of the sampled states."""

import numpy as np
from scipy.spatial import cKDTree

from rkrl_lab._types import Array
from rkrl_lab.solver.metric import Metric

DEFAULT_COUNT = 500
STATES_PER_CENTRE = 20
ITERATIONS = 6


def default_count(distinct_states: int) -> int:
    return min(DEFAULT_COUNT, distinct_states, max(100, distinct_states // 4))


def choose_representatives(
    states: Array, metric: Metric, count: int | None, random_state: int
) -> Array:
    """k-means in the metric's space, on a subsample of the distinct `states`.

    Lloyd's steps use a KD-tree, so their cost grows as m log m and not as m².
    """
    if count is None:
        count = default_count(len(states))
    if count > len(states):
        raise ValueError(
            f"representatives is {count:,}, but the data hold {len(states):,} distinct states."
        )
    sample = states[np.random.RandomState(random_state).permutation(len(states))]
    sample = sample[: STATES_PER_CENTRE * count]
    points, centres = metric.embed(sample), sample[:count].copy()
    for _ in range(ITERATIONS):
        nearest = cKDTree(metric.embed(centres)).query(points)[1]
        pull = np.zeros_like(centres)
        np.add.at(pull, nearest, sample - centres[nearest])
        centres += pull / np.bincount(nearest, minlength=count).clip(min=1)[:, None]
    return centres
