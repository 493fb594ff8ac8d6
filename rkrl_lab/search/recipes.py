"""The settings that autofit tries, and the metric that it learns."""

from collections.abc import Iterator, Mapping
from itertools import cycle
from typing import NamedTuple

import numpy as np

from rkrl_lab._types import Array
from rkrl_lab.agent.estimator import RobustKBRL
from rkrl_lab.solver.representatives import DEFAULT_COUNT

LADDERS: dict[str, tuple[float, ...]] = {
    "model_neighbors": (3, 6, 12, 30, 60, 120),
    "caution": (0, 0.3, 1, 3),
    "representatives": (100, 300, 1000, 3000, 6000),
    "beta": (0, 0.05, 0.1, 0.2, 0.4, 0.8),
    "value_bandwidth_scale": (0.5, 1, 1.5, 2.5, 4),
    "gamma": (0.9, 0.97, 0.99, 0.997),
    "value_neighbors": (1, 2, 4, 8, 16),
    "model_bandwidth_scale": (0.25, 0.5, 1, 2),
}
# Four places to start from, with one value for each ladder.
BALANCED = dict(zip(LADDERS, (30, 0.3, 1000, 0, 1.5, 0.99, 8, 1), strict=True))
FINE = dict(zip(LADDERS, (6, 1, 3000, 0, 1, 0.99, 4, 1), strict=True))
SMOOTH = dict(zip(LADDERS, (60, 0.3, 1000, 0, 2.5, 0.97, 4, 1), strict=True))
COARSE = dict(zip(LADDERS, (30, 0.3, 300, 0.1, 1.5, 0.99, 8, 1), strict=True))

SLOPE_STEP = 0.3  # standard deviations
SLOPE_STATES = 1000
LEAST_WEIGHT = 0.02  # of a direction in the learned metric, relative to the greatest


class Recipe(NamedTuple):
    """One candidate: the names of its samples and its metric, and its other settings."""

    samples: str
    metric: str
    settings: Mapping[str, float]

    def changed(self, **settings: float) -> "Recipe":
        return self._replace(settings={**self.settings, **settings})

    def neighbours(self, name: str) -> list["Recipe"]:
        """The recipes with this setting one rung down and one rung up."""
        value = self.settings[name]
        below = [rung for rung in LADDERS[name] if rung < value][-1:]
        above = [rung for rung in LADDERS[name] if rung > value][:1]
        return [self.changed(**{name: rung}) for rung in below + above]


def recipe_of(agent: RobustKBRL, samples: str, metric: str) -> Recipe:
    """An agent's settings, as far as each is one number."""
    given = agent.get_params()
    names = (*LADDERS, "value_bandwidth", "model_bandwidth")
    numbers = {name: given[name] for name in names if np.isscalar(given[name])}
    return Recipe(samples, metric, BALANCED | {"representatives": DEFAULT_COUNT} | numbers)


def settings_in_turn(first: int) -> Iterator[str]:
    names = list(LADDERS)
    first %= len(names)
    return cycle(names[first:] + names[:first])


def learned_metric(pilot: RobustKBRL, power: float) -> Array:
    """A matrix that stretches the directions in which a standardized fit's value changes.

    Neighbours then have like values, so an average over them shows what the action did and not
    where they happened to lie. Each slope counts by its direction alone, or the cliffs round a
    goal would drown the rest. `power` 1 stretches hard, and 0.5 mildly.
    """
    scaling, states = np.diag(pilot.metric_.matrix), pilot.data_.states
    states = states[np.lexsort(states.T)[:: 1 + len(states) // SLOPE_STATES]]
    steps = np.diag(np.divide(SLOPE_STEP, scaling, np.zeros(len(scaling)), where=scaling > 0))
    slopes = np.transpose([pilot.value(states + h) - pilot.value(states - h) for h in steps])
    slopes /= np.linalg.norm(slopes, axis=1, keepdims=True) + 1e-300
    weights, axes = np.linalg.eigh(slopes.T @ slopes)
    return scaling[:, None] * axes * (weights / (weights.max() or 1) + LEAST_WEIGHT) ** power


def nudged(metric: Array, rng: np.random.Generator) -> Array:
    """The metric, stretched and sheared a little at random."""
    k = metric.shape[1]
    return metric @ (np.eye(k) + rng.normal(0, 0.4 / np.sqrt(k), (k, k)))
