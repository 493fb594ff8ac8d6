"""Finding the actions that were never taken in such a state. The policy may not choose them.

Ψ always finds K samples of an action, however far away they are. But if a treatment is given only
at the second stage of a trial, its samples say nothing about the first stage. A policy that
trusted them could also walk out of the logged region, and expect the same rewards as inside it.
"""

import numpy as np

from rkrl_lab._types import Array
from rkrl_lab.offline.caution import Coverage
from rkrl_lab.offline.logger import LoggerModel
from rkrl_lab.solver.model_kernel import NearPairs

REACH = 2  # times the distance to the K-th sample of the best-covered action
SURROUNDED = 0.2  # nearest / farthest. Below this, the state is in the midst of the samples.


def was_tried(logger: LoggerModel, near: NearPairs, cover: Coverage) -> Array:
    """Mark the actions that the log has tried in such a state. The result has shape (n, A).

    The logger must have taken the action in the state's region, and its samples must be within
    reach. Each state keeps at least one action.
    """
    is_taken = ~logger.never_taken[logger.regions(near.states)]
    is_taken &= np.isfinite(cover.mean)
    tried = is_taken & _in_reach(near, cover)
    return np.where(tried.any(axis=1, keepdims=True), tried, is_taken)


def _in_reach(near: NearPairs, cover: Coverage) -> Array:
    """Mark the actions that have a sample within reach, or whose samples surround the state.

    The second test keeps an action that is rare everywhere, and so has no sample near any state.
    """
    best_covered = cover.mean.argmin(axis=1)
    reach = REACH * cover.kth[np.arange(len(best_covered)), best_covered]
    nearest = near.distance[:, :, 0]
    return (nearest <= reach[:, None]) | (nearest < SURROUNDED * cover.farthest)
