"""The integrator of the mechanical tasks."""

from collections.abc import Callable

import numpy as np
from numba.extending import register_jitable

from rkrl_lab._types import Array

Body = tuple[float, ...]  # the mechanism's masses and lengths


# Inlined, because Numba cannot cache a call that passes a function. The cache watches only the
# caller's file, so after an edit here delete __pycache__: a test fails until then.
@register_jitable(inline="always")
def rk4(
    slope_of: Callable[[Array, float, Body, Array], None],
    width: int,  # a constant, so that the compiler unrolls the loops
    states: Array,
    pushes: Array,
    body: Body,
    substeps: int,
    dt: float,
) -> Array:
    """Each state after `substeps` classical Runge-Kutta steps of `dt`, under a steady push."""
    after = states.copy()
    slope, probe, start = np.empty(width), np.empty(width), np.empty(width)
    for i in range(len(states)):
        s = after[i]
        for _ in range(substeps):
            for k in range(width):
                start[k], slope[k] = s[k], 0.0
            for ahead, share in ((0.0, 1 / 6), (0.5, 1 / 3), (0.5, 1 / 3), (1.0, 1 / 6)):
                for k in range(width):
                    probe[k] = start[k] + ahead * dt * slope[k]
                slope_of(probe, pushes[i], body, slope)
                for k in range(width):
                    s[k] += share * dt * slope[k]
    return after
