"""The worst distribution within an L1 ball."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rkrl_lab._checks import check_beta
from rkrl_lab._jit import jit
from rkrl_lab._types import Array

FEW = 32  # outcomes to drain. Past that, one sort is quicker than a search for each.


class Rows(NamedTuple):
    """Distributions over samples, end to end, since they differ in length.

    Row j × actions + a is Ψ_a(x_j). It is empty if the action is not offered.
    """

    starts: Array  # [row + 1]
    samples: Array  # [entry]
    p: Array  # [entry]

    @classmethod
    def even(cls, samples: Array, p: Array) -> "Rows":
        """From arrays whose last axis is the row."""
        starts = np.arange(0, p.size + 1, p.shape[-1], dtype=np.uint32)
        return cls(starts, samples.astype(np.uint32).ravel(), p.flatten())


@jit
def shift_mass(p: Array, z: Array, beta: float) -> float:
    """Move up to β/2 of p from the highest z to the lowest, in place. Return how much p·z fell."""
    lowest, budget, loss = int(z.argmin()), beta / 2, 0.0
    for step in range(FEW + len(z)):
        if step < FEW:
            highest, top = lowest, z[lowest]
            for k in range(len(z)):
                if p[k] > 0 and z[k] > top:
                    highest, top = k, z[k]
        else:
            if step == FEW:
                downwards = np.argsort(-z, kind="mergesort")
            highest = downwards[step - FEW]
        if budget <= 0 or z[highest] <= z[lowest]:
            break
        moved = min(p[highest], budget)
        p[highest] -= moved
        p[lowest] += moved
        budget -= moved
        loss += moved * (z[highest] - z[lowest])
    return loss


@jit
def worst_cases(psi: Rows, z: Array, budget: Array, best_only: bool) -> tuple[Array, Array]:
    """Q[state, action], the least p·z within each row's ball, and the rows' worst p.

    With `best_only`, the adversary spares an action that has lost already.
    """
    starts, samples, worst = psi.starts, psi.samples, psi.p.copy()
    q, outcomes = np.full_like(budget, -np.inf), np.empty(len(worst))
    for j in range(len(q)):
        to_beat = -np.inf
        for a in range(q.shape[1]):
            start, end = starts[j * q.shape[1] + a], starts[j * q.shape[1] + a + 1]
            value = 0.0 if start < end else -np.inf
            for e in range(start, end):
                outcomes[e - start] = z[samples[e]]
                value += worst[e] * outcomes[e - start]
            if budget[j, a] > 0 and value > to_beat:
                value -= shift_mass(worst[start:end], outcomes[: end - start], budget[j, a])
            q[j, a] = value
            to_beat = max(to_beat, value) if best_only else to_beat
    return q, worst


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

    rows, budget = Rows.even(np.arange(p.size), p), np.full((p[..., 0].size, 1), float(beta))
    return worst_cases(rows, z.flatten(), budget, False)[1].reshape(p.shape)
