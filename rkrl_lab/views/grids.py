"""Grid worlds: numbered states laid out row by row, and the way that each action leads."""

from numbers import Integral

import gymnasium
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rkrl_lab._types import Array
from rkrl_lab.agent.estimator import RobustKBRL
from rkrl_lab.data.transitions import Transitions
from rkrl_lab.views.slices import MOST_TABLE_CELLS, Slice

Shape = tuple[int, int]  # rows, columns
LEAST_DRIFT = 0.15  # of an action's moves, to have a direction. On slippery ice it is about 1/3.


class Grid(Slice):
    """State 0 is the top left cell. Rows count downwards, so y is minus the row."""

    def __init__(self, agent: RobustKBRL, shape: Shape) -> None:
        self.shape = shape
        super().__init__(agent, (0, 0))

    def _lay_out(self, agent: RobustKBRL) -> list[Array]:
        rows, columns = self.shape
        self.is_line, self.is_table, self.names = False, True, ("column", "row")
        self.limits = np.array([(0, columns), (1 - rows, 1)]) - 0.5
        self.centres = [np.arange(0.0, columns), np.arange(1.0 - rows, 1)]
        return self.centres

    def states_at(self, x: ArrayLike, y: ArrayLike) -> Array:
        return np.reshape(np.subtract(x, np.multiply(y, self.shape[1])), (-1, 1))

    def project(self, states: ArrayLike) -> tuple[Array, Array]:
        row, column = np.divmod(np.ravel(states), self.shape[1])
        return column, -row


def stated_shape(env: object) -> Shape | None:
    """As FrozenLake and CliffWalking state theirs, if the observations still number the cells."""
    if not isinstance(env, gymnasium.Env):
        return None
    inner, space = env.unwrapped, env.observation_space
    shape = getattr(inner, "shape", (getattr(inner, "nrow", 0), getattr(inner, "ncol", 0)))
    fits = _is_shape(shape) and space == gymnasium.spaces.Discrete(shape[0] * shape[1])
    return (int(shape[0]), int(shape[1])) if fits else None


def check_shape(shape: Shape, data: Transitions) -> None:
    if not _is_shape(shape):
        most = f"{MOST_TABLE_CELLS:,}"
        raise ValueError(f"grid must be (rows, columns), with 1 to {most} cells, not {shape!r}.")
    if data.states.shape[1] > 1 or data.state_labels is not None:
        raise ValueError("grid is for states that are one column of numbers: leave it out.")
    states, cells = np.r_[data.states, data.next_states[~data.terminated]], shape[0] * shape[1]
    if len(strays := states[~np.isin(states, np.arange(cells))]):
        raise ValueError(f"grid={shape} has the states 0 to {cells - 1}, but not {strays[0]:g}.")


def _is_shape(shape: object) -> bool:
    return (
        isinstance(shape, tuple | list)
        and [isinstance(count, Integral) and int(count) > 0 for count in shape] == [True, True]
        and shape[0] * shape[1] <= MOST_TABLE_CELLS
    )


def directions(plane: Slice) -> list[complex]:
    """Where each action leads on a grid: one of eight ways, such as 1 + 1j, or 0 for none."""
    data = plane.data
    x, y = plane.project(data.states)
    to_x, to_y = plane.project(data.next_states)
    moves = np.sign(to_x - x) + 1j * np.sign(to_y - y)
    # Every cell counts the same, however often it was visited.
    visits = pd.Series(data.weights).groupby([x, y, data.action_numbers]).transform("sum")
    shares = np.nan_to_num((data.weights / visits).to_numpy())
    counts = (moves != 0) & (shares > 0) & (~data.terminated | plane.holds(data.next_states))
    taken = [counts & (data.action_numbers == k) for k in range(len(data.action_labels))]
    return [_direction(moves[rows], shares[rows]) for rows in taken]


def _direction(moves: Array, shares: Array) -> complex:
    """The move that adds most to the mean of all. A slip to either side cancels out."""
    ways, which = np.unique(moves, return_inverse=True)
    pulls = np.bincount(which, shares) * ways / abs(ways)
    if abs(pulls.sum()) <= LEAST_DRIFT * shares.sum():
        return 0
    return complex(ways[np.argmax((pulls * pulls.sum().conjugate()).real)])
