"""Random inputs for the checkers, in round numbers that tie often and are easy to read."""

import numpy as np

from rkrl_lab._types import Array


def distributions(rng: np.random.Generator, *shape: int) -> Array:
    """Distributions along the last axis, in twentieths. Some entries are 0."""
    return rng.multinomial(20, rng.dirichlet(np.ones(shape[-1]), shape[:-1])) / 20


def values(rng: np.random.Generator, *shape: int) -> Array:
    """Numbers that are all negative, all positive or mixed, in a narrow or a wide range."""
    spread, centre = rng.choice([2, 40]), rng.choice([-1.5, 0, 0, 1.5])
    return (rng.integers(-spread, spread + 1, shape) + centre * spread) / 4


def budget(rng: np.random.Generator) -> float:
    return float(rng.choice([0, 0.1, 0.25, 0.5, 0.9, 1.3, 1.8, 2]))


def discount(rng: np.random.Generator) -> float:
    return float(rng.choice([0.5, 0.8, 0.9, 0.99]))
