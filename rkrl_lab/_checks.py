"""The package's size limits, and checks that an argument is a number of the right kind."""

import math
from numbers import Integral, Real

MAX_TRANSITIONS = 10_000_000
MAX_REPRESENTATIVES = 50_000
MAX_ACTIONS = 1_000
MAX_NEIGHBORS = 1_000
MAX_TABLE_ENTRIES = 250_000_000
MAX_MAGNITUDE = 1e100  # with larger numbers in the data, squared distances could overflow


def check_limit(what: str, size: int, limit: int) -> None:
    """Raise an error if `size` exceeds `limit`. `what` names the things counted, in the plural."""
    if size > limit:
        raise ValueError(f"Too many {what}: {size:,}, where the limit is {limit:,}.")


def check_count(name: str, value: object, least: int = 1) -> None:
    """Raise an error unless `value` is a whole number that is at least `least`."""
    # Python counts True and False as integers, but nobody means them as counts.
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}.")


def check_positive(name: str, value: object, or_zero: bool = False) -> None:
    """Raise an error unless `value` is a finite number above 0. With `or_zero`, 0 passes too."""
    number = _as_float(value)
    if or_zero and not 0 <= number < math.inf:
        raise ValueError(f"{name} must be a finite number of at least 0, not {value!r}.")
    if not or_zero and not 0 < number < math.inf:
        raise ValueError(f"{name} must be a finite number above 0, not {value!r}.")


def check_beta(beta: object) -> None:
    """Raise an error unless `beta` is a possible L1 distance between two distributions."""
    if not 0 <= _as_float(beta) <= 2:
        raise ValueError(f"beta must be a number from 0 to 2, not {beta!r}.")


def check_gamma(gamma: object) -> None:
    """Raise an error unless `gamma` is a discount factor below 1."""
    if not 0 <= _as_float(gamma) < 1:
        raise ValueError(
            f"gamma must be a number that is at least 0 and below 1, not {gamma!r}. "
            "For hardly any discount, pass gamma=0.9999."
        )


def _as_float(value: object) -> float:
    """Convert a number to a float, and anything else to NaN, which fails every comparison."""
    return float(value) if isinstance(value, Real) else math.nan
