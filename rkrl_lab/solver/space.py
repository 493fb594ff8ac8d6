"""The samples as points in the metric's space, and Ψ at any state."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree

from rkrl_lab._jit import jit
from rkrl_lab._types import Array
from rkrl_lab.data.samples import Samples
from rkrl_lab.solver.averager import Neighbours, find_neighbours, gaussian_weights
from rkrl_lab.solver.caution import extra_budget, thinness
from rkrl_lab.solver.edges import lone_sample_budget
from rkrl_lab.solver.metric import Metric
from rkrl_lab.solver.settings import AgentSettings


class NearSites(NamedTuple):
    """Ψ's neighbours of some states. Short rows repeat their first site, infinitely far away."""

    points: Array  # the states, in the metric's space
    sites: Array  # [state, action, K]
    distance: Array
    rho: Array  # [state, action], for caution.py
    in_reach: Array


class Space:
    """Finds the sites, or logged pairs of a state and an action, that stand for a state."""

    def __init__(self, samples: Samples, metric: Metric) -> None:
        self.samples, self.metric = samples, metric
        self._sites, self._trees = list[Array](), list[cKDTree]()
        for action in range(samples.n_actions):
            # A fixed shuffle makes the choice among equally distant sites a fair draw.
            sites = np.flatnonzero(samples.site_actions == action).astype(np.uint32)
            self._sites.append(np.random.RandomState(0).permutation(sites))
            # The paper's data try every action from each state, and one search serves them all.
            shared = self._trees if samples.is_complete else []
            self._trees.append(shared[0] if shared else cKDTree(self.points(self._sites[-1])))

    def points(self, sites: Array) -> Array:
        samples = self.samples
        return self.metric.embed(samples.data.states.take(samples.rows[samples.starts[sites]], 0))

    def nearest(self, action: int, points: Array, k: int) -> Neighbours:
        """The k nearest sites of one action."""
        index, distance = find_neighbours(self._trees[action], points, k)
        return Neighbours(self._sites[action].take(index), distance)

    def near(self, points: Array, k: int) -> NearSites:
        """For each action, the k nearest samples and all that share a state with one of them."""
        shape = len(points), len(self._trees), min(k, max(map(len, self._sites)))
        sites, distance = np.zeros(shape, np.uint32), np.full(shape, np.inf)
        for a, tree in enumerate(self._trees):
            if tree.n:
                if a == 0 or not self.samples.is_complete:
                    found = find_neighbours(tree, points, k)
                sites[:, a, : tree.n] = self._sites[a].take(found.index)
                distance[:, a, : tree.n] = found.distance
        if self.samples.is_complete:
            return NearSites(points, sites, distance, np.zeros(shape[:2]), np.ones(shape[:2], bool))
        counts = _trim(sites, distance, self.samples.starts, k)
        return NearSites(points, sites, distance, *thinness(distance, counts))

    def psi(self, near: NearSites, bandwidth: float) -> Array:
        """Ψ over sites: the Gaussian kernel, times the weight of the rows logged there."""
        rows = near.distance.reshape(-1, near.distance.shape[2])
        psi = gaussian_weights(rows, bandwidth).reshape(near.distance.shape)
        if not self.samples.is_even:
            psi *= self.samples.site_weights[near.sites]
            psi /= psi.sum(axis=2, keepdims=True)
        return psi

    def ball(self, near: NearSites, psi: Array, settings: AgentSettings) -> tuple[Array, Array]:
        """The adversary's budget on top of β, and whether each action is offered."""
        offered = near.in_reach if settings.caution else np.isfinite(near.distance[:, :, 0])
        extra = extra_budget(near.rho, settings.caution)
        if settings.guards_edges and settings.beta:
            extra += lone_sample_budget(psi, near.sites, self.samples.site_weights)
        return extra, offered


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
