"""Two guards for the thin edges of a noisy log, where caution.py's larger ball is all but off.

One lucky sample that leads back to itself must not pass for a steady income. And a policy that
steps out of the data must not borrow a good value from inside them, and keep walking.
"""

from collections.abc import Callable

import numpy as np

from rkrl_lab._types import Array

FEW = 10  # samples
ONE_SIDED = 0.9  # the length of their mean offset, as a share of their mean distance


def lone_sample_budget(psi: Array, sites: Array, weights: Array) -> Array:
    """1/n² where Ψ's effective number of samples n is under a few: half the mass of a lone one."""
    n = 1 / (psi**2 * weights.min() / weights[sites]).sum(axis=2)
    return np.where(n < FEW, 1 / n**2, 0)


def beyond_edge(
    points: Array, sites: Array, distance: Array, locate: Callable[[Array], Array]
) -> Array:
    """[state, action]: a few samples of another action are nearer than any of this one, and its
    own nearest all lie to one side. A rare action's lie all round, so it is kept."""
    rival = distance[:, :, FEW - 1 : FEW].min(axis=(1, 2), initial=np.inf)
    beyond = distance[:, :, 0] > rival[:, None]
    if beyond.any():
        nearest = sites[beyond, :FEW]
        offsets = locate(nearest.ravel()).reshape(*nearest.shape, -1)
        offsets -= points[beyond.nonzero()[0], None]
        reach = np.linalg.norm(offsets, axis=2).mean(axis=1)
        beyond[beyond.copy()] = np.linalg.norm(offsets.mean(axis=1), axis=1) > ONE_SIDED * reach
    return beyond
