"""A plane through the state space, on which values and policies can be seen."""

from typing import Any

import numpy as np

from rkrl_lab._types import Array
from rkrl_lab.agent.estimator import RobustKBRL
from rkrl_lab.agent.probe import Probe
from rkrl_lab.data.columns import as_states

CELLS = 55  # along each axis
POLICY_CELLS = np.s_[2::5, 2::5]


class Slice:
    """Two columns of the state vary over the data's range; the rest stay as in `through`.

    It remembers its neighbours, and so serves every refit of `agent` that changes only β, γ
    or a bandwidth. If both axes are the same column, the vertical direction means nothing.
    """

    def __init__(
        self, agent: RobustKBRL, axes: tuple[int, int] = (0, 1), through: Any = None
    ) -> None:
        data = agent.data_
        width = data.states.shape[1]
        if len(axes) != 2 or not set(axes) <= set(range(width)):
            raise ValueError(f"axes must be two column numbers below {width}, not {axes!r}.")
        self.axes, self.is_line = list(axes), axes[0] == axes[1]
        self.names = data.state_names[axes[0]], "" if self.is_line else data.state_names[axes[1]]
        through = np.median(data.states, axis=0) if through is None else through
        self.through = as_states("through", through, width)[0]

        outliers = 0 if width <= 2 else 0.01
        self.limits = np.quantile(data.states[:, self.axes], [outliers, 1 - outliers], axis=0).T
        self.limits[np.ptp(self.limits, axis=1) == 0] += [-0.5, 0.5]
        if self.is_line:
            self.limits[1] = 0, 1
        centres = (np.arange(CELLS) + 0.5) / CELLS
        self.x, self.y = np.meshgrid(*(low + centres * (high - low) for low, high in self.limits))
        self._cells = Probe(agent, self.states_at(self.x.ravel(), self.y.ravel()))

        # 1 within two automatic bandwidths of a sample, falling to 0 at three.
        self.coverage = np.clip(3 - self._cells.gap, 0, 1).reshape(self.x.shape)
        nearest = np.unique(self._cells.nearest_representative[self.coverage.ravel() > 0])
        self.representatives = agent.representatives_[nearest if width > 2 else slice(None)]

    def serves(self, agent: RobustKBRL, axes: tuple[int, int], through: Array) -> bool:
        return (
            self._cells.serves(agent)
            and list(axes) == self.axes
            and np.array_equal(np.delete(through, self.axes), np.delete(self.through, self.axes))
        )

    def states_at(self, x: Any, y: Any) -> Array:
        states = np.tile(self.through, (np.size(x), 1))
        states[:, self.axes[1]] = y
        states[:, self.axes[0]] = x
        return states

    def project(self, states: Array) -> tuple[Array, Array]:
        x, y = np.atleast_2d(states)[:, self.axes].T
        return x, (np.arange(len(x)) + 0.5) / len(x) if self.is_line else y

    def values(self, agent: RobustKBRL) -> Array:
        """`agent.value` in every cell."""
        return self._cells.value(agent).reshape(self.x.shape)

    def policy(self, agent: RobustKBRL) -> Array:
        """The number of the greedy action in each of `POLICY_CELLS`."""
        x, y = self.x[POLICY_CELLS], self.y[POLICY_CELLS]
        return Probe(agent, self.states_at(x.ravel(), y.ravel())).actions(agent).reshape(x.shape)
