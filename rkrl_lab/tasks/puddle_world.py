"""Puddle world."""

from dataclasses import dataclass

import numpy as np

from rkrl_lab._checks import check_positive
from rkrl_lab._types import Array
from rkrl_lab.tasks.base import Ending, Outcome, Range, Task, View
from rkrl_lab.tasks.scenes import Scene, Stroke, segments

MOVES = 0.05 * np.array([[0, 1], [0, -1], [1, 0], [-1, 0]])
PUDDLES = np.array([[0.1, 0.75, 0.5, 0.75], [0.45, 0.4, 0.45, 0.8]])  # axes, along x and y
GOAL = 0.95


@dataclass(frozen=True)
class PuddleWorld(Task):
    """Walk to the far corner of the unit square, round two puddles.

    State: (x, y). Actions: up, down, right and left by 0.05, with N(0, 0.01²) on both axes.
    Reward: -1, less 400 × the depth inside each puddle of the state being left.
    Start: (0.25, 0.6). End: x and y at least 0.95, or after 300 steps.
    Each puddle reaches `puddle_radius` from its axis.

    Examples
    --------
    >>> rk.PuddleWorld(puddle_radius=0.2).step([0.2, 0.75], 0, np.random.default_rng(0))[1]
    array([-81.])
    """

    puddle_radius: float = 0.1

    state_names = ("x", "y")
    action_names = ("up", "down", "right", "left")
    n_actions = 4
    max_steps = 300
    steps_per_second = 10
    bounds = ((0, 1), (0, 1))
    action_glyphs = ("▲", "▼", "▶", "◀")
    first_view = View((0.3, 0.6), 2, (0, 1))
    scene_is_map = True
    n_samples = 32_000

    def __post_init__(self) -> None:
        super().__post_init__()
        check_positive("puddle_radius", self.puddle_radius, or_zero=True)

    def noise(self, n: int, rng: np.random.Generator) -> Array:
        return rng.normal(0, 0.01, (n, 2))

    def advance(self, states: Array, actions: Array, noise: Array) -> Outcome:
        rewards = np.full(len(states), -1.0)
        for axis in PUDDLES:
            to_axis = np.hypot(*(states - states.clip(axis[:2], axis[2:])).T)
            rewards -= 400 * np.maximum(0, self.puddle_radius - to_axis)
        after = (states + (MOVES[actions] + noise)).clip(0, 1)
        return after, rewards, (after >= GOAL).all(axis=1)

    def sample_starts(self, n: int, rng: np.random.Generator) -> Array:
        return np.tile([0.25, 0.6], (n, 1))

    def sample_states(self, n: int, rng: np.random.Generator) -> Array:
        return rng.random((n, 2))

    def agent_settings(self) -> dict[str, object]:
        # This β suits a grown puddle, at a small cost in training.
        ball = {"beta": 1.0, "model_neighbors": 20, "caution": 1.0}
        return {**ball, "metric": "euclidean", "representatives": 500, "value_bandwidth_scale": 2.0}

    def ranges(self) -> dict[str, Range]:
        return super().ranges() | {"puddle_radius": (0.0, max(0.3, self.puddle_radius), 0.01)}

    def ending(self, state: Array, terminated: bool) -> Ending:
        return Ending("it reached the goal" if terminated else "time ran out", terminated)

    def scene(self, states: Array) -> Scene:
        x, y = states.T
        puddles = [Stroke(axis, 2 * self.puddle_radius, "#8ec5ec") for axis in PUDDLES]
        goal = Stroke(segments(GOAL, 0.975, 1, 0.975), 1 - GOAL, "#2e9e5b", round=False)
        walker = Stroke(segments(x, y, x, y), 0.05, "#c2410c")
        return Scene((0, 1, 0, 1), [*puddles, goal], [walker], states)
