"""95% intervals over episodes, by Student's t."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from rkrl_lab._types import Array


class Verdict(NamedTuple):
    verdict: str  # "better", "tie" or "worse"
    difference: float
    margin: float


def margin(values: Array) -> float:
    """Half the width of the 95% interval of the mean. It is infinite for one value."""
    n = len(values)
    return float(stdtrit(n - 1, 0.975) * np.std(values, ddof=1)) / n**0.5 if n > 1 else np.inf


def paired_verdict(candidate: ArrayLike, baseline: ArrayLike) -> Verdict:
    """The verdict on the candidate, from two policies' returns on the same episodes."""
    gains = np.subtract(candidate, baseline)
    mean, half = float(gains.mean()), margin(gains)
    return Verdict("better" if mean > half else "worse" if mean < -half else "tie", mean, half)
