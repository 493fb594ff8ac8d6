"""A rough solve of the sparse linear system behind a Newton step.

With SciPy's `bicgstab` a whole solve takes 1.4 to 1.8 times as long. Its other rounding would also
change the returns of the paper's protocol, where actions differ by less than `tol`.
"""

import numpy as np

from rkrl_lab._jit import jit
from rkrl_lab._types import Array

Matrix = tuple[Array, Array, Array]  # in CSR form: entries, their columns, and each row's start


@jit
def discounted(matrix: Matrix, gamma: float, x: Array) -> Array:
    """(I - γP) x."""
    (entries, columns, starts), ahead = matrix, np.zeros(len(x))
    for j in range(len(x)):
        for e in range(starts[j], starts[j + 1]):
            ahead[j] += entries[e] * x[columns[e]]
    return x - gamma * ahead


@jit
def bicgstab(matrix: Matrix, gamma: float, b: Array) -> Array:
    """x with (I - γP) x ≈ b. More accuracy is wasted while the policy still changes, but errors
    grow as 1 / (1 - γ). After a breakdown, the best iterate so far."""
    shadow = np.cos(np.arange(len(b)) ** 2.0)  # unlike b, not orthogonal to later residuals
    x, r, direction, rho, best, least = np.zeros(len(b)), b, b, sum(b * shadow), b, np.inf
    for _ in range(300):
        v = discounted(matrix, gamma, direction)
        alpha = rho / sum(v * shadow)
        s = r - alpha * v
        t = discounted(matrix, gamma, s)
        omega = sum(t * s) / (sum(t * t) + 1e-300)
        x, r = x + alpha * direction + omega * s, s - omega * t
        previous, rho, size = rho, sum(r * shadow), sum(r * r)
        if size < least:
            best, least = x, size
        if not min(0.02, 2 - 2 * gamma) ** 2 * sum(b * b) < size < np.inf:
            break
        direction = r + rho / previous * alpha / omega * (direction - omega * v)
    return best
