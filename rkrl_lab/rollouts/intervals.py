"""95% confidence intervals for a mean over episodes, by Student's t."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from rkrl_lab._types import Array


class Verdict(NamedTuple):
    """How one policy compares with another: its mean gain is `difference` ± `margin`."""

    verdict: str  # "better", "worse", or "tie" if the interval holds 0
    difference: float
    margin: float


def margin(values: Array) -> float:
    """Return half the width of the 95% interval of the mean, t · s / √n.

    One value says nothing about the spread, so its margin is infinite.
    """
    n = len(values)
    if n < 2:
        return np.inf
    t = stdtrit(n - 1, 0.975)  # the 97.5% quantile with n - 1 degrees of freedom
    return float(t * np.std(values, ddof=1)) / n**0.5


def paired_verdict(candidate: ArrayLike, baseline: ArrayLike) -> Verdict:
    """Compare two policies' returns on the same episodes, by a paired t-test."""
    gains = np.subtract(candidate, baseline)
    mean_gain = float(gains.mean())
    half_width = margin(gains)
    if mean_gain > half_width:
        verdict = "better"
    elif mean_gain < -half_width:
        verdict = "worse"
    else:
        verdict = "tie"
    return Verdict(verdict, mean_gain, half_width)
