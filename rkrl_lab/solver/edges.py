"""No action is taken beyond the edge of its samples.

Under noise the larger ball of caution.py is all but off. Without this rule, a policy that steps
out of the data could borrow a good value from inside them, and keep walking.
"""

import numpy as np

from rkrl_lab._types import Array
from rkrl_lab.solver.space import NearSites, Space

FEW = 10  # samples
ONE_SIDED = 0.9  # the length of their mean offset, as a share of their mean distance


def beyond_edge(space: Space, near: NearSites) -> Array:
    """[state, action]: a few samples of another action are nearer than any of this one, and its
    own nearest all lie to one side. A rare action's lie all round, so it is kept."""
    rival = near.distance[:, :, FEW - 1 : FEW].min(axis=(1, 2), initial=np.inf)
    beyond = near.distance[:, :, 0] > rival[:, None]
    if beyond.any():
        sites = near.sites[beyond, :FEW]
        offsets = space.points(sites.ravel()).reshape(*sites.shape, -1)
        offsets -= near.points[beyond.nonzero()[0], None]
        distance = np.linalg.norm(offsets, axis=2).mean(axis=1)
        beyond[beyond.copy()] = np.linalg.norm(offsets.mean(axis=1), axis=1) > ONE_SIDED * distance
    return beyond
