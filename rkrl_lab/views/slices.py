"""A plane through the state space, on which values and policies can be seen."""

from typing import Any

import numpy as np

from rkrl_lab._types import Array
from rkrl_lab.agent.estimator import RobustKBRL, greedy
from rkrl_lab.data.columns import as_states
from rkrl_lab.solver.averager import average, find_neighbours, gaussian_weights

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
        chain, data = agent.chain_, agent.data_
        width = data.states.shape[1]
        if len(axes) != 2 or not set(axes) <= set(range(width)):
            raise ValueError(f"axes must be two column numbers below {width}, not {axes!r}.")
        self.axes, self.is_line = list(axes), axes[0] == axes[1]
        self.names = data.state_names[axes[0]], "" if self.is_line else data.state_names[axes[1]]
        through = np.median(data.states, axis=0) if through is None else through
        self.through = as_states("through", through, width)[0]
        self._neighbourhoods = chain.neighbourhoods

        outliers = 0 if width <= 2 else 0.01
        self.limits = np.quantile(data.states[:, self.axes], [outliers, 1 - outliers], axis=0).T
        self.limits[np.ptp(self.limits, axis=1) == 0] += [-0.5, 0.5]
        if self.is_line:
            self.limits[1] = 0, 1
        centres = (np.arange(CELLS) + 0.5) / CELLS
        self.x, self.y = np.meshgrid(*(low + centres * (high - low) for low, high in self.limits))
        points = agent.embed(self.states_at(self.x.ravel(), self.y.ravel()))
        self._phi = find_neighbours(
            chain.representatives.tree, points, chain.settings["value_neighbors"]
        )

        # 1 within two automatic bandwidths of a sample, falling to 0 at three.
        gap = np.min([near.distance for near in chain.space.nearest_samples(points, 1)], axis=0)
        spacing = max(chain.neighbourhoods.h_psi, chain.neighbourhoods.h_phi)
        self.coverage = np.clip(3 - gap / spacing, 0, 1).reshape(self.x.shape)
        nearest = np.unique(self._phi.index[self.coverage.ravel() > 0, 0])
        self.representatives = agent.representatives_[nearest if width > 2 else slice(None)]

    def serves(self, agent: RobustKBRL, axes: tuple[int, int], through: Array) -> bool:
        return (
            agent.chain_.neighbourhoods is self._neighbourhoods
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
        if agent.chain_.neighbourhoods is not self._neighbourhoods:
            raise ValueError("This slice was made for another fit: make a new one.")
        phi = gaussian_weights(self._phi.distance, agent.value_bandwidth_)
        return average(phi, self._phi.index, agent.weights_).reshape(self.x.shape)

    def policy(self, agent: RobustKBRL) -> Array:
        """The number of the greedy action in each of `POLICY_CELLS`."""
        x, y = self.x[POLICY_CELLS], self.y[POLICY_CELLS]
        return greedy(agent.q_values(self.states_at(x.ravel(), y.ravel()))).reshape(x.shape)
