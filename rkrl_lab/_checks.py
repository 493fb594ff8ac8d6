"""Limits, and checks on single arguments."""

import math
from numbers import Integral, Real

MAX_TRANSITIONS = 10_000_000
MAX_REPRESENTATIVES = 50_000
MAX_ACTIONS = 1_000
MAX_NEIGHBORS = 1_000
MAX_TABLE_ENTRIES = 250_000_000
MAX_MAGNITUDE = 1e100  # squared distances must not overflow
NO_DISCOUNT = "For hardly any discount, pass gamma=0.9999."


def check_limit(what: str, size: int, limit: int) -> None:
    if size > limit:
        raise ValueError(f"Too many {what}: {size:,}, where the limit is {limit:,}.")


def check_count(name: str, value: object, least: int = 1) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}.")


def check_positive(name: str, value: object, or_zero: bool = False) -> None:
    if not (isinstance(value, Real) and (0 < float(value) < math.inf or (or_zero and not value))):
        least = "of at least 0" if or_zero else "above 0"
        raise ValueError(f"{name} must be a finite number {least}, not {value!r}.")


def check_beta(beta: object) -> None:
    if not (isinstance(beta, Real) and 0 <= float(beta) <= 2):
        raise ValueError(f"beta must be a number in [0, 2], not {beta!r}.")


def check_gamma(gamma: object) -> None:
    if not (isinstance(gamma, Real) and 0 <= float(gamma) < 1):
        raise ValueError(f"gamma must be a number in [0, 1), not {gamma!r}. {NO_DISCOUNT}")
