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
    """One task behind Gymnasium's interface. Keywords are the task's fields."""

    metadata: dict[str, Any] = {"render_modes": ["rgb_array"]}  # noqa: RUF012

    def __init__(self, task: str, render_mode: str | None = None, **fields: Any) -> None:
        if render_mode not in (None, "rgb_array"):
            raise ValueError(f"render_mode must be None or 'rgb_array', not {render_mode!r}.")
        self.task, self.render_mode = TASKS[task](**fields), render_mode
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
        states, rewards, ended = self.task.step(self.state, action, self.np_random)
        self.state = states[0]
        return self.state.copy(), float(rewards[0]), bool(ended[0]), False, {}

    def render(self) -> Array | None:
        scene = self.task.scene(self.state[None]) if self.render_mode else None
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

    def as_state(seen: Array) -> Array:
        seen = seen.astype(float)
        angles = np.arctan2(seen[[1, 3]], seen[[0, 2]])
        return np.concatenate([angles, seen[4:]]).clip(space.low, space.high)

    space = _box(Acrobot.bounds)
    return TransformObservation(gymnasium.make("Acrobot-v1", **options), as_state, space)


def _box(bounds: Sequence[tuple[float, float]]) -> Box:
    low, high = np.array(bounds, dtype=float).T
    return Box(low, high, dtype=np.float64)
