"""A fit as a chain: data → space → representatives → neighbourhoods → kernels → solution.

Each link is built from the one before and a few settings, and never changes afterwards.
So a refit keeps every link up to the first whose settings differ.
"""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial import cKDTree

from rkrl_lab._types import Array
from rkrl_lab.data.columns import as_states
from rkrl_lab.data.transitions import Transitions
from rkrl_lab.solver import bellman
from rkrl_lab.solver.averager import (
    Neighbours,
    automatic_bandwidth,
    find_neighbours,
    gaussian_weights,
)
from rkrl_lab.solver.metric import Metric, fit_metric
from rkrl_lab.solver.representatives import choose_representatives


class Space:
    """The samples as points in the metric's space, searchable action by action."""

    settings = ("metric",)

    def __init__(self, data: Transitions, metric: Any) -> None:
        self.data = data
        # Sorting undoes the order of the rows. A fixed shuffle then makes the choice among
        # tied samples a fair draw, which favours no reward and no next state.
        keys = (data.rewards, data.terminated, *data.next_states.T, data.actions, *data.states.T)
        self.order = np.lexsort(keys)
        self.metric = metric if isinstance(metric, Metric) else fit_metric(metric, data, self.order)
        self.rows: list[Array] = []
        self.trees: list[cKDTree] = []
        actions = data.actions[self.order]
        for label in data.action_labels:
            rows = np.random.RandomState(0).permutation(self.order[actions == label])
            points = self.metric.embed(data.states[rows])
            # A simulator tries all actions from the same states, and one search serves them.
            shared = self.trees and np.array_equal(points, self.trees[-1].data)
            self.trees.append(self.trees[-1] if shared else cKDTree(points))
            self.rows.append(rows.astype(np.uint32))

    def distinct_states(self) -> Array:
        states = self.data.states[self.order]
        return states[np.r_[True, (states[1:] != states[:-1]).any(axis=1)]]

    def nearest_samples(self, points: Array, k: int) -> Iterator[Neighbours]:
        """Ψ's neighbours as row numbers, for one action after another."""
        for a, tree in enumerate(self.trees):
            if a == 0 or tree is not self.trees[a - 1]:
                found = find_neighbours(tree, points, k)
            yield Neighbours(self.rows[a].take(found.index), found.distance)


class Representatives:
    """The m states that carry the weights w."""

    settings = ("representatives", "random_state")

    def __init__(self, space: Space, representatives: Any, random_state: int) -> None:
        self.space = space
        if np.ndim(representatives) == 0:
            states = space.distinct_states()
            self.states = choose_representatives(
                states, space.metric, representatives, random_state
            )
        else:
            width = space.data.states.shape[1]
            self.states = as_states("representatives", representatives, width)
        self.states.flags.writeable = False
        self.tree = cKDTree(space.metric.embed(self.states))


class Neighbourhoods:
    """Who neighbours whom, and the automatic bandwidths that follow from it."""

    settings = ("value_neighbors", "model_neighbors")

    def __init__(self, representatives: Representatives, k_phi: int, k_psi: int) -> None:
        space, tree = representatives.space, representatives.tree
        self.data = space.data
        self.phi = find_neighbours(tree, space.metric.embed(self.data.next_states), k_phi)
        by_action = list(space.nearest_samples(tree.data, k_psi))
        farthest = np.concatenate([near.distance[:, -1] for near in by_action])
        self.psi = _side_by_side(by_action)
        distance = self.psi.distance
        self.h_phi = automatic_bandwidth(self.phi.distance[:, 0], self.phi.distance)
        self.h_psi = automatic_bandwidth(farthest, distance)

        # A solve reads only the samples near some representative: pack them as it meets them.
        used, first, place = np.unique(self.psi.index, return_index=True, return_inverse=True)
        packing = first.argsort()
        self.used = used[packing]
        self.packed_psi_index = packing.argsort()[place].reshape(distance.shape).astype(np.uint32)


def _side_by_side(by_action: list[Neighbours]) -> Neighbours:
    """One [representative, action, K] table. Short rows repeat a sample, infinitely far away."""
    width = max(near.index.shape[1] for near in by_action)
    index, distance = [], []
    for near in by_action:
        missing = (0, 0), (0, width - near.index.shape[1])
        index.append(np.pad(near.index, missing, "edge"))
        distance.append(np.pad(near.distance, missing, constant_values=np.inf))
    return Neighbours(np.stack(index, axis=1), np.stack(distance, axis=1))


class Kernels:
    """The weights of Φ and Ψ."""

    settings = (
        "value_bandwidth",
        "value_bandwidth_scale",
        "model_bandwidth",
        "model_bandwidth_scale",
    )

    def __init__(
        self,
        near: Neighbourhoods,
        sigma_phi: float | None,
        phi_scale: float,
        sigma_psi: float | None,
        psi_scale: float,
    ) -> None:
        sigmas = (sigma_phi or near.h_phi) * phi_scale, (sigma_psi or near.h_psi) * psi_scale
        self.sigma_phi, self.sigma_psi = np.clip(sigmas, 1e-300, 1e300).tolist()
        phi = gaussian_weights(near.phi.distance, self.sigma_phi)
        by_sample = near.data.rewards.copy(), 1.0 - near.data.terminated, near.phi.index, phi
        shape = near.psi.distance.shape
        psi = gaussian_weights(near.psi.distance.reshape(-1, shape[2]), self.sigma_psi).reshape(
            shape
        )
        self.whole = bellman.Model(*by_sample, near.psi.index, psi)
        packed = (table[near.used] for table in by_sample)
        self.packed = bellman.Model._make([*packed, near.packed_psi_index, psi])


class Solution:
    """w*, and the certified bound on its error."""

    settings = ("beta", "gamma", "tol")

    def __init__(
        self,
        kernels: Kernels,
        beta: float,
        gamma: float,
        tol: float,
        saved: tuple[Array, float] | None = None,
    ) -> None:
        self.kernels, self.gamma = kernels, float(gamma)
        tol *= min(1, 1e3 * np.abs(kernels.packed.rewards).max())  # tiny rewards count too
        self.weights, self.error = saved or bellman.solve(
            kernels.packed, float(beta), self.gamma, tol
        )
        self.weights.flags.writeable = False

    @cached_property
    def targets(self) -> Array:
        """z(w*) for every sample. With it, acting takes one search for neighbours."""
        return bellman.targets(self.kernels.whole, self.weights.copy(), self.gamma)


LINKS: tuple[Any, ...] = (Space, Representatives, Neighbourhoods, Kernels, Solution)
SETTINGS = tuple(name for link in LINKS for name in link.settings)


class Chain(NamedTuple):
    space: Space
    representatives: Representatives
    neighbourhoods: Neighbourhoods
    kernels: Kernels
    solution: Solution
    settings: Mapping[str, Any]


def build_chain(data: Transitions, settings: Mapping[str, Any], earlier: Chain | None) -> Chain:
    """Fit, keeping what is still right of an earlier fit to the same data."""
    links: list[Any] = [data]
    for position, link in enumerate(LINKS):
        values = [settings[name] for name in link.settings]
        if earlier and all(np.array_equal(settings[n], earlier.settings[n]) for n in link.settings):
            links.append(earlier[position])
        else:
            earlier = None
            links.append(link(links[-1], *values))
    return Chain._make([*links[1:], settings])
