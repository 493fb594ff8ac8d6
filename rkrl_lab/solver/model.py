"""Φ and Ψ: first who neighbours whom, and then with what weight."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from rkrl_lab._types import Array
from rkrl_lab.solver.adversary import Rows
from rkrl_lab.solver.averager import (
    Neighbours,
    automatic_bandwidth,
    find_neighbours,
    gaussian_weights,
)
from rkrl_lab.solver.bellman import SparseModel
from rkrl_lab.solver.representatives import Representatives
from rkrl_lab.solver.settings import AgentSettings
from rkrl_lab.solver.space import NearSites, Space

LARGE = 200_000  # samples, beyond which Φ waits for those that no solve reads


class Bandwidths(NamedTuple):
    phi: float
    psi: float


class Neighbourhoods(NamedTuple):
    """A solve reads only the samples near some representative, and is twice as fast with those
    packed at the front, in the order in which it meets them."""

    psi: NearSites  # of each representative
    packed: Array  # sample numbers
    psi_samples: Array  # places in `packed`, for each outcome of each of Ψ's sites
    phi: Neighbours  # of each packed sample's next state
    spacing: Bandwidths  # the automatic ones


def find_neighbourhoods(space: Space, x: Representatives, k_phi: int, k_psi: int) -> Neighbourhoods:
    """The samples near each representative, and the representatives near each next state."""
    samples, psi = space.samples, space.near(x.tree.data, k_psi)
    found = np.isfinite(psi.distance)
    read, stride = samples.outcomes(psi.sites[found])[0], 1 + (len(samples) - 1) // LARGE
    places, packed = pd.factorize(np.r_[read, : len(samples) : stride])

    after = space.metric.embed(samples.next_states(samples.rows[packed]))
    phi = find_neighbours(x.tree, after, k_phi)
    ahead = phi.distance[samples.continues[packed] & (packed % stride == 0)]
    spacing = Bandwidths(
        automatic_bandwidth(ahead[:, 0], ahead),
        automatic_bandwidth(psi.distance.max(axis=2, where=found, initial=0), psi.distance),
    )
    return Neighbourhoods(psi, packed, places[: len(read)].astype(np.uint32), phi, spacing)


def weigh_neighbours(
    space: Space, near: Neighbourhoods, settings: AgentSettings
) -> tuple[SparseModel, Bandwidths]:
    """Turn distances into weights."""
    sigma_phi = (settings.value_bandwidth or near.spacing.phi) * settings.value_bandwidth_scale
    sigma_psi = (settings.model_bandwidth or near.spacing.psi) * settings.model_bandwidth_scale
    sigma = Bandwidths(*np.clip([sigma_phi, sigma_psi], 1e-300, 1e300).tolist())
    phi = gaussian_weights(near.phi.distance, sigma.phi)

    samples, by_site = space.samples, space.psi(near.psi, sigma.psi)
    extra_budget, offered = space.ball(near.psi, by_site, settings)
    sizes = np.diff(samples.starts)[near.psi.sites] * np.isfinite(near.psi.distance)
    p = by_site.ravel().repeat(sizes.ravel())
    p *= samples.shares[near.packed][near.psi_samples]  # a site's outcomes share its weight
    kept = slice(None) if offered.all() else offered.ravel().repeat(sizes.sum(axis=2).ravel())
    starts = np.r_[0, (sizes.sum(axis=2) * offered).cumsum()].astype(np.uint32)
    psi = Rows(starts, near.psi_samples[kept], p[kept])
    rewards, continues = samples.rewards[near.packed], samples.continues[near.packed] * 1.0
    return SparseModel(rewards, continues, near.phi.index, phi, psi, extra_budget), sigma
