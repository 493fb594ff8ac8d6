"""The worst distribution within an L1 ball."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rkrl_lab._checks import check_beta
from rkrl_lab._types import Array


def worst_case_l1(p: Any, z: Any, beta: float) -> Array:
    """The distribution q that minimises q·z subject to ‖q - p‖₁ ≤ β.

    Up to β/2 of mass moves onto the lowest z, from the highest z downwards.
    The last axis holds the outcomes; any others are a batch.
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


@dataclass(frozen=True)
class WorstCase:
    """The K samples that stand for one state and action, nearest first."""

    samples: Array  # row numbers in the data
    targets: Array  # z
    nominal: Array  # Ψ's weights
    worst: Array  # the adversary's

    @property
    def mass_moved(self) -> float:
        return float(np.abs(self.worst - self.nominal).sum() / 2)

    @property
    def value_lost(self) -> float:
        return max(0.0, float((self.nominal - self.worst) @ self.targets))
