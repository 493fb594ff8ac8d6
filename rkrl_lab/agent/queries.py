"""Asking a fit about given states."""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rkrl_lab._types import Array
from rkrl_lab.agent.choices import are_names
from rkrl_lab.data.containers import as_frame
from rkrl_lab.solver.adversary import shift_mass
from rkrl_lab.solver.averager import Neighbours, find_neighbours
from rkrl_lab.solver.policy import Policy
from rkrl_lab.solver.space import NearSites
from rkrl_lab.solver.tables import TablePolicy


class Fitted(Protocol):
    @property
    def _policy(self) -> Policy: ...


def unless_unknown(policy: Policy, points: Array, values: Array) -> Array:
    """Where states are names, nothing is known of one that the log lacks."""
    if are_names(policy.space.samples, policy.settings.metric):
        values[policy.near_representatives(points).distance[:, 0] > 0] = np.nan
    return values


def as_mask(allowed: ArrayLike, rows: int, labels: Array) -> Array:
    """Which actions each state allows, from booleans or from Gymnasium's masks of 0 and 1."""
    if isinstance(allowed, pd.Series):
        allowed = allowed.to_dict()
    if (frame := as_frame(allowed)) is not None:  # named columns are read by name, as states are
        if set(frame.columns) != set(labels.tolist()):
            raise ValueError(f"allowed has the columns {[*frame]}, not {labels.tolist()}.")
        allowed = frame[labels.tolist()].squeeze(axis=0)
    mask, shape = np.asarray(allowed), (rows, len(labels))
    if mask.shape not in (shape, shape[1:]) or not np.isin(mask, (0, 1)).all():
        raise ValueError(
            f"allowed must be booleans of shape {shape}, one a state and action, in the order of "
            f"data_.action_labels. It has the shape {mask.shape} and the type {mask.dtype}."
        )
    mask = np.broadcast_to(mask.astype(bool), shape)
    if not mask.any(axis=1).all():
        raise ValueError(f"allowed, row {mask.any(axis=1).argmin()}, allows no action.")
    return mask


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

    It serves every refit of `agent` that changes only β, γ, caution or a bandwidth.
    """

    def __init__(self, agent: Fitted, states: ArrayLike) -> None:
        self._first = fit = agent._policy
        self._points = fit.space.metric.embed(fit.space.samples.data.read_states(states))
        self._phi: Neighbours | None = None
        self._psi: dict[int, NearSites] = {}  # by K

    def serves(self, agent: Fitted) -> bool:
        return agent._policy.neighbourhoods is self._first.neighbourhoods

    def value(self, agent: Fitted) -> Array:
        policy = self._served(agent)
        return unless_unknown(policy, self._points, policy.value(self._representatives))

    def q_values(self, agent: Fitted) -> Array:
        policy = self._served(agent)
        return unless_unknown(policy, self._points, policy.q_values(self._sites))

    def actions(self, agent: Fitted) -> Array:
        """The number of the best action in each state."""
        return self._served(agent).actions(self._sites)

    def worst_case(self, agent: Fitted, action: int, at: int = 0) -> WorstCase:
        """At one of the states."""
        policy, near = self._served(agent), NearSites._make(part[[at]] for part in self._sites)
        space, samples, found = (
            policy.space,
            policy.space.samples,
            near.distance[0, action] < np.inf,
        )
        if not found[0] or np.isnan(unless_unknown(policy, self._points[[at]], np.zeros(1))[0]):
            raise ValueError("The log never took this action in this state: it has no outcomes.")
        numbers, sizes = samples.outcomes(near.sites[0, action][found])
        psi, z = space.psi(near, policy.bandwidths.psi), policy.targets(numbers)
        nominal = psi[0, action][found].repeat(sizes) * samples.shares[numbers]
        extra, worst = space.ball(near, psi, policy.settings)[0][0, action], nominal.copy()
        shift_mass(worst, z, float(policy.settings.beta + extra))
        return WorstCase(samples.rows[numbers], z, nominal, worst)

    @property
    def nearest_representative(self) -> Array:
        return self._representatives.index[:, 0]

    @cached_property
    def gap(self) -> Array:
        """The distance to the nearest sample, in automatic bandwidths or a table's spacings."""
        fit = self._first
        if isinstance(fit, TablePolicy):
            tree = fit.representatives.tree
            spacing = np.median(find_neighbours(tree, tree.data, 2).distance[:, -1]) or 1
            return self._representatives.distance[:, 0] / spacing
        spacing = max(fit.neighbourhoods.spacing)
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

    def _served(self, agent: Fitted) -> Policy:
        if not self.serves(agent):
            raise ValueError("These neighbours were found for another fit: find them again.")
        return agent._policy
