"""The samples as points in the metric's space, searchable action by action."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree

from rkrl_lab._jit import jit
from rkrl_lab._types import Array
from rkrl_lab.data.samples import Samples
from rkrl_lab.solver.averager import find_neighbours, gaussian_weights
from rkrl_lab.solver.caution import extra_budget, thinness
from rkrl_lab.solver.metric import Metric


class NearSites(NamedTuple):
    """Ψ's neighbours of some states. Short rows repeat their first site, infinitely far away."""

    sites: Array  # [state, action, K]
    distance: Array
    rho: Array  # [state, action]
    in_reach: Array

    def ball(self, caution: float) -> tuple[Array, Array]:
        """The adversary's extra budget against each action, and whether the action is offered."""
        offered = self.in_reach if caution else np.isfinite(self.distance[:, :, 0])
        return extra_budget(self.rho, caution), offered


class Space:
    """Finds the sites that stand for a state and an action."""

    def __init__(self, samples: Samples, metric: Metric) -> None:
        self.samples, self.metric = samples, metric
        self._sites: list[Array] = []
        self._trees: list[cKDTree] = []
        for action in range(samples.n_actions):
            # A fixed shuffle makes the choice among equally distant sites a fair draw.
            sites = np.flatnonzero(samples.site_actions == action).astype(np.uint32)
            sites = sites[np.random.RandomState(0).permutation(len(sites))]
            points = metric.embed(samples.data.states.take(samples.rows[samples.starts[sites]], 0))
            # A simulator tries all actions from the same states, and one search serves them.
            shared = self._trees and np.array_equal(points, self._trees[-1].data)
            self._trees.append(self._trees[-1] if shared else cKDTree(points))
            self._sites.append(sites)

    def near(self, points: Array, k: int) -> NearSites:
        """For each action, the k nearest samples and all that share a state with one of them."""
        shape = len(points), len(self._trees), min(k, max(map(len, self._sites)))
        sites, distance = np.zeros(shape, np.uint32), np.full(shape, np.inf)
        for a, tree in enumerate(self._trees):
            if tree.n:
                if a == 0 or tree is not self._trees[a - 1]:
                    found = find_neighbours(tree, points, k)
                sites[:, a, : tree.n] = self._sites[a].take(found.index)
                distance[:, a, : tree.n] = found.distance
        counts = _trim(sites, distance, self.samples.starts, k)
        return NearSites(sites, distance, *thinness(distance, counts))

    def weigh(self, near: NearSites, bandwidth: float) -> Array:
        """Ψ over sites: the Gaussian kernel, times the weight of the rows logged there."""
        rows = near.distance.reshape(-1, near.distance.shape[2])
        psi = gaussian_weights(rows, bandwidth).reshape(near.distance.shape)
        if not self.samples.is_even:
            psi *= self.samples.site_weights[near.sites]
            psi /= psi.sum(axis=2, keepdims=True)
        return psi


class Table(Space):
    """The space of a log that is a table: a state stands for itself, and borrows from no other."""

    def __init__(self, samples: Samples, metric: Metric) -> None:
        self.samples, self.metric = samples, metric
        self._site = np.full((len(samples.visits), samples.n_actions), -1)
        self._site[samples.site_states, samples.site_actions] = range(len(samples.site_states))

    @cached_property
    def _tree(self) -> cKDTree:
        return cKDTree(self.samples.states())

    def near(self, points: Array, k: int) -> NearSites:
        return self.at(find_neighbours(self._tree, points, 1).index[:, 0])

    def at(self, states: Array) -> NearSites:
        """The sites of the distinct states with these numbers."""
        sites = self._site[states]
        logged = sites >= 0
        distance = np.where(logged, 0, np.inf)[..., None]
        return NearSites(sites.clip(min=0)[..., None], distance, np.zeros(sites.shape), logged)


@jit
def _trim(sites: Array, distance: Array, starts: Array, k: int) -> Array:
    """Drop the sites beyond the k-th sample, and count the samples that each of the rest gives."""
    counts = np.zeros(sites.shape, np.uint16)
    for i in range(sites.shape[0]):
        for a in range(sites.shape[1]):
            left = k
            for n in range(sites.shape[2]):
                if left == 0 or distance[i, a, n] == np.inf:
                    sites[i, a, n], distance[i, a, n] = sites[i, a, 0], np.inf
                else:
                    site = sites[i, a, n]
                    counts[i, a, n] = taken = min(left, starts[site + 1] - starts[site])
                    left -= taken
    return counts
