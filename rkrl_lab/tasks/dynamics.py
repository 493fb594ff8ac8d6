"""The part of a `Task` on which its checked calls and its random walks rely."""

from typing import ClassVar, Protocol

import numpy as np
from numpy.typing import ArrayLike

from rkrl_lab._types import Array

Outcome = tuple[Array, Array, Array]  # next states, rewards and terminated


class Dynamics(Protocol):
    n_actions: ClassVar[int]
    max_steps: ClassVar[int]

    @property
    def state_names(self) -> tuple[str, ...]: ...
    def advance(self, states: Array, actions: Array, noise: Array) -> Outcome: ...
    def simulate(self, states: Array, actions: Array, noise: Array) -> tuple[*Outcome, Array]: ...
    def sample_starts(self, n: int, rng: np.random.Generator) -> Array: ...
    def noise(self, n: int, rng: np.random.Generator) -> Array: ...
    def observe(self, states: Array) -> Array: ...
    def check_actions(self, actions: ArrayLike, n: int) -> Array: ...
