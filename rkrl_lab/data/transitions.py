"""The data: a flat table of transitions."""

from collections.abc import Hashable, Iterable, Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rkrl_lab import _checks
from rkrl_lab._types import Array
from rkrl_lab.data.actions import as_labels, categories, number_actions, refuse_doubtful
from rkrl_lab.data.arrays import align_tables, as_next_states, common_length
from rkrl_lab.data.columns import (
    as_array,
    as_episodes,
    as_flags,
    as_named,
    as_rewards,
    as_states,
    as_weights,
)
from rkrl_lab.data.containers import as_frame
from rkrl_lab.data.csv_files import File, read_csv
from rkrl_lab.data.episodes import read_episodes
from rkrl_lab.data.frames import read_frame
from rkrl_lab.data.state_labels import are_names, as_state_labels, find_labels, positions
from rkrl_lab.data.tables import Columns, Layout
from rkrl_lab.data.words import folded, match_columns

ARRAYS = ("states", "actions", "rewards", "next_states", "terminated")


class Transitions:
    """Samples (s, a, r, s', terminated), one a row: checked, copied and read-only.

    Parameters
    ----------
    states, next_states : array of shape (n, d) or (n,), or a table
        Numbers, or one column of names. A state of several axes is flattened. A terminated
        row's next state is unused, and may be NaN.
    actions : array of shape (n,)
        Labels: all numbers or all text. Continuous actions are refused: put them in bins.
    rewards : array of shape (n,)
    terminated : array of shape (n,), or False
        True only where the episode really ended, and not where a time limit cut it off.
        False says that no episode ends.
    state_names : sequence of d names, optional
        By default the columns of `states`, or else s0, s1, ...
    weights : array of shape (n,), optional
        A count or a probability for each row. By default, ones.
    action_labels : sequence, optional
        The actions in the order that you want. By default they are sorted, or follow the
        categories of a categorical column.
    action_names : mapping from label to text, optional
        What pictures call the actions. `collect` gives a task's.
    episodes : array of shape (n,), optional
        The episode of each row, by number or name. An episode's rows must be in time order.
    state_labels : sequence of str, optional
        For states that are names, all the names in the order that you want. `states` and
        `next_states` may then hold positions in it.

    Attributes
    ----------
    states, actions, rewards, next_states, terminated, weights, state_names, action_names
        As above.
    action_labels : array of shape (A,)
        The actions that occur, in the order of the columns of `q_values`.
    action_numbers : array of shape (n,)
        The position of each row's action in `action_labels`.
    episodes : integer array of shape (n,), or None
        None where it is not known which rows belong together.
    state_labels : array of text, or None
        The states' names, if they are names. `states` and `next_states` hold positions in it.

    Examples
    --------
    >>> data = rk.Transitions([0, 1], ["stay", "go"], [0, 5], [0, 2], [False, True])
    >>> data
    Transitions(2 samples, state ['s0'], actions ['go', 'stay'])
    >>> data[data.terminated].rewards
    array([5.])
    """

    def __init__(
        self,
        states: ArrayLike,
        actions: ArrayLike,
        rewards: ArrayLike,
        next_states: ArrayLike,
        terminated: ArrayLike,
        state_names: Sequence[Hashable] | None = None,
        weights: ArrayLike | None = None,
        *,
        action_labels: ArrayLike | None = None,
        action_names: Mapping[Hashable, str] | None = None,
        episodes: ArrayLike | None = None,
        state_labels: ArrayLike | None = None,
    ) -> None:
        states, next_states, names = align_tables(states, next_states)
        given = {"states": states, "actions": actions, "rewards": rewards}
        optional = {"weights": weights, "episodes": episodes}
        given |= {"next_states": next_states} | {k: v for k, v in optional.items() if v is not None}
        n = common_length(given if terminated is False else given | {"terminated": terminated})
        states = as_array("states", states)
        if state_labels is None and are_names(states):
            state_labels = find_labels(states, as_array("next_states", next_states))
        self.state_labels = None if state_labels is None else as_state_labels(state_labels)
        if self.state_labels is not None:
            states = positions("states", states, self.state_labels)
            after = as_array("next_states", next_states)
            next_states = positions("next_states", after, self.state_labels)
        self.episodes = None if episodes is None else as_episodes("episodes", episodes)
        self.states = as_states("states", states)
        self.actions = as_labels("actions", actions)
        self.rewards = as_rewards("rewards", rewards)
        self.terminated = (
            np.zeros(n, dtype=bool) if terminated is False else as_flags("terminated", terminated)
        )
        self.next_states = as_next_states(next_states, self.states, self.terminated)
        self.weights = np.ones(n) if weights is None else as_weights("weights", weights)
        order = categories(actions) if action_labels is None else action_labels
        self.action_labels, self.action_numbers = number_actions(self.actions, order)
        self.action_names = {
            np.asarray(label).item(): str(name) for label, name in (action_names or {}).items()
        }
        if order is None:
            refuse_doubtful(self.action_labels, self.action_numbers, self.states)
        for value in vars(self).values():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False

        width = self.states.shape[1]
        if state_names is None:
            state_names = names if len(names) == width else [f"s{k}" for k in range(width)]
        self.state_names = tuple(str(name) for name in state_names)
        if len(self.state_names) != width:
            raise ValueError(f"state_names must name all {width} columns: {self.state_names}.")

    @classmethod
    def from_frame(
        cls,
        frame: object,
        *,
        state: Columns,
        action: Hashable,
        reward: Hashable,
        terminated: Hashable,
        next_state: Columns | None = None,
        episode: Hashable | None = None,
        step: Hashable | None = None,
        weight: Hashable | None = None,
        action_labels: ArrayLike | None = None,
        decimal: str | None = None,
    ) -> "Transitions":
        """Read a table by the names of its columns, in any letter case.

        A row holds a state, the action taken in it, and the reward and flag that followed.

        Parameters
        ----------
        frame : pandas or polars DataFrame, or pyarrow Table
        state : name or list of names
            A column may hold a whole vector in each cell.
        action, reward : name
        terminated : name, or False if no episode ends
        next_state : name or list of names, optional
            Without it, name `episode`: a row then leads to the next row of its episode.
        episode : name, optional
        step : name, optional
            A counter, seconds or timestamps. It orders an episode's rows and shows where one
            was lost. Without it, the rows must be in time order and complete.
        weight : name, optional
            A count or a probability for each row.
        action_labels : sequence, optional
            Every action, in the order that you want.
        decimal : "." or ",", optional
            The decimal mark, for text such as "1,250" that reads two ways.

        Returns
        -------
        Transitions

        Examples
        --------
        >>> log = {"run": [7, 7], "x": [0.5, 1.5], "push": ["left", "right"], "pay": [1, 2]}
        >>> rk.Transitions.from_frame(
        ...     log, state="x", action="push", reward="pay", terminated=False, episode="run"
        ... ).next_states
        array([[1.5]])
        """
        columns = state, action, reward, terminated, next_state, episode, step, weight
        return cls(**read_frame(frame, Layout(*columns, action_labels, decimal)))

    @classmethod
    def from_csv(
        cls,
        path: File,
        *,
        state: Columns,
        action: Hashable,
        reward: Hashable,
        terminated: Hashable,
        next_state: Columns | None = None,
        episode: Hashable | None = None,
        step: Hashable | None = None,
        weight: Hashable | None = None,
        action_labels: ArrayLike | None = None,
        decimal: str | None = None,
        sep: str | None = None,
        encoding: str = "utf-8",
    ) -> "Transitions":
        """Read a CSV file as `from_frame` reads a table. Rows above the header are skipped.

        Parameters
        ----------
        path : path or open file
        state, action, reward, terminated, next_state, episode, step, weight, action_labels, decimal
            As for `from_frame`.
        sep : str, optional
            By default whichever of comma, semicolon, tab, bar and space splits the header.
        encoding : str
            As for `pandas.read_csv`.

        Returns
        -------
        Transitions

        Examples
        --------
        >>> import io
        >>> file = io.StringIO("Monday's log\\nX;Push;Pay;Then;Done\\n0,5;left;1;1,5;no")
        >>> rk.Transitions.from_csv(
        ...     file, state="x", action="push", reward="pay", next_state="then", terminated="done"
        ... ).states
        array([[0.5]])
        """
        columns = state, action, reward, terminated, next_state, episode, step, weight
        frame, layout = read_csv(path, Layout(*columns, action_labels, decimal), sep, encoding)
        return cls(**read_frame(frame, layout))

    @classmethod
    def from_episodes(
        cls, episodes: object, state_names: Sequence[str] | None = None
    ) -> "Transitions":
        """Read episodes as Minari stores them, or a flat dictionary as D4RL does.

        Parameters
        ----------
        episodes : one episode, or an iterable of them
            An episode is an object or a mapping with T + 1 `observations`, and T `actions`,
            `rewards`, `terminations` and `truncations`. D4RL's has T `observations`, `actions`,
            `rewards` and `terminals`, and perhaps `timeouts` or `next_observations`.
        state_names : sequence of str, optional

        Returns
        -------
        Transitions

        Examples
        --------
        >>> episode = {"observations": [0, 1, 2], "actions": [1, 0], "rewards": [0, 1]}
        >>> episode |= {"terminations": [False, True], "truncations": [False, False]}
        >>> rk.Transitions.from_episodes([episode], ["x"])
        Transitions(2 samples, state ['x'], actions [0, 1])
        """
        arrays = read_episodes(episodes)
        if state_names is not None:
            arrays["state_names"] = list(state_names)
        return cls(**arrays)

    @classmethod
    def concat(cls, parts: Iterable["Transitions"]) -> "Transitions":
        """Join logs, one after another.

        Parameters
        ----------
        parts : iterable of Transitions
            They must have the same `state_names`, in any order.

        Returns
        -------
        Transitions

        Examples
        --------
        >>> data = rk.Transitions([0, 1], ["stay", "go"], [0, 5], [0, 2], False)
        >>> rk.Transitions.concat([data, data[:1]]).rewards
        array([0., 5., 0.])
        """
        logs = [] if isinstance(parts, Transitions) else list(parts)
        if not logs or not all(isinstance(log, Transitions) for log in logs):
            raise ValueError("concat needs a list of one or more Transitions.")
        _checks.check_limit("transitions", sum(map(len, logs)), _checks.MAX_TRANSITIONS)
        if len({log.actions.dtype.kind == "U" for log in logs}) > 1:
            raise ValueError("Action labels must be all numbers or all text, in every part.")
        fullest_first = sorted((log.action_labels for log in logs), key=len, reverse=True)
        order = pd.unique(np.concatenate(fullest_first))
        if all((labels[:-1] < labels[1:]).all() for labels in fullest_first):
            order = np.sort(order)
        names = logs[0].state_names
        aligned = [(log, _positions(log.state_names, names)) for log in logs]
        if len({log.state_labels is None for log in logs}) > 1:
            raise ValueError("States must be all numbers or all names, in every part.")
        named = [log.state_labels for log in logs if log.state_labels is not None]
        return cls(
            np.concatenate([log._shown(log.states)[:, columns] for log, columns in aligned]),
            np.concatenate([log.actions for log in logs]),
            np.concatenate([log.rewards for log in logs]),
            np.concatenate([log._shown(log.next_states)[:, columns] for log, columns in aligned]),
            np.concatenate([log.terminated for log in logs]),
            names,
            np.concatenate([log.weights for log in logs]),
            action_labels=order,
            action_names=logs[0].action_names,
            episodes=_distinct_episodes(logs),
            state_labels=pd.unique(np.concatenate(named)) if named else None,
        )

    def read_states(self, states: ArrayLike) -> Array:
        """States in any form that `predict` takes, as rows like those of `self.states`.

        Parameters
        ----------
        states : array, table or names
            A table is read by its columns' names. A name that is not in `state_labels` gives -1.

        Returns
        -------
        array of shape (n, d)

        Examples
        --------
        >>> data = rk.Transitions(["wet", "dry"], [0, 1], [0, 5], ["dry", "dry"], False)
        >>> data.read_states(["wet", "dry", "icy"]).ravel()
        array([ 1.,  0., -1.])
        """
        if self.state_labels is not None:
            if isinstance(states, pd.Series) and self.state_names[0] in states.index:
                states = states.to_frame().T
            if (frame := as_frame(states)) is not None:
                found = match_columns("states", list(frame.columns), self.state_names)
                states = frame if found is None else frame.iloc[:, found]
            cells = np.atleast_1d(as_array("states", states))
            states = positions("states", cells, self.state_labels, refuse_unknown=False)
        return as_named("states", states, self.state_names)

    def _shown(self, states: Array) -> Array:
        return states if self.state_labels is None else self.state_labels[states.astype(int)]

    def to_frame(self) -> pd.DataFrame:
        """The transitions as a table.

        Returns
        -------
        DataFrame
            One row a transition. It has a column `weight` unless all weights are 1. Its actions
            are categorical if their order is not the sorted one.

        Examples
        --------
        >>> rk.Transitions([0], ["go"], [5], [2], False, ["x"]).to_frame()
             x action  reward  next_x  terminated
        0  0.0     go     5.0     2.0       False
        """
        outcome = pd.DataFrame({"action": self.actions, "reward": self.rewards})
        if (self.action_labels[:-1] > self.action_labels[1:]).any():
            outcome["action"] = pd.Categorical.from_codes(self.action_numbers, self.action_labels)
        states = pd.DataFrame(self._shown(self.states), columns=list(self.state_names))
        after = pd.DataFrame(self._shown(self.next_states), columns=states.columns).add_prefix(
            "next_"
        )
        ended = pd.DataFrame({"terminated": self.terminated})
        if (self.weights != 1).any():
            ended["weight"] = self.weights
        if self.episodes is not None:
            ended["episode"] = self.episodes
        return pd.concat([states, outcome, after, ended], axis=1)

    def __getitem__(self, rows: slice | ArrayLike) -> "Transitions":
        """Some of the rows, by slice, positions or mask."""
        index = rows if isinstance(rows, slice) else np.atleast_1d(rows)
        if not isinstance(index, slice):
            if index.size == 0:
                raise ValueError("There are no transitions: no rows were chosen.")
            if index.ndim != 1 or index.dtype.kind not in "iub" or isinstance(rows, tuple):
                raise TypeError("Choose rows by slice, positions or mask. For columns: to_frame().")
        return type(self)(
            self.states[index],
            self.actions[index],
            self.rewards[index],
            self.next_states[index],
            self.terminated[index],
            self.state_names,
            self.weights[index],
            action_labels=self.action_labels,
            action_names=self.action_names,
            episodes=None if self.episodes is None else self.episodes[index],
            state_labels=self.state_labels,
        )

    __iter__ = None  # or NumPy would unpack rows of rows without end

    def __len__(self) -> int:
        return len(self.rewards)

    def __repr__(self) -> str:
        labels = self.action_labels.tolist()
        actions = f"actions {labels}" if len(labels) <= 20 else f"{len(labels):,} actions"
        return f"Transitions({len(self):,} samples, state {list(self.state_names)}, {actions})"


def _distinct_episodes(logs: list[Transitions]) -> Array | None:
    """The parts' episodes, numbered on from 0. If one part does not know its own, none is known."""
    parts, first = [], 0
    for log in logs:
        if log.episodes is None:
            return None
        parts.append(first + pd.factorize(log.episodes)[0])
        first = parts[-1].max() + 1
    return np.concatenate(parts)


def _positions(names: tuple[str, ...], wanted: tuple[str, ...]) -> slice | list[int]:
    if sorted(map(folded, names)) != sorted(map(folded, wanted)):
        raise ValueError(f"The parts must have the same state columns, not {wanted} and {names}.")
    return match_columns("A part", names, wanted) or slice(None)
