"""Balancing Ψ, so that its samples lie evenly round the state.

Suppose that a heater was mostly on in cold rooms. Near 20°, the samples of "on" may then lie at
18°, 19° and 21°. Their plain average describes a room at 19.3°, and that error can be larger than
the gap between "on" and "off". So we give the sample at 21° more weight, until the mean is 20°.

In general, let x_k be the offset of neighbour k from the state, and p_k its kernel weight. We use

    q_k ∝ p_k exp(-t·x_k),  with the vector t chosen so that  Σ q_k x_k = 0.

Of all weights whose mean offset is 0, these are the nearest to p in relative entropy. Statisticians
call this *entropy balancing*. The weights are still positive and sum to 1. So Ψ is still an
averager, T is still a contraction, and the adversary is unchanged.
"""

import numpy as np

from rkrl_lab._jit import jit
from rkrl_lab._types import Array
from rkrl_lab.solver.model_kernel import NearPairs, SampleIndex

# If all the neighbours lie to one side, no t balances them. So we ask only for
# Σ q_k x_k = ridge · t, where the ridge is this share of the offsets' mean square.
RIDGE = 0.01
NEWTON_STEPS = 4
LONGEST_STEP = 1.5  # in standard deviations of the offsets. Longer Newton steps overshoot.
BALANCED = 0.01  # a mean offset of so few standard deviations is good enough
# Balancing puts the weight on fewer samples, and more so with each axis. So we balance only along
# the few axes that count most in the metric, and never along one that hardly counts.
MOST_AXES = 4
LEAST_SPREAD = 0.05  # as a share of the largest spread along any axis


def balance_psi(index: SampleIndex, near: NearPairs, weights: Array, offered: Array) -> Array:
    """Balance Ψ's weights, of shape (n, A, K). For speed, skip the actions that are not offered."""
    axes = np.argsort(-index.spread, kind="stable")[:MOST_AXES]
    axes = axes[index.spread[axes] >= LEAST_SPREAD * index.spread.max()]
    return _balance_all(weights, offered, near.pairs, near.points, index.points, axes)


@jit
def _balance_all(
    weights: Array, offered: Array, pairs: Array, points: Array, pair_points: Array, axes: Array
) -> Array:
    """Call `balance` for each state and each action on offer, and return the new weights."""
    n, n_actions, K = weights.shape
    balanced = weights.copy()
    offsets = np.empty((len(axes), K))
    for i in range(n):
        for a in range(n_actions):
            if offered[i, a]:
                for k in range(K):
                    for c, axis in enumerate(axes):
                        offsets[c, k] = pair_points[pairs[i, a, k], axis] - points[i, axis]
                balance(balanced[i, a], offsets)
    return balanced


@jit
def balance(q: Array, x: Array) -> None:
    """Tilt the weights q, of shape (K,), in place, until the offsets x, of shape (d, K), average 0.

    We solve mean(t) - ridge · t = 0 by Newton's method. The derivative of the left side with
    respect to t is -(C + ridge · I), where C is the covariance of the offsets under q.
    """
    d, K = x.shape
    mean = np.empty(d)
    covariance = np.empty((d, d))
    step = np.empty(d)
    t = np.zeros(d)
    ridge = 0.0

    for iteration in range(NEWTON_STEPS):
        _moments(q, x, mean, covariance)
        if iteration == 0:
            for c in range(d):
                ridge += RIDGE * (covariance[c, c] + mean[c] ** 2) / d
            if ridge < 1e-20:
                return  # all the weight is at the state itself

        for c in range(d):
            covariance[c, c] += ridge
            step[c] = mean[c] - ridge * t[c]
        length = _solve_in_place(covariance, step)
        if not length > BALANCED:
            return
        shortening = min(1.0, LONGEST_STEP / length)
        for c in range(d):
            step[c] *= shortening
            t[c] += step[c]

        # Multiply each weight by exp(-step·x_k), and rescale. Subtracting the mean changes nothing
        # but avoids overflow. The cap stops one far neighbour from taking all the weight at once.
        total = 0.0
        for k in range(K):
            exponent = 0.0
            for c in range(d):
                exponent -= step[c] * (x[c, k] - mean[c])
            q[k] *= np.exp(min(exponent, 5.0))
            total += q[k]
        for k in range(K):
            q[k] /= total


@jit
def _moments(q: Array, x: Array, mean: Array, covariance: Array) -> None:
    """Fill in the mean of x under the weights q, and the lower triangle of its covariance."""
    d, K = x.shape
    for c in range(d):
        total = 0.0
        for k in range(K):
            total += q[k] * x[c, k]
        mean[c] = total
        for b in range(c + 1):
            total = 0.0
            for k in range(K):
                total += q[k] * x[c, k] * x[b, k]
            covariance[c, b] = total - mean[c] * mean[b]


@jit
def _solve_in_place(matrix: Array, vector: Array) -> float:
    """Replace the vector g by M⁻¹g, for a positive definite matrix M. Return √(g·M⁻¹g).

    This is Cholesky's method. It is written out for speed: on so small a matrix, one call of
    np.linalg.solve takes longer than all the rest of a Newton step.
    """
    d = len(vector)
    # Factor M = L Lᵀ, with L in place of M's lower triangle, and solve L y = g.
    squared_length = 0.0
    for c in range(d):
        for b in range(c + 1):
            rest = matrix[c, b]
            for j in range(b):
                rest -= matrix[c, j] * matrix[b, j]
            matrix[c, b] = np.sqrt(rest) if b == c else rest / matrix[b, b]
        for j in range(c):
            vector[c] -= matrix[c, j] * vector[j]
        vector[c] /= matrix[c, c]
        squared_length += vector[c] ** 2

    # Solve Lᵀ x = y.
    for c in range(d - 1, -1, -1):
        for j in range(c + 1, d):
            vector[c] -= matrix[j, c] * vector[j]
        vector[c] /= matrix[c, c]
    return np.sqrt(squared_length)
