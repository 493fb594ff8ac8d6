"""A room with a wall, which shows how averaging can go wrong.

Two points on opposite sides of the wall are close together, but one has a much longer walk to the
goal. An averager that knows only straight-line distance mixes their values.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rkrl_lab._types import Array
from rkrl_lab.solver.averager import averager_matrix

WALL_TIP = np.array([0.5, 0.75])  # the wall runs straight up from y = 0 to this point
GOAL = np.array([0.7, 0.1])  # to the right of the wall


class Room(NamedTuple):
    """The unit square with representatives that know their exact values, and an averager Φ."""

    centres: Array  # (m, 2), the representatives
    k: int  # how many of the nearest ones a point averages
    bandwidth: float

    def weights(self, points: ArrayLike) -> Array:
        """Return Φ, with a row for each point and a column for each representative."""
        return averager_matrix(self.centres, np.atleast_2d(points), self.k, self.bandwidth)

    def averaged_value(self, points: ArrayLike) -> Array:
        """Estimate each point's value as a weighted average of the representatives' values."""
        return self.weights(points) @ self.true_value(self.centres)

    def behind_the_wall(self, point: Array) -> Array:
        """Return whether the wall stands between this point and each representative."""
        return _wall_is_between(point, self.centres)

    @staticmethod
    def true_value(points: ArrayLike) -> Array:
        """Return each point's exact value: minus the length of its shortest walk to the goal."""
        points = np.atleast_2d(points)
        straight = _distance(points, GOAL)
        round_the_wall = _distance(points, WALL_TIP) + _distance(WALL_TIP, GOAL)
        return -np.where(_wall_is_between(GOAL, points), round_the_wall, straight)


def _distance(points: Array, target: Array) -> Array:
    dx, dy = (points - target).T
    return np.hypot(dx, dy)


def _wall_is_between(point: Array, others: Array) -> Array:
    """Return whether the straight line from `point` to each of `others` (n, 2) hits the wall."""
    # Measure from the tip of the wall, so that the wall is at x = 0, below y = 0.
    x, y = point - WALL_TIP
    other_x, other_y = (others - WALL_TIP).T
    on_opposite_sides = (x < 0) != (other_x < 0)
    # Such a line crosses x = 0 at the height (y |other_x| + other_y |x|) / (|x| + |other_x|).
    crosses_below_the_tip = y * abs(other_x) + other_y * abs(x) < 0
    return on_opposite_sides & crosses_below_the_tip


def cell_centres(side: int) -> Array:
    """Divide the unit square into side × side cells, and return their centres row by row."""
    ticks = (np.arange(side) + 0.5) / side
    x, y = np.meshgrid(ticks, ticks)
    return np.column_stack([x.ravel(), y.ravel()])


def wall_example(side: int = 8, k: int = 8, bandwidth: float = 0.0625) -> Room:
    """Build a square room with a wall in the middle, and a goal just to the right of the wall.

    The result has the methods `true_value(points)` and `averaged_value(points)`. Both take an
    array of shape (n, 2), or a single point.

    Parameters
    ----------
    side : int
        The representatives form a grid of side × side points.
    k : int
        How many of the nearest representatives a point averages.
    bandwidth : float
        The width σ of the averager's kernel.

    Examples
    --------
    Beside the wall, the average is too low, because it includes points on the far side.

    >>> room = rk.theory.wall_example()
    >>> room.true_value([0.53, 0.3]).round(2)
    array([-0.26])
    >>> room.averaged_value([0.53, 0.3]).round(2)
    array([-0.48])
    """
    return Room(cell_centres(side), k, bandwidth)
