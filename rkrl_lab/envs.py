"""Our tasks as Gymnasium environments, and Gymnasium's Acrobot in our coordinates."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete
from gymnasium.wrappers import TransformObservation

from rkrl_lab._types import Array
from rkrl_lab.tasks import TASKS, Acrobot


class TaskEnv(gymnasium.Env):
    """A built-in task with Gymnasium's interface, as `gymnasium.make("rkrl_lab/...")` gives it.

    `task` is a key of `TASKS`. Other keywords set the task's physical parameters.
    """

    metadata: dict[str, Any] = {"render_modes": ["rgb_array"]}  # noqa: RUF012

    def __init__(self, task: str, render_mode: str | None = None, **fields: Any) -> None:
        if render_mode not in (None, "rgb_array"):
            raise ValueError(f"render_mode must be None or 'rgb_array', not {render_mode!r}.")
        self.task = TASKS[task](**fields)
        self.render_mode = render_mode
        self.metadata = self.metadata | {"render_fps": self.task.steps_per_second}
        self.state_names = self.task.state_names
        self.observation_space = _box(self.task.bounds)
        self.action_space = Discrete(self.task.n_actions)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        super().reset(seed=seed)
        self.state = self.task.sample_starts(1, self.np_random)[0]
        return self.state.copy(), {}

    def step(self, action: int) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        # A task steps a batch of states, which here has one row.
        next_states, rewards, terminated = self.task.step(self.state, action, self.np_random)
        self.state = next_states[0]
        truncated = False  # gymnasium.make adds the time limit as a wrapper
        return self.state.copy(), float(rewards[0]), bool(terminated[0]), truncated, {}

    def render(self) -> Array | None:
        if self.render_mode is None:
            return None
        scene = self.task.scene(self.state[np.newaxis])
        if scene is None:
            return None
        from rkrl_lab.plots.scenes import render_scene  # matplotlib loads only when needed

        return render_scene(scene)


def gymnasium_acrobot(**options: Any) -> gymnasium.Env:
    """Gymnasium's own Acrobot-v1, with its cosines and sines turned back into angles.

    Its states and actions are those of `Acrobot`, so an agent fitted there runs here.
    The options, such as `render_mode`, go to `gymnasium.make`.

    Examples
    --------
    >>> rk.gymnasium_acrobot().observation_space.shape
    (4,)
    """
    space = _box(Acrobot.bounds)

    def as_state(observation: Array) -> Array:
        # Gymnasium gives cos θ1, sin θ1, cos θ2, sin θ2, and the two angular velocities.
        observation = observation.astype(float)
        cosines = observation[[0, 2]]
        sines = observation[[1, 3]]
        velocities = observation[4:]
        state = np.concatenate([np.arctan2(sines, cosines), velocities])
        return state.clip(space.low, space.high)  # rounding may put it just outside

    return TransformObservation(gymnasium.make("Acrobot-v1", **options), as_state, space)


def _box(bounds: Sequence[tuple[float, float]]) -> Box:
    low, high = np.array(bounds, dtype=float).T
    return Box(low, high, dtype=np.float64)
