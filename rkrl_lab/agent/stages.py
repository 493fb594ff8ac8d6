"""The five stages of a fit. Each is made from those before it, and never changes afterwards."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial import cKDTree

from rkrl_lab import _checks
from rkrl_lab._types import Array
from rkrl_lab.agent.metrics import fit_metric, tame_rows
from rkrl_lab.agent.space import NearSites, Space, Table
from rkrl_lab.data.samples import Samples
from rkrl_lab.solver import newton
from rkrl_lab.solver.averager import (
    Neighbours,
    automatic_bandwidth,
    find_neighbours,
    gaussian_weights,
)
from rkrl_lab.solver.bellman import SparseModel
from rkrl_lab.solver.representatives import centre_tree, default_count, k_means

LARGE = 200_000  # samples, beyond which Φ is found only for those that something reads


class Representatives(NamedTuple):
    states: Array
    tree: cKDTree


class Neighbourhoods(NamedTuple):
    """Who neighbours whom. A solve reads only the samples near some representative, and is
    twice as fast with those packed at the front, in the order in which it meets them."""

    psi: NearSites  # of each representative
    packed: Array  # sample numbers
    n_read: int
    psi_index: Array  # of the packed samples, for each outcome of each of Ψ's sites
    phi: Neighbours  # of each packed sample's next state
    rewards: Array
    continues: Array
    value_spacing: float  # the automatic bandwidths
    model_spacing: float


class Kernels(NamedTuple):
    model: SparseModel
    sigma_phi: float
    sigma_psi: float


class Solution(NamedTuple):
    weights: Array
    error: float  # a certified bound on ‖w - w*‖∞


def place_samples(samples: Samples, *, metric: str | Array, as_table: bool) -> Space:
    """1. Decide what counts as near."""
    if as_table:
        return Table(samples, fit_metric(samples, "discrete"))
    return Space(samples, fit_metric(samples, metric))


def choose_representatives(
    space: Space, *, given: int | Array | None, seed: int
) -> Representatives:
    """2. Choose the m states that carry the weights w."""
    if isinstance(given, np.ndarray):
        chosen = given
    elif isinstance(space, Table):
        chosen = space.samples.states()
    else:
        states = space.samples.states()
        count, tame = given or default_count(len(states)), states[tame_rows(states)]
        chosen = k_means(tame if count <= len(tame) else states, space.metric, count, seed)
    chosen.flags.writeable = False
    return Representatives(chosen, centre_tree(space.metric.embed(chosen)))


def find_neighbourhoods(
    space: Space,
    representatives: Representatives,
    *,
    k_phi: int,
    k_psi: int,
    value_spacing: float | None = None,
) -> Neighbourhoods:
    """3. Find the samples near each representative, and the representatives near each s'."""
    if isinstance(space, Table):
        return _table_neighbourhoods(space)
    samples, data, tree = space.samples, space.samples.data, representatives.tree
    psi = space.near(tree.data, k_psi)
    found = np.isfinite(psi.distance)
    sites = psi.sites[found]
    entries = int(np.diff(samples.starts)[sites].sum())
    _checks.check_limit("outcomes near the representatives", entries, _checks.MAX_TABLE_ENTRIES)
    psi_index, read = pd.factorize(samples.outcomes(sites)[0])
    packed = read if len(samples) > LARGE else pd.unique(np.r_[read, : len(samples)])

    rows = samples.rows[packed]
    phi = find_neighbours(tree, space.metric.embed(samples.next_states(rows)), k_phi)
    goes_on = ~data.terminated[rows]
    if value_spacing is None:
        spacing = phi.distance[goes_on, 0]
        if len(packed) < len(samples):
            spacing = _with_unread(space, tree, read, spacing)
        value_spacing = automatic_bandwidth(spacing, phi.distance[goes_on])
    model_spacing = automatic_bandwidth(psi.distance.max(2, where=found, initial=0), psi.distance)
    by_sample = phi, data.rewards[rows], goes_on.astype(float)
    return Neighbourhoods(
        psi,
        packed,
        len(read),
        psi_index.astype(np.uint32),
        *by_sample,
        value_spacing,
        model_spacing,
    )


def _with_unread(space: Space, tree: cKDTree, read: Array, spacing: Array) -> Array:
    """Add the spacings of the samples that no solve reads, as far as their median needs them."""
    data, rows = space.samples.data, np.delete(space.samples.rows, read)
    points = space.metric.embed(data.next_states.take(rows[~data.terminated[rows]], axis=0))
    trial = np.r_[spacing[::100], find_neighbours(tree, points[::100], 1).distance[:, 0]]
    for within in (np.quantile(np.r_[trial[trial > 0], 0], 0.55), np.inf):
        every = np.r_[spacing, find_neighbours(tree, points, 1, within).distance[:, 0]]
        if np.sum((every > 0) & (every < within)) > np.sum(every > 0) / 2:
            break
    return every


def _table_neighbourhoods(table: Table) -> Neighbourhoods:
    samples, data = table.samples, table.samples.data
    successors, rewards = samples.successors.copy(), data.rewards[samples.rows]
    goes_on = ~data.terminated[samples.rows]
    # Nothing is known of a state that no row starts from, so a step there must not look good:
    # one that costs is taken to stay where it was, and one that pays to end the episode.
    unknown = np.flatnonzero(successors < 0)
    successors[unknown] = samples.site_states[samples.starts.searchsorted(unknown, "right") - 1]
    goes_on[unknown] &= rewards[unknown] < 0
    phi = Neighbours(successors.astype(np.uint32)[:, None], np.zeros((len(samples), 1)))
    psi, every = table.at(np.arange(len(samples.visits))), np.arange(len(samples), dtype=np.uint32)
    return Neighbourhoods(psi, every, len(every), every, phi, rewards, goes_on.astype(float), 0, 0)


def weigh_neighbours(
    space: Space, near: Neighbourhoods, *, sigma_phi: float, sigma_psi: float, caution: float
) -> Kernels:
    """4. Turn distances into Φ and Ψ, and thin data into a larger ball."""
    sigma_phi, sigma_psi = np.clip([sigma_phi, sigma_psi], 1e-300, 1e300).tolist()
    phi = gaussian_weights(near.phi.distance, sigma_phi)
    extra_budget, offered = near.psi.ball(caution)

    # A site's weight is shared among its outcomes.
    found, samples = np.isfinite(near.psi.distance), space.samples
    sizes = np.diff(samples.starts)[near.psi.sites] * found
    psi = space.weigh(near.psi, sigma_psi).ravel().repeat(sizes.ravel())
    psi *= samples.shares[near.packed][near.psi_index]
    lengths, psi_index = sizes.sum(axis=2).ravel(), near.psi_index
    if (lengths * ~offered.ravel()).any():
        kept = offered.ravel().repeat(lengths)
        psi, psi_index, lengths = psi[kept], psi_index[kept], lengths * offered.ravel()
    starts = np.r_[0, lengths.cumsum()].astype(np.uint32)
    by_sample = near.rewards, near.continues, near.phi.index, phi
    return Kernels(
        SparseModel(*by_sample, starts, psi_index, psi, extra_budget), sigma_phi, sigma_psi
    )


def solve(
    near: Neighbourhoods, kernels: Kernels, *, beta: float, gamma: float, tol: float
) -> Solution:
    """5. Find w*, the fixed point of the robust Bellman operator."""
    whole = kernels.model
    model = SparseModel._make([*(table[: near.n_read] for table in whole[:4]), *whole[4:]])
    tol *= min(1, 1e3 * np.abs(model.rewards).max())  # tiny rewards count too
    return Solution(*newton.solve(model, float(beta), float(gamma), tol))
