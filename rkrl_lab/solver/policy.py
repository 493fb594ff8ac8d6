"""Values and actions at any state, from a solved model."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from rkrl_lab._types import Array
from rkrl_lab.solver import bellman
from rkrl_lab.solver.adversary import Rows, worst_cases
from rkrl_lab.solver.averager import Neighbours, find_neighbours, gaussian_weights
from rkrl_lab.solver.edges import beyond_edge
from rkrl_lab.solver.model import Bandwidths, Neighbourhoods
from rkrl_lab.solver.newton import Solution
from rkrl_lab.solver.representatives import Representatives
from rkrl_lab.solver.settings import AgentSettings
from rkrl_lab.solver.space import NearSites, Space
from rkrl_lab.solver.ties import follow_log


@dataclass(frozen=True, eq=False)
class Policy:
    """The steps of a fit. Its methods take neighbours, which a panel finds once for many fits."""

    settings: AgentSettings
    space: Space
    representatives: Representatives
    neighbourhoods: Neighbourhoods
    model: bellman.SparseModel
    bandwidths: Bandwidths
    solution: Solution

    def with_solution(self, solution: Solution) -> Self:
        """With weights that were saved, or that a subclass's own `solve` found."""
        if (n := len(solution.weights)) != (m := len(self.representatives.states)):
            raise ValueError(f"There must be one weight a representative: {m}, not {n}.")
        solution.weights.flags.writeable = False
        return replace(self, solution=solution)

    def near_representatives(self, points: Array) -> Neighbours:
        return find_neighbours(self.representatives.tree, points, self.model.phi.shape[1])

    def near_samples(self, points: Array) -> NearSites:
        return self.space.near(points, self.settings.model_neighbors)

    def value(self, near: Neighbours) -> Array:
        """v(s) = Φ(s)·w*."""
        phi = gaussian_weights(near.distance, self.bandwidths.phi)
        return np.einsum("ik,ik->i", phi, self.solution.weights.take(near.index))

    def q_values(self, near: NearSites, allowed: Array | None = None) -> Array:
        """Q(s, a) = Ψ_a(s)·z(w*), less what caution takes. β shapes only the values."""
        psi = self.space.psi(near, self.bandwidths.psi)
        extra, offered = self.space.ball(near, psi, self.settings)
        q, _ = worst_cases(Rows.even(near.sites, psi), self.site_targets(near.sites), extra, False)
        if self.settings.guards_edges:
            offered = offered & ~beyond_edge(*near[:3], locate=self.space.points)
        return np.where(offered if allowed is None else _obey(allowed, offered, near), q, -np.inf)

    def actions(self, near: NearSites, allowed: Array | None = None) -> Array:
        """The number of the best action. Ties go to the one logged nearest, then the first."""
        q = self.q_values(near, allowed)
        if self.settings.caution:
            q = follow_log(q, near.distance, self.resolution)
        best = q.max(axis=1, keepdims=True)
        is_best = q >= best - 1e-14 * abs(best)  # up to rounding
        return (is_best if allowed is None else is_best & allowed).argmax(axis=1)

    @cached_property
    def resolution(self) -> float:
        """Values that differ by less than this may be equal."""
        weights, error = self.solution
        return float(max(2 * np.nan_to_num(error), 1e-8 * np.abs(weights).max()))

    def targets(self, numbers: Array) -> Array:
        """z(w*) of these samples. Those that a large fit had no use for are found on first use."""
        z, samples = self._targets, self.space.samples
        if len(missing := numbers[np.isnan(z[numbers])]):
            points = self.space.metric.embed(samples.next_states(samples.rows[missing]))
            ahead = samples.continues[missing] * self.value(self.near_representatives(points))
            z[missing] = samples.rewards[missing] + self.settings.gamma * ahead
        return z[numbers]

    def site_targets(self, needed: Array) -> Array:
        """The mean of z(w*) at every site, with NaN for none of those `needed`."""
        if len(missing := needed[np.isnan(self._site_targets.take(needed))]):
            self._find_site_targets(np.unique(missing))
        return self._site_targets

    def _find_site_targets(self, sites: Array) -> None:
        numbers, sizes = self.space.samples.outcomes(sites)
        parts = self.space.samples.shares[numbers] * self.targets(numbers)
        self._site_targets[sites] = np.add.reduceat(parts, sizes.cumsum() - sizes)

    @cached_property
    def _targets(self) -> Array:
        z, w = np.full(len(self.space.samples), np.nan), self.solution.weights.copy()
        z[self.neighbourhoods.packed] = bellman.targets(self.model, w, self.settings.gamma)
        return z

    @cached_property
    def _site_targets(self) -> Array:
        return self.space.samples.by_site(self.space.samples.shares * self._targets)


def _obey(allowed: Array, offered: Array, near: NearSites) -> Array:
    """Where no action is both allowed and offered, the user's rule comes before caution."""
    has_choice = (offered & allowed).any(axis=1, keepdims=True)
    return allowed & np.where(has_choice, offered, np.isfinite(near.distance[:, :, 0]))
