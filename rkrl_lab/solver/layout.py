"""How the rewards, Φ and Ψ lie in memory. All of this file is for speed, and changes no result.

A solve reads only the samples that are near some representative state. It is twice as fast if
those stand together, in the order in which it meets them.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from rkrl_lab._types import Array
from rkrl_lab.data.samples import Samples
from rkrl_lab.solver.adversary import Distributions
from rkrl_lab.solver.averager import Neighbours
from rkrl_lab.solver.bellman import SparseModel
from rkrl_lab.solver.model_kernel import NearPairs, Psi

LARGE_LOG = 200_000  # samples


class SampleOrder(NamedTuple):
    """The samples for which a fit computes Φ: first those that Ψ uses, and then the others.

    Of the others, a large log keeps only an evenly spaced subset, such as every fifth sample.
    That is enough to measure Φ's bandwidth. `SolvedModel` computes the rest on demand.
    """

    samples: Array  # sample numbers, each at most once
    is_in_even_subset: Array  # for each of those
    psi_positions: Array  # for each sample of each of Ψ's lists, its position in `samples`


def order_samples(samples: Samples, near: NearPairs) -> SampleOrder:
    """Put the samples in the order in which a solve first meets them."""
    used = samples.of_pairs(near.pairs[np.isfinite(near.distance)])
    stride = 1 + (len(samples) - 1) // LARGE_LOG
    even_subset = np.arange(0, len(samples), stride)

    # factorize lists the distinct numbers by first appearance, and gives each one's place there.
    positions, distinct = pd.factorize(np.concatenate([used, even_subset]))
    return SampleOrder(
        samples=distinct,
        is_in_even_subset=distinct % stride == 0,
        psi_positions=positions[: len(used)].astype(np.uint32),
    )


def sparse_model(
    samples: Samples,
    order: SampleOrder,
    near: NearPairs,
    psi: Psi,
    near_next: Neighbours,
    phi: Array,
) -> SparseModel:
    """Gather the rewards, Φ and Ψ in the arrays that the Bellman operator reads."""
    return SparseModel(
        rewards=samples.rewards[order.samples],
        continues=samples.continues[order.samples].astype(float),
        phi_index=near_next.index,
        phi=phi,
        psi=_psi_over_samples(samples, order, near, psi),
        extra_budget=psi.extra_budget,
    )


def _psi_over_samples(
    samples: Samples, order: SampleOrder, near: NearPairs, psi: Psi
) -> Distributions:
    """Turn Ψ from distributions over pairs into distributions over samples."""
    # Divide each pair's weight among its samples.
    pair_sizes = np.where(np.isfinite(near.distance), samples.pair_sizes[near.pairs], 0)
    p = psi.weights.ravel().repeat(pair_sizes.ravel())
    p *= samples.probabilities[order.samples][order.psi_positions]
    positions = order.psi_positions

    # An action that is not offered gets an empty distribution.
    lengths = pair_sizes.sum(axis=2).ravel()
    offered = psi.offered.ravel()
    if not offered.all():
        is_kept = offered.repeat(lengths)
        p = p[is_kept]
        positions = positions[is_kept]
        lengths = np.where(offered, lengths, 0)
    return Distributions.from_lengths(lengths, positions, p)
