"""A finished fit, and which of its stages a refit may keep."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rkrl_lab._types import Array
from rkrl_lab.agent.model import Model, make_model
from rkrl_lab.agent.settings import STAGE_SETTINGS, Settings
from rkrl_lab.agent.space import Space, Table
from rkrl_lab.agent.stages import Kernels, Neighbourhoods, Representatives, Solution
from rkrl_lab.data.samples import Samples
from rkrl_lab.solver import bellman
from rkrl_lab.solver.averager import Neighbours, average, find_neighbours, gaussian_weights


class Kept(NamedTuple):
    """The stages that need not be made again."""

    space: Space | None = None
    representatives: Representatives | None = None
    neighbourhoods: Neighbourhoods | None = None
    kernels: Kernels | None = None
    solution: Solution | None = None


@dataclass(frozen=True, eq=False)
class Fit:
    settings: Settings
    space: Space
    representatives: Representatives
    neighbourhoods: Neighbourhoods
    kernels: Kernels
    solution: Solution

    def __post_init__(self) -> None:
        weights, m = self.solution.weights, len(self.representatives.states)
        if len(weights) != m:
            raise ValueError(f"There must be one weight a representative: {m}, not {len(weights)}.")
        weights.flags.writeable = False

    @cached_property
    def model(self) -> Model:
        return make_model(self.space, self.representatives, self.neighbourhoods, self.kernels)

    @property
    def samples(self) -> Samples:
        return self.space.samples

    @property
    def is_table(self) -> bool:
        return isinstance(self.space, Table)

    @cached_property
    def resolution(self) -> float:
        """Values that differ by less than this may be equal."""
        weights, error = self.solution
        return float(max(2 * np.nan_to_num(error), 1e-8 * np.abs(weights).max()))

    def kept_by(self, settings: Settings) -> Kept:
        """Every stage before the first that reads a changed setting."""
        kept = {}
        for stage, names in STAGE_SETTINGS.items():
            if not all(
                np.array_equal(getattr(settings, n), getattr(self.settings, n)) for n in names
            ):
                break
            kept[stage] = getattr(self, stage)
        return Kept(**kept)

    def near_representatives(self, points: Array) -> Neighbours:
        """Φ's neighbours."""
        k = self.neighbourhoods.phi.index.shape[1]
        return find_neighbours(self.representatives.tree, points, k)

    def value(self, near: Neighbours) -> Array:
        phi = gaussian_weights(near.distance, self.kernels.sigma_phi)
        return average(phi, near.index, self.solution.weights)

    def targets(self, numbers: Array) -> Array:
        """z(w*) of these samples. Those that the fit had no use for are found on first use."""
        z, data = self._targets, self.samples.data
        if len(missing := numbers[np.isnan(z[numbers])]):
            rows = self.samples.rows[missing]
            points = self.space.metric.embed(self.samples.next_states(rows))
            ahead = self.value(self.near_representatives(points))
            z[missing] = data.rewards[rows] + self.settings.gamma * ~data.terminated[rows] * ahead
        return z[numbers]

    def site_targets(self, sites: Array) -> Array:
        """The mean of z(w*) at these sites. With it, acting costs the same at any repeats."""
        z = self._site_targets.take(sites)
        if (unknown := np.isnan(z)).any():
            missing = np.unique(sites[unknown])
            numbers, sizes = self.samples.outcomes(missing)
            parts = self.samples.shares[numbers] * self.targets(numbers)
            self._site_targets[missing] = np.add.reduceat(parts, sizes.cumsum() - sizes)
            z = self._site_targets.take(sites)
        return z

    @cached_property
    def _targets(self) -> Array:
        z, w = np.full(len(self.samples), np.nan), self.solution.weights.copy()
        z[self.neighbourhoods.packed] = bellman.targets(self.kernels.model, w, self.settings.gamma)
        return z

    @cached_property
    def _site_targets(self) -> Array:
        if len(self.samples) == len(self.samples.site_states):
            return self._targets
        return np.add.reduceat(self.samples.shares * self._targets, self.samples.starts[:-1])
