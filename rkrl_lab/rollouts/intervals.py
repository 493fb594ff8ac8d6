"""95% intervals over episodes, by Student's t."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rkrl_lab._types import Array


class Verdict(NamedTuple):
    verdict: str  # "better", "tie" or "worse"
    difference: float
    margin: float


@cache
def t_quantile(degrees: int) -> float:
    """The 97.5% point of Student's t. Importing SciPy's takes longer than a panel's rollouts."""
    # With t = √degrees tan θ, the density of θ is in proportion to cos(θ)^(degrees - 1).
    nodes, weights = np.polynomial.legendre.leggauss(40)

    def mass_below(angle: float) -> float:
        return angle * float(weights @ np.cos(angle * (nodes + 1) / 2) ** (degrees - 1)) / 2

    wanted, angle = 0.95 * mass_below(min(np.pi / 2, 10 / degrees**0.5)), 0.0
    for _ in range(15):  # Newton's method
        angle += (wanted - mass_below(angle)) / np.cos(angle) ** (degrees - 1)
    return float(degrees**0.5 * np.tan(angle))


def margin(values: Array) -> float:
    """Half the width of the 95% interval of the mean. It is infinite for one value."""
    n = len(values)
    return t_quantile(n - 1) * float(np.std(values, ddof=1)) / n**0.5 if n > 1 else np.inf


def paired_verdict(candidate: ArrayLike, baseline: ArrayLike) -> Verdict:
    """The verdict on the candidate, from two policies' returns on the same episodes."""
    gains = np.subtract(candidate, baseline)
    mean, half = float(gains.mean()), margin(gains)
    return Verdict("better" if mean > half else "worse" if mean < -half else "tie", mean, half)
