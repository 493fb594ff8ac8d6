"""Values and actions at given states."""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from rkrl_lab._types import Array
from rkrl_lab.agent.fitted import Fit
from rkrl_lab.agent.space import NearSites
from rkrl_lab.data.columns import as_named
from rkrl_lab.solver.averager import Neighbours, find_neighbours
from rkrl_lab.solver.bellman import action_values, shift_mass
from rkrl_lab.solver.caution import extra_budget, prefer_logged


class Fitted(Protocol):
    @property
    def _fit(self) -> Fit: ...


@dataclass(frozen=True)
class WorstCase:
    """The samples that stand for one state and action, nearest first."""

    samples: Array  # row numbers in the data; the first stands for its equals
    targets: Array  # z
    nominal: Array  # Ψ's weights
    worst: Array  # the adversary's

    @property
    def mass_moved(self) -> float:
        return float(np.abs(self.worst - self.nominal).sum() / 2)

    @property
    def value_lost(self) -> float:
        return max(0.0, float((self.nominal - self.worst) @ self.targets))


class FixedStates:
    """Fixed states, whose neighbours are found once.

    It serves every refit of `agent` that changes only β, γ, caution or a bandwidth. After other
    changes, an `earlier` probe of the same states may still know their nearest samples.
    """

    def __init__(
        self, agent: Fitted, states: ArrayLike, earlier: "FixedStates | None" = None
    ) -> None:
        self._first = fit = agent._fit
        self._points = fit.space.metric.embed(
            as_named("states", states, fit.samples.data.state_names)
        )
        self._phi: Neighbours | None = None
        self._psi: dict[int, NearSites] = {}  # by K
        same_space = earlier and earlier._first.space is fit.space
        if earlier and same_space and np.array_equal(earlier._points, self._points):
            wanted = (1, fit.settings.model_neighbors)
            self._psi = {k: near for k, near in earlier._psi.items() if k in wanted}

    def serves(self, agent: Fitted) -> bool:
        return agent._fit.neighbourhoods is self._first.neighbourhoods

    def value(self, agent: Fitted) -> Array:
        return self._unless_unknown(self._served(agent).value(self._representatives))

    def q_values(self, agent: Fitted) -> Array:
        fit, near = self._served(agent), self._sites
        extra, offered = near.ball(fit.settings.caution)
        psi = fit.space.weigh(near, fit.kernels.sigma_psi)
        q = action_values(psi, fit.site_targets(near.sites), extra)
        q[~offered] = -np.inf
        return self._unless_unknown(q)

    def actions(self, agent: Fitted) -> Array:
        """The number of the best action. Ties go to the one logged nearest, then the first."""
        q, fit = self.q_values(agent), agent._fit
        if fit.settings.caution:
            prefer_logged(q, self._sites.distance, fit.resolution)
        best = q.max(axis=1, keepdims=True)
        return (q >= best - 1e-14 * abs(best)).argmax(axis=1)  # rounding alone breaks no tie

    def worst_case(self, agent: Fitted, action: int, at: int = 0) -> WorstCase:
        """At one of the states."""
        fit, near = self._served(agent), self._sites
        found = np.isfinite(near.distance[at, action])
        if not found[0] or np.isnan(self._unless_unknown(np.zeros(len(self._points)))[at]):
            raise ValueError("The log never took this action in this state: it has no outcomes.")
        numbers, sizes = fit.samples.outcomes(near.sites[at, action][found])
        psi = fit.space.weigh(near, fit.kernels.sigma_psi)[at, action][found]
        nominal, z = psi.repeat(sizes) * fit.samples.shares[numbers], fit.targets(numbers)
        extra, worst = extra_budget(near.rho[at, action], fit.settings.caution), nominal.copy()
        shift_mass(worst, z, fit.settings.beta + extra)
        return WorstCase(fit.samples.rows[numbers], z, nominal, worst)

    @property
    def nearest_representative(self) -> Array:
        return self._representatives.index[:, 0]

    @cached_property
    def gap(self) -> Array:
        """The distance to the nearest sample, in automatic bandwidths or a table's spacings."""
        fit = self._first
        if fit.is_table:
            tree = fit.representatives.tree
            spacing = np.median(find_neighbours(tree, tree.data, 2).distance[:, -1]) or 1
            return self._representatives.distance[:, 0] / spacing
        spacing = max(fit.neighbourhoods.model_spacing, fit.neighbourhoods.value_spacing)
        return self._near(1).distance.min(axis=(1, 2)) / spacing

    # Not cached_property: in Python 3.11 its lock would make all threads' searches take turns.

    @property
    def _representatives(self) -> Neighbours:
        self._phi = self._phi or self._first.near_representatives(self._points)
        return self._phi

    @property
    def _sites(self) -> NearSites:
        return self._near(self._first.settings.model_neighbors)

    def _near(self, k: int) -> NearSites:
        if k not in self._psi:
            self._psi[k] = self._first.space.near(self._points, k)
        return self._psi[k]

    def _served(self, agent: Fitted) -> Fit:
        if not self.serves(agent):
            raise ValueError("These neighbours were found for another fit: find them again.")
        return agent._fit

    def _unless_unknown(self, values: Array) -> Array:
        """Where states are names, nothing is known of one that the log lacks."""
        if isinstance(metric := self._first.settings.metric, str) and metric == "discrete":
            values[self._representatives.distance[:, 0] > 0] = np.nan
        return values
