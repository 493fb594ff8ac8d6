"""What every task offers."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, fields
from numbers import Real
from typing import Any, ClassVar, NamedTuple

import numpy as np

from rkrl_lab import _checks
from rkrl_lab._types import Array
from rkrl_lab.data.columns import as_states


class Stroke(NamedTuple):
    """A thick line: the one shape that the canvas, the plots and Gymnasium all draw."""

    ends: Array  # (x0, y0, x1, y1), or one such row a frame
    width: float
    colour: str
    round: bool = True


class Scene(NamedTuple):
    """A run of states as shapes, in physical units."""

    window: tuple[float, float, float, float]  # left, right, bottom, top
    fixed: list[Stroke]
    moving: list[Stroke]
    trail: Array | None = None  # a point a frame, to trace


def segments(*coordinates: Any) -> Array:
    return np.stack(np.broadcast_arrays(*coordinates), axis=-1).astype(float)


@dataclass(frozen=True)
class Task(ABC):
    """A simulator of batches of states. Its fields are its physical parameters."""

    state_names: ClassVar[tuple[str, ...]]
    action_names: ClassVar[tuple[str, ...]]
    n_actions: ClassVar[int]
    max_steps: ClassVar[int]
    steps_per_second: ClassVar[int]  # when played back
    bounds: ClassVar[tuple[tuple[float, float], ...]]  # of each column of a state

    def __post_init__(self) -> None:
        for field in fields(self):
            name, value = field.name, getattr(self, field.name)
            if field.type is bool:
                if not isinstance(value, bool | np.bool_):
                    raise ValueError(f"{name} must be True or False, not {value!r}.")
            elif name.endswith(("mass", "length")):
                _checks.check_positive(name, value)
            elif not (isinstance(value, Real) and 0 <= float(value) < math.inf):
                raise ValueError(f"{name} must be a finite number of at least 0, not {value!r}.")

    def step(
        self, states: Any, actions: Any, rng: np.random.Generator
    ) -> tuple[Array, Array, Array]:
        """next_states, rewards and terminated, after one action from each state."""
        states = as_states("states", states, len(self.state_names))
        return self.advance(
            states, self.check_actions(actions, len(states)), self.noise(len(states), rng)
        )

    def check_actions(self, actions: Any, n: int) -> Array:
        actions = np.atleast_1d(actions)
        if actions.shape != (n,):
            raise ValueError(
                f"actions must have one entry for each of {n} states: {actions.shape}."
            )
        if not set(actions.tolist()) <= set(range(self.n_actions)):
            row = next(i for i, a in enumerate(actions.tolist()) if a not in range(self.n_actions))
            raise ValueError(
                f"actions, row {row}, is {actions.tolist()[row]!r}: "
                f"expected a whole number from 0 to {self.n_actions - 1}."
            )
        return actions.astype(np.int64)

    def noise(self, n: int, rng: np.random.Generator) -> Array:
        """All the randomness of n steps. It depends on neither the state nor the fields."""
        return rng.random(n)

    @abstractmethod
    def advance(self, states: Array, actions: Array, noise: Array) -> tuple[Array, Array, Array]:
        """`step` for checked arrays, with the noise given."""

    @abstractmethod
    def sample_starts(self, n: int, rng: np.random.Generator) -> Array:
        """n first states."""

    @abstractmethod
    def scene(self, states: Array) -> Scene:
        """The mechanism in each of these states."""
