"""Caution: a larger ball for an action whose samples are far away.

The paper tries every action from every state, and a log does not. With d(a) the mean distance
from a state to the K nearest samples of action a,

    ρ(a) = d(a) / min_b d(b) - 1

says how much thinner the data are for a than for the best-covered action.
"""

import numpy as np

from rkrl_lab._jit import jit
from rkrl_lab._types import Array

CHANCE = 0.1  # a ρ this small is the luck of sampling
REACH = 2  # in distances to the best-covered action's K-th sample
ONE_SIDED = 0.2  # nearest / farthest, below which an action's samples surround the state


def extra_budget(rho: Array, caution: float) -> Array:
    """What the adversary may spend against an action, on top of β."""
    return np.minimum(caution * np.maximum(rho - CHANCE, 0), 2)


@jit
def thinness(distance: Array, counts: Array) -> tuple[Array, Array]:
    """ρ, and whether an action is offered at all, each as [state, action].

    `distance[i, a, k]` rises with k, and stands for `counts[i, a, k]` samples.
    """
    n, n_actions, K = distance.shape
    rho, offered = np.empty((n, n_actions)), np.empty((n, n_actions), np.bool_)
    mean, last, found = np.empty(n_actions), np.empty(n_actions), np.empty(n_actions)
    for i in range(n):
        most, farthest, best = 0.0, 0.0, 0
        for a in range(n_actions):
            mean[a] = last[a] = found[a] = 0.0
            for k in range(K):
                if counts[i, a, k] > 0:
                    mean[a] += counts[i, a, k] * distance[i, a, k]
                    found[a] += counts[i, a, k]
                    last[a] = distance[i, a, k]
            most, farthest = max(most, found[a]), max(farthest, last[a])
        for a in range(n_actions):  # an action with under K samples lacks the farthest ones
            mean[a] = (mean[a] + (most - found[a]) * farthest) / most if found[a] else np.inf
            best = a if mean[a] < mean[best] else best
        reach = REACH * (last[best] if found[best] == most else farthest)
        for a in range(n_actions):
            rho[i, a] = 0.0 if mean[a] == mean[best] else min(mean[a] / mean[best] - 1, 1e6)
            nearest = distance[i, a, 0]
            offered[i, a] = nearest <= reach or nearest < ONE_SIDED * last[a]
    return rho, offered
