"""A rough, fast solve of the sparse linear system behind a Newton step."""

import numpy as np

from rkrl_lab._jit import jit
from rkrl_lab._types import Array

REDUCTION = 0.02  # more accuracy is wasted while the policy still changes
MAX_ITERATIONS = 300


@jit
def _apply(starts: Array, columns: Array, entries: Array, gamma: float, x: Array) -> Array:
    """(I - γP) x."""
    result = np.empty(len(x))
    for j in range(len(x)):
        total = 0.0
        for e in range(starts[j], starts[j + 1]):
            total += entries[e] * x[columns[e]]
        result[j] = x[j] - gamma * total
    return result


@jit
def _dot(x: Array, y: Array) -> float:
    total = 0.0
    for j in range(len(x)):
        total += x[j] * y[j]
    return total


@jit
def solve_discounted(
    starts: Array, columns: Array, entries: Array, gamma: float, b: Array
) -> Array:
    """x with (I - γP) x ≈ b, by BiCGSTAB. After a breakdown, the best iterate so far."""
    x, r, direction = np.zeros(len(b)), b, b
    shadow = np.cos(np.arange(len(b)) ** 2.0)  # unlike b, not orthogonal to later residuals
    best, least, rho = b, np.inf, _dot(shadow, b)
    enough = REDUCTION**2 * _dot(b, b)
    for _ in range(MAX_ITERATIONS):
        v = _apply(starts, columns, entries, gamma, direction)
        alpha = rho / _dot(shadow, v)
        s = r - alpha * v
        t = _apply(starts, columns, entries, gamma, s)
        omega = _dot(t, s) / (_dot(t, t) + 1e-300)
        x, r = x + alpha * direction + omega * s, s - omega * t
        size = _dot(r, r)
        if size < least:
            best, least = x, size
        if not enough < size < np.inf:
            break
        previous, rho = rho, _dot(shadow, r)
        direction = r + rho / previous * alpha / omega * (direction - omega * v)
    return best
