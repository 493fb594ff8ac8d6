"""The worst distribution within an L1 ball."""

import numpy as np
from numpy.typing import ArrayLike

from rkrl_lab._checks import check_beta
from rkrl_lab._types import Array


def worst_case_l1(p: ArrayLike, z: ArrayLike, beta: float) -> Array:
    """The distribution q that minimises q·z subject to ‖q - p‖₁ ≤ β.

    Up to β/2 of mass moves onto the lowest z, from the highest z downwards.

    Parameters
    ----------
    p, z : arrays of one shape, (..., outcomes)
        The nominal distribution, and what each outcome is worth. Leading axes are a batch.
    beta : float in [0, 2]

    Returns
    -------
    q : array of the same shape

    Examples
    --------
    >>> rk.worst_case_l1([0.25, 0.25, 0.5], [0, 6, 10], beta=0.5).tolist()
    [0.5, 0.25, 0.25]
    """
    check_beta(beta)
    p, z = np.asarray(p, dtype=float), np.asarray(z, dtype=float)
    if p.shape != z.shape or p.ndim == 0:
        raise ValueError(f"p and z must be vectors of equal length, not {p.shape} and {z.shape}.")
    if not np.isfinite(z).all():
        raise ValueError("z must hold finite numbers, without NaN or infinity.")
    if not ((p >= 0).all() and np.allclose(p.sum(axis=-1), 1, rtol=0, atol=1e-6)):
        raise ValueError("p must be a distribution: no entry below 0, and a sum of 1.")

    downwards = np.argsort(-z, axis=-1, kind="stable")
    movable = np.take_along_axis(p * (z > z.min(axis=-1, keepdims=True)), downwards, -1)
    taken = np.clip(beta / 2 - (movable.cumsum(axis=-1) - movable), 0, movable)
    worst = p - np.take_along_axis(taken, downwards.argsort(axis=-1), -1)
    lowest = np.arange(z.shape[-1]) == z.argmin(axis=-1)[..., None]
    return worst + lowest * taken.sum(axis=-1, keepdims=True)
