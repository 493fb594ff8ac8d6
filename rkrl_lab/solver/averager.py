"""Kernel averagers: the K nearest points, with Gaussian weights that sum to 1."""

import os
from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree

from rkrl_lab._jit import jit
from rkrl_lab._types import Array

SHORT = 40_000  # neighbours, too few to repay the start of threads
BATCH = 250_000  # a longer search runs in parts, with a progress bar
THREADS = min(os.cpu_count() or 1, 8)


class Neighbours(NamedTuple):
    """For each query, its K nearest points, nearest first."""

    index: Array  # type: ignore[assignment]
    distance: Array


def find_neighbours(tree: cKDTree, queries: Array, k: int) -> Neighbours:
    """The k nearest of the tree's points, or all of them if there are fewer."""
    shape = len(queries), min(k, tree.n)
    if len(queries) > BATCH:
        return _in_parts(tree, queries, shape[1])
    threads = THREADS if len(queries) * max(k, 20) > SHORT else 1
    distance, index = tree.query(queries, shape[1], workers=threads)
    return Neighbours(index.reshape(shape).astype(np.uint32), distance.reshape(shape))


def _in_parts(tree: cKDTree, queries: Array, k: int) -> Neighbours:
    from tqdm.auto import tqdm

    found = Neighbours(np.empty((len(queries), k), np.uint32), np.empty((len(queries), k)))
    for start in tqdm(range(0, len(queries), BATCH), "Finding neighbours", leave=False, delay=2):
        part = slice(start, start + BATCH)
        found.index[part], found.distance[part] = find_neighbours(tree, queries[part], k)
    return found


@jit
def gaussian_weights(distance: Array, bandwidth: float) -> Array:
    """Rows proportional to exp(-d² / 2σ²), from rows of rising distances."""
    weights = np.empty(distance.shape)
    for i in range(len(distance)):
        total = weights[i, 0] = 1.0
        for k in range(1, distance.shape[1]):
            # Relative to the nearest point, so that a tiny σ gives that point and not 0/0.
            excess = (distance[i, k] - distance[i, 0]) * (distance[i, k] + distance[i, 0])
            weights[i, k] = np.exp(-0.5 * excess / bandwidth / bandwidth)
            total += weights[i, k]
        for k in range(distance.shape[1]):
            weights[i, k] /= total
    return weights


def automatic_bandwidth(spacing: Array, all_distances: Array) -> float:
    """The median of the positive spacings."""
    if (spacing > 0).any():
        return float(np.median(spacing[spacing > 0]))
    # On an exact grid there is nothing to smooth over: keep each state to itself.
    gaps = all_distances[(all_distances > 0) & np.isfinite(all_distances)]
    return float(gaps.min()) / 10 if gaps.size else 1.0


def averager_matrix(points: Array, queries: Array, k: int, bandwidth: float) -> Array:
    """The averager in full, one row a query and one column a point, for small examples."""
    near = find_neighbours(cKDTree(points), queries, k)
    matrix = np.zeros((len(queries), len(points)))
    np.put_along_axis(matrix, near.index, gaussian_weights(near.distance, float(bandwidth)), 1)
    return matrix
