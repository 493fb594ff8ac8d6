"""The integrator of the mechanical tasks."""

from collections.abc import Callable

from numba.extending import register_jitable

from rkrl_lab._types import Array

Slope = Callable[[Array, float, tuple[float, ...], Array], None]


# Inlined, because Numba cannot cache a call that passes a function. The cache watches only the
# caller's file, so after an edit here delete __pycache__: a test fails until then.
@register_jitable(inline="always")
def rk4_step(
    slope_of: Slope, s: Array, push: float, body: tuple[float, ...], dt: float, work: Array
) -> None:
    """Move the state `s` on by `dt`, in place. `work` is scratch space for three states."""
    slope, probe, start = work[0], work[1], work[2]
    for k in range(len(s)):
        start[k], slope[k] = s[k], 0.0
    for ahead, share in ((0.0, 1 / 6), (0.5, 1 / 3), (0.5, 1 / 3), (1.0, 1 / 6)):
        for k in range(len(s)):
            probe[k] = start[k] + ahead * dt * slope[k]
        slope_of(probe, push, body, slope)
        for k in range(len(s)):
            s[k] += share * dt * slope[k]
