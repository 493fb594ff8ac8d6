"""Following the log on ties.

A good controller's log may hold no failure. All actions then tie, and the policy does as it did.
"""

import numpy as np

from rkrl_lab._types import Array


def follow_log(q: Array, distance: Array, resolution: float) -> Array:
    """Q, in which of the actions that tie for the best, only those logged nearest are left.

    The second nearest sample decides, since the nearest may be one of the controller's slips.
    """
    second = distance[:, :, :2][:, :, -1]
    second = np.where(second < np.inf, second, distance[:, :, 0])
    second[q < q.max(axis=1, keepdims=True) - resolution] = np.inf
    return np.where(second > second.min(axis=1, keepdims=True), -np.inf, q)
