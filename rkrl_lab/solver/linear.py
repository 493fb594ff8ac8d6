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
def _dots(x: Array, y: Array) -> tuple[float, float]:
    """x·x and x·y, which together take no longer than one."""
    square, product = 0.0, 0.0
    for j in range(len(x)):
        square += x[j] * x[j]
        product += x[j] * y[j]
    return square, product


@jit
def solve_discounted(
    starts: Array, columns: Array, entries: Array, gamma: float, b: Array
) -> Array:
    """x with (I - γP) x ≈ b, by BiCGSTAB. After a breakdown, the best iterate so far."""
    x, r, direction = np.zeros(len(b)), b, b
    shadow = np.cos(np.arange(len(b)) ** 2.0)  # unlike b, not orthogonal to later residuals
    size, rho = _dots(b, shadow)
    best, least, enough = b, np.inf, REDUCTION**2 * size
    for _ in range(MAX_ITERATIONS):
        v = _apply(starts, columns, entries, gamma, direction)
        alpha = rho / _dots(v, shadow)[1]
        s = r - alpha * v
        t = _apply(starts, columns, entries, gamma, s)
        tt, ts = _dots(t, s)
        omega = ts / (tt + 1e-300)
        x, r = x + alpha * direction + omega * s, s - omega * t
        previous = rho
        size, rho = _dots(r, shadow)
        if size < least:
            best, least = x, size
        if not enough < size < np.inf:
            break
        direction = r + rho / previous * alpha / omega * (direction - omega * v)
    return best
