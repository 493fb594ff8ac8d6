"""A room with a wall, where points that are near need not be alike."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rkrl_lab._types import Array
from rkrl_lab.solver.averager import averager_matrix

WALL_TIP = np.array([0.5, 0.75])  # the wall rises from the floor to here
GOAL = np.array([0.7, 0.1])


class Room(NamedTuple):
    """Representatives in the unit square that hold their exact values, and an averager on them."""

    centres: Array
    k: int
    bandwidth: float

    def weights(self, points: ArrayLike) -> Array:
        """Φ, with a row for each point and a column for each representative."""
        return averager_matrix(self.centres, np.atleast_2d(points), self.k, self.bandwidth)

    def averaged_value(self, points: ArrayLike) -> Array:
        """Φw at each point."""
        return self.weights(points) @ self.true_value(self.centres)

    def behind_the_wall(self, point: Array) -> Array:
        """Whether the wall cuts the straight line from a point to each representative."""
        (x, y), (to_x, to_y) = (point - WALL_TIP), (self.centres - WALL_TIP).T
        return ((x < 0) != (to_x < 0)) & (y * abs(to_x) + to_y * abs(x) < 0)

    @staticmethod
    def true_value(points: ArrayLike) -> Array:
        """Minus the length of the shortest walk to the goal."""
        points = np.atleast_2d(points)
        to_tip, onward = WALL_TIP - points, GOAL - WALL_TIP
        blocked = (to_tip[:, 0] > 0) & (to_tip[:, 1] * onward[0] > to_tip[:, 0] * onward[1])
        round_the_wall = np.hypot(*to_tip.T) + np.hypot(*onward)
        return -np.where(blocked, round_the_wall, np.hypot(*(points - GOAL).T))


def cell_centres(side: int) -> Array:
    """The centres of a side × side grid on the unit square, row by row."""
    ticks = (np.arange(side) + 0.5) / side
    return np.stack(np.meshgrid(ticks, ticks), axis=-1).reshape(-1, 2)


def wall_example(side: int = 8, k: int = 8, bandwidth: float = 0.0625) -> Room:
    """The unit square, with a wall from the floor and a goal beside it.

    The representatives lie on a grid of side × side, and `k` and `bandwidth` are the averager's K
    and σ. The result's `true_value(points)` and `averaged_value(points)` take an array (n, 2).

    >>> room, by_the_wall = rk.theory.wall_example(), [0.53, 0.3]
    >>> room.true_value(by_the_wall).round(2), room.averaged_value(by_the_wall).round(2)
    (array([-0.26]), array([-0.48]))
    """
    return Room(cell_centres(side), k, bandwidth)
