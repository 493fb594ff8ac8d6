"""Puddle world: walk to a goal without getting wet."""

from dataclasses import dataclass

import numpy as np

from rkrl_lab._checks import check_positive
from rkrl_lab._types import Array
from rkrl_lab.tasks.base import Ending, Outcome, Range, Task, View
from rkrl_lab.tasks.scenes import AGENT_COLOUR, Scene, Stroke, segments

START = (0.25, 0.6)
GOAL = 0.95  # the goal is the corner where both x and y are at least this
MOVES = 0.05 * np.array([[0, 1], [0, -1], [1, 0], [-1, 0]])  # up, down, right and left
MOVE_NOISE = 0.01  # a standard deviation
# The centre line of each puddle, as (x0, y0, x1, y1). One is horizontal and one is vertical.
PUDDLES = np.array([[0.1, 0.75, 0.5, 0.75], [0.45, 0.4, 0.45, 0.8]])
COST_PER_DEPTH = 400

WATER_COLOUR = "#b9cbc8"  # not blue, which the lab keeps for the ordinary agent
GOAL_COLOUR = "#2e9e5b"


@dataclass(frozen=True)
class PuddleWorld(Task):
    """Walk to the top right corner of the unit square, and keep out of two puddles on the way.

    - **State:** the position (x, y).
    - **Actions:** move up, down, right or left by 0.05. Normal noise with a standard deviation
      of 0.01 is added to both x and y.
    - **Reward:** -1 for each step. A step that starts in a puddle also costs 400 times the
      depth, which is the distance to the puddle's edge. Where the puddles overlap, both count.
    - **Start:** (0.25, 0.6).
    - **End:** when x and y are both at least 0.95, or after 300 steps.

    Parameters
    ----------
    puddle_radius : float
        How far each puddle reaches from its centre line.

    Examples
    --------
    On a centre line, the depth equals the radius. So this step costs 1 + 400 × 0.2.

    >>> task = rk.PuddleWorld(puddle_radius=0.2)
    >>> next_states, rewards, terminated = task.step([0.2, 0.75], "up", np.random.default_rng(0))
    >>> rewards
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
    first_view = View(state=(0.3, 0.6), action=2, axes=(0, 1))
    scene_is_map = True
    n_samples = 32_000

    def __post_init__(self) -> None:
        super().__post_init__()
        check_positive("puddle_radius", self.puddle_radius, or_zero=True)

    def noise(self, n: int, rng: np.random.Generator) -> Array:
        return rng.normal(0, MOVE_NOISE, size=(n, 2))

    def advance(self, states: Array, actions: Array, noise: Array) -> Outcome:
        rewards = np.full(len(states), -1.0)
        for centre_line in PUDDLES:
            rewards -= COST_PER_DEPTH * self._depth(states, centre_line)

        moves = MOVES[actions] + noise
        next_states = (states + moves).clip(0, 1)
        reached_goal = (next_states >= GOAL).all(axis=1)
        return next_states, rewards, reached_goal

    def _depth(self, states: Array, centre_line: Array) -> Array:
        """Return how far each state is inside one puddle, or 0 if it is outside."""
        # The line is parallel to an axis, so clipping to its ends finds the nearest point on it.
        nearest_points = states.clip(centre_line[:2], centre_line[2:])
        offsets = states - nearest_points
        distances = np.hypot(offsets[:, 0], offsets[:, 1])
        return np.maximum(0, self.puddle_radius - distances)

    def sample_starts(self, n: int, rng: np.random.Generator) -> Array:
        return np.tile(START, (n, 1))

    def sample_states(self, n: int, rng: np.random.Generator) -> Array:
        """Draw n states uniformly from the square."""
        return rng.random((n, 2))

    def agent_settings(self) -> dict[str, object]:
        return {
            "beta": 1.0,  # it pays off if the puddles grow, and costs a little if they do not
            "model_neighbors": 20,
            "caution": 1.0,
            "balance": False,
            "metric": "euclidean",
            "representatives": 500,
            "value_bandwidth_scale": 2.0,
        }

    def ranges(self) -> dict[str, Range]:
        ranges = super().ranges()
        ranges["puddle_radius"] = (0.0, max(0.3, self.puddle_radius), 0.01)
        return ranges

    def describe(self) -> str:
        return (
            "A walker must reach the goal in the top right corner. "
            "Each step costs 1, and a step in a puddle costs much more."
        )

    def costly_steps(self, states: Array) -> tuple[Array, str]:
        depths = [self._depth(states, centre_line) for centre_line in PUDDLES]
        return np.max(depths, axis=0) > 0, "in a puddle"

    def ending(self, state: Array, terminated: bool) -> Ending:
        if terminated:
            return Ending("it reached the goal", success=True)
        return Ending("time ran out", success=False)

    def scene(self, states: Array) -> Scene:
        puddles = [Stroke(line, 2 * self.puddle_radius, WATER_COLOUR) for line in PUDDLES]
        # A square is a line that is as thick as it is long.
        middle = (GOAL + 1) / 2
        goal = Stroke(segments(GOAL, middle, 1, middle), 1 - GOAL, GOAL_COLOUR, round=False)
        x, y = states.T
        walker = Stroke(segments(x, y, x, y), 0.035, AGENT_COLOUR)
        return Scene(
            window=(0, 1, 0, 1),
            fixed=[*puddles, goal],
            moving=[walker],
            trail=states,
            labels=[(0.85, 0.96, "goal"), (0.14, 0.59, "start"), (0.2, 0.75, "puddles")],
        )
