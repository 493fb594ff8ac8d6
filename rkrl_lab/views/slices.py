"""A plane through the state space, on which values and policies can be seen."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from rkrl_lab._types import Array
from rkrl_lab.agent.estimator import RobustKBRL
from rkrl_lab.agent.queries import FixedStates

CELLS = 55  # along each axis of a heat map
POLICY_CELLS = 33  # fewer, since an action costs far more to find than a value
MOST_TABLE_CELLS = 10_000
FADES = (2, 3)  # from and to this many automatic bandwidths from the nearest sample
FLAT = 1e-5  # values that differ by less than this share of their size count as equal


@dataclass(frozen=True, eq=False)
class Surface:
    """One agent on a slice."""

    heat: Array  # v in each cell
    values: Array  # v in each cell of the policy
    actions: Array  # the number of the best action there
    ties: Array  # whether all its actions are equally good


class Slice:
    """Two columns of the state vary over the data's range, and the rest are held.

    It remembers its neighbours, and so serves every refit of `agent` that changes only β, γ,
    caution or a bandwidth. A table gets one cell for each of its states, where they lie on a grid.

    Parameters
    ----------
    axes : (int, int)
        The columns across and upwards. If they are the same, the slice is a line.
    through : array (d,), optional
        A state that gives the held columns. By default, the data's median.

    Attributes
    ----------
    x, y, coverage : arrays (rows, columns)
        The cells' centres; and 1 near the samples, falling to 0 far from them.
    limits : array (2, 2)
        The low and high end of each axis.

    Examples
    --------
    >>> agent = rk.RobustKBRL().fit(rk.collect(rk.Acrobot(), 3000))
    >>> rk.plots.Slice(agent, axes=(0, 2), through=[0, 0, 0, 0]).values(agent).shape
    (55, 55)
    """

    def __init__(
        self, agent: RobustKBRL, axes: tuple[int, int] = (0, 1), through: ArrayLike | None = None
    ) -> None:
        data = agent.data_
        width = data.states.shape[1]
        if len(axes) != 2 or not set(axes) <= set(range(width)):
            raise ValueError(f"axes must be two column numbers below {width}, not {axes!r}.")
        through = np.quantile(data.states, 0.5, 0, method="lower") if through is None else through
        self.data, self.axes, self.through = data, list(axes), data.read_states(through)[0]
        self.x, self.y = np.meshgrid(*self._lay_out(agent))
        fine, coarse = self.states_at(self.x, self.y), self.states_at(*np.meshgrid(*self.centres))
        self._cells, self._policy_cells = FixedStates(agent, fine), FixedStates(agent, coarse)
        self.coverage = coverage(self._cells.gap, self.is_table).reshape(self.x.shape)
        near = np.unique(self._cells.nearest_representative[self.coverage.ravel() > 0])
        self.representatives = agent.representatives_[near if width > 2 else slice(None)]

    def _lay_out(self, agent: RobustKBRL) -> list[Array]:
        """Set the axes and the centres of the policy's cells, and give those of the heat map."""
        data, (across, up) = self.data, self.axes
        self.is_line, self.is_table = across == up, agent.is_table_
        self.names = data.state_names[across], "" if self.is_line else data.state_names[up]
        self.limits = np.array([(0.0, 1.0)] * 2)
        fine, self.centres = [np.array([0.5])] * 2, [np.array([0.5])] * 2
        outliers = 0 if data.states.shape[1] <= 2 else 0.01
        for k, column in enumerate(self.axes[: 2 - self.is_line]):
            if self.is_table:
                ends = data.next_states[data.terminated, column]
                most = MOST_TABLE_CELLS if self.is_line else int(MOST_TABLE_CELLS**0.5)
                self.limits[k], fine[k] = _cells(agent.representatives_[:, column], ends, most)
                self.centres[k] = fine[k]
                continue
            low, high = np.quantile(data.states[:, column], [outliers, 1 - outliers])
            self.limits[k] = (low, high) if low < high else (low - 0.5, high + 0.5)
            fine[k], self.centres[k] = (
                np.interp(np.arange(count) + 0.5, (0, count), self.limits[k])
                for count in ((3 * CELLS,) * 2 if self.is_line else (CELLS, POLICY_CELLS))
            )
        return fine

    @property
    def is_grid(self) -> bool:
        """Whether it is a table in two directions."""
        return self.is_table and not self.is_line

    def serves(self, agent: RobustKBRL, axes: tuple[int, int], through: ArrayLike) -> bool:
        """Whether this slice is the one that these arguments would make."""
        return (
            self._cells.serves(agent)
            and list(axes) == self.axes
            and np.array_equal(np.delete(through, self.axes), np.delete(self.through, self.axes))
        )

    def states_at(self, x: ArrayLike, y: ArrayLike) -> Array:
        """The whole states (n, d) at n points of the slice."""
        states = np.tile(self.through, (np.size(x), 1))
        states[:, self.axes[1]] = np.ravel(y)
        states[:, self.axes[0]] = np.ravel(x)
        return states

    def project(self, states: ArrayLike) -> tuple[Array, Array]:
        """The x and y of states. On a line, they are spread evenly upwards in their order."""
        x, y = np.atleast_2d(states)[:, self.axes].T
        return x, (np.arange(len(x)) + 0.5) / len(x) if self.is_line else y

    def holds(self, states: Array) -> Array:
        """Whether each state lies in one of the cells."""
        places = np.column_stack(self.project(states))
        inside = (self.limits[:, 0] <= places) & (places <= self.limits[:, 1])
        return np.asarray(inside.all(axis=1) & (self.states_at(*places.T) == states).all(axis=1))

    @cached_property
    def ends(self) -> tuple[Array, Array]:
        """The states of a grid that only ever end an episode, and the mean reward for that."""
        data = self.data
        rows = np.flatnonzero(data.terminated & (data.weights > 0))
        starts = self.states_at(self.x, self.y)[self.coverage.ravel() > 0]
        rows = rows[self.holds(data.next_states[rows])]
        states, which = np.unique(data.next_states[rows], axis=0, return_inverse=True)
        weights, rewards = data.weights[rows], data.rewards[rows]
        means = np.bincount(which, weights * rewards) / np.bincount(which, weights)
        is_new = ~np.isin(*(np.dot([1, 1j], self.project(some)) for some in (states, starts)))
        return states[is_new], means[is_new]

    def values(self, agent: RobustKBRL) -> Array:
        """`agent.value` in every cell, or NaN where a table has no state."""
        values = self._cells.value(agent).reshape(self.x.shape)
        return np.where(self.coverage > 0, values, np.nan) if self.is_table else values

    def surface(self, agent: RobustKBRL) -> Surface:
        """The values and the best actions."""
        heat, shape = self.values(agent), (len(self.centres[1]), len(self.centres[0]))
        values = heat if shape == heat.shape else self._policy_cells.value(agent).reshape(shape)
        actions = self._policy_cells.actions(agent).reshape(shape)
        q = self._policy_cells.q_values(agent).reshape(*shape, -1)
        offered = np.isfinite(q)
        as_good = q >= q.max(axis=2, keepdims=True) - FLAT * abs(q[offered]).max(initial=0)
        ties = (as_good == offered).all(axis=2) & (offered.sum(axis=2) > 1)
        known = ~np.isnan(values)
        return Surface(*frozen(heat, values, np.where(known, actions, -1), ties & known))


def known_values(agent: RobustKBRL, states: Array) -> Array:
    """`agent.value`, but NaN in a state that a table lacks."""
    at = FixedStates(agent, states)
    values = at.value(agent)
    return np.where(coverage(at.gap, True), values, np.nan) if agent.is_table_ else values


def is_flat(values: Array) -> bool:
    return bool(np.ptp(values) <= FLAT * abs(values).max())


def coverage(gap: Array, is_table: bool) -> Array:
    return (gap < 1e-9) * 1.0 if is_table else np.interp(gap, FADES, (1, 0))


def rounded(value: float, precision: float) -> float:
    """To the first digit of `precision`, or exactly if that is 0."""
    return round(float(value), -int(np.floor(np.log10(precision)))) if precision else float(value)


def frozen(*arrays: Array) -> tuple[Array, ...]:
    for array in arrays:
        array.flags.writeable = False
    return arrays


def _cells(starts: Array, ends: Array, most: int) -> tuple[tuple[float, float], Array]:
    """Cells as wide as the smallest gap. One that holds a logged value stands for that value."""
    logged = np.unique(starts)
    # An episode may end one cell past the rest. Further out, it is a mere stand-in for "ended".
    reach = np.diff(logged).min() if len(logged) > 1 else 1
    logged = np.union1d(logged, np.intersect1d(ends, [logged[0] - reach, logged[-1] + reach]))
    span = logged[-1] - logged[0]
    step = max(np.diff(logged).min(), span / (most - 1)) if span else 1.0
    count = round(span / step) + 1
    centres = logged[0] + step * np.arange(count)
    centres[np.rint((logged - logged[0]) / step).astype(int)] = logged
    return (logged[0] - step / 2, logged[0] + (count - 0.5) * step), centres
