"""The data: a flat table of transitions."""

from collections.abc import Hashable, Iterable, Mapping, Sequence, Sized
from contextlib import suppress
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rkrl_lab import _checks
from rkrl_lab._types import Array
from rkrl_lab.data import columns
from rkrl_lab.data.actions import as_labels, category_order, number_actions, tuple_label
from rkrl_lab.data.containers import as_array, as_frame
from rkrl_lab.data.readers.csv_files import File, read_csv
from rkrl_lab.data.readers.episodes import read_episodes
from rkrl_lab.data.readers.layout import Columns, Layout
from rkrl_lab.data.readers.tables import Log, read_table
from rkrl_lab.data.state_labels import are_names, as_state_labels, positions
from rkrl_lab.data.words import folded, match_columns

ARRAYS = ("states", "actions", "rewards", "next_states", "terminated")


class Transitions:
    """Samples (s, a, r, s', terminated), one a row: checked, copied and read-only.

    Each parameter becomes an attribute. `action_numbers` has each row's place in `action_labels`.

    Parameters
    ----------
    states, next_states : array of shape (n, d) or (n,), or a table
        Numbers, or one column of names. A terminated row's next state is unused, and may be NaN.
    actions : array of shape (n,), or (n, k) for actions of several parts
        Labels: all numbers or all text. Continuous actions are refused: put them in bins.
    rewards : array of shape (n,)
    terminated : array of shape (n,), False or True
        True only where the episode really ended, and not where a time limit cut it off.
        False says that no episode ends. True makes each row an episode: `next_states` may be None.
    state_names : sequence of d names, optional
        By default the columns of `states`, or else s0, s1, ...
    weights : array of shape (n,), optional
        A count or a probability for each row. By default, ones.
    action_labels : sequence, optional
        The order of the actions, and so of the columns of `q_values`. By default they are
        sorted, or follow a categorical column. The attribute keeps those that occur.
    action_names : mapping from label to text, optional
        What pictures call the actions. `collect` gives a task's.
    episodes : array of shape (n,), optional
        Each row's episode, kept as a whole number. An episode's rows must be in time order.
    state_labels : sequence of str, optional
        If states are names, all of them: by default, sorted. The attributes `states` and
        `next_states` hold positions in it, and so may the arguments.
    exact : bool
        True says that the rows are a model with no sampling noise, such as a textbook's table
        of outcomes with their probabilities as `weights`. By default they are a sample.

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
        next_states: ArrayLike | None,
        terminated: ArrayLike,
        state_names: Sequence[Hashable] | None = None,
        weights: ArrayLike | None = None,
        *,
        action_labels: ArrayLike | None = None,
        action_names: Mapping[Hashable, str] | None = None,
        episodes: ArrayLike | None = None,
        state_labels: ArrayLike | None = None,
        exact: bool = False,
    ) -> None:
        if not isinstance(exact, bool | np.bool_):
            raise ValueError(f"exact must be True or False, not {exact!r:.60}.")
        self.exact = bool(exact)
        if terminated is True and next_states is None:
            next_states = states
        states, next_states, names = _align_tables(states, next_states)
        given = {"states": states, "actions": actions, "rewards": rewards}
        optional = {"terminated": terminated, "weights": weights, "episodes": episodes}
        given |= {k: v for k, v in optional.items() if not isinstance(v, bool | None)}
        n = _common_length(given | {"next_states": next_states})
        if isinstance(terminated, bool):
            episodes = np.arange(n) if terminated and episodes is None else episodes
            terminated = np.full(n, terminated)
        before, after = as_array("states", states), as_array("next_states", next_states)
        self.state_labels = None
        if state_labels is not None or are_names(before):
            self.state_labels = as_state_labels(state_labels, before, after)
            before = positions("states", before, self.state_labels)
            after = positions("next_states", after, self.state_labels)
        self.states = columns.as_states("states", before)
        self.actions = as_labels("actions", actions)
        self.rewards = columns.as_numbers("rewards", rewards)
        self.terminated = columns.as_flags("terminated", terminated)
        self.next_states = columns.as_next_states(after, self.states, self.terminated)
        self.weights = np.ones(n) if weights is None else columns.as_weights("weights", weights)
        self.episodes = None if episodes is None else columns.as_episodes("episodes", episodes)
        order = category_order(actions, self.actions) if action_labels is None else action_labels
        self.action_labels, self.action_numbers = number_actions(self.actions, order, self.states)
        self.action_names = {tuple_label(k): str(v) for k, v in (action_names or {}).items()}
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
        action: Columns,
        reward: Hashable,
        terminated: Hashable,
        next_state: Columns | None = None,
        episode: Hashable | None = None,
        step: Hashable | None = None,
        weight: Hashable | None = None,
        action_labels: ArrayLike | None = None,
        state_labels: ArrayLike | None = None,
        decimal: str | None = None,
        exact: bool = False,
    ) -> Self:
        """Read a table by the names of its columns, in any letter case.

        A row holds a state, the action taken in it, and the reward and flag that followed.

        Parameters
        ----------
        frame : pandas or polars DataFrame, or pyarrow Table
        state, action : name or list of names
            A column may hold a whole vector in each cell.
        reward : name
        terminated : name; False if no episode ends; True if each row is a whole episode
        next_state : name or list of names, optional
            Without it, a row leads to the next row of its episode.
        episode, weight : name, optional
        step : name, optional
            A counter, seconds or timestamps. It orders an episode's rows and shows where one
            was lost. Without it, the rows must be in time order and complete.
        action_labels, state_labels : sequence, optional
            As for `Transitions`.
        decimal : "." or ",", optional
            The decimal mark, for text such as "1,250" that reads two ways.
        exact : bool
            As for `Transitions`.

        Examples
        --------
        >>> log = {"run": [7, 7], "x": [0.5, 1.5], "push": ["left", "right"], "pay": [1, 2]}
        >>> rk.Transitions.from_frame(
        ...     log, state="x", action="push", reward="pay", terminated=False, episode="run"
        ... ).next_states
        array([[1.5]])
        """
        layout = Layout(state, action, reward, terminated, next_state, episode, step, weight)
        log = Log(frame, layout, state_labels, decimal, sep="")
        return cls(**read_table(log, action_labels), exact=exact)

    @classmethod
    def from_csv(
        cls,
        path: File,
        *,
        state: Columns,
        action: Columns,
        reward: Hashable,
        terminated: Hashable,
        next_state: Columns | None = None,
        episode: Hashable | None = None,
        step: Hashable | None = None,
        weight: Hashable | None = None,
        action_labels: ArrayLike | None = None,
        state_labels: ArrayLike | None = None,
        decimal: str | None = None,
        sep: str | None = None,
        encoding: str = "utf-8",
        exact: bool = False,
    ) -> Self:
        """Read a CSV file as `from_frame` reads a table. Rows above the header are skipped.

        `path` may also be an open file. The separator `sep` is by default whichever of comma,
        semicolon, tab, bar and space splits the header.

        Examples
        --------
        >>> import io
        >>> file = io.StringIO("Monday's log\\nAge;Advert;Click\\n0,5;red;1")
        >>> rk.Transitions.from_csv(
        ...     file, state="age", action="advert", reward="click", terminated=True
        ... ).states
        array([[0.5]])
        """
        layout = Layout(state, action, reward, terminated, next_state, episode, step, weight)
        named = state_labels is not None
        frame, sep, decimal = read_csv(path, layout, sep, encoding, decimal, named)
        log = Log(frame, layout, state_labels, decimal, sep)
        return cls(**read_table(log, action_labels), exact=exact)

    @classmethod
    def from_episodes(
        cls, episodes: object, state_names: Sequence[str] | None = None, *, exact: bool = False
    ) -> Self:
        """Read episodes as Minari stores them, or a flat dictionary as D4RL does.

        It takes one episode, or an iterable of them. An episode is an object or a mapping with
        T + 1 `observations`, and T `actions`, `rewards`, `terminations` and `truncations`. D4RL's
        has T `observations`, `actions`, `rewards` and `terminals`, and perhaps `timeouts` or
        `next_observations`.

        Examples
        --------
        >>> episode = {"observations": [0, 1, 2], "actions": [1, 0], "rewards": [0, 1]}
        >>> episode |= {"terminations": [False, True], "truncations": [False, False]}
        >>> rk.Transitions.from_episodes([episode], ["x"])
        Transitions(2 samples, state ['x'], actions [0, 1])
        """
        arrays, names = read_episodes(episodes)
        return cls(**arrays, state_names=names if state_names is None else state_names, exact=exact)

    @classmethod
    def concat(cls, parts: Iterable["Transitions"]) -> Self:
        """Join logs that have the same `state_names`, in any order. Episodes are numbered anew.

        >>> data = rk.Transitions([0, 1], ["stay", "go"], [0, 5], [1, 2], False, episodes=[7, 7])
        >>> rk.Transitions.concat([data, data[:1]]).episodes
        array([0, 0, 1])
        """
        logs = [] if isinstance(parts, Transitions) else list(parts)
        if not logs or not all(isinstance(log, Transitions) for log in logs):
            raise ValueError("concat needs a list of one or more Transitions.")
        _checks.check_limit("transitions", sum(map(len, logs)), _checks.MAX_TRANSITIONS)
        if len({(log.actions.dtype.kind == "U", log.state_labels is None) for log in logs}) > 1:
            raise ValueError("Actions, and states, must be all numbers or all text in every part.")
        fullest_first = sorted((log.action_labels for log in logs), key=len, reverse=True)
        order = pd.unique(np.concatenate(fullest_first))
        is_sorted = all((labels[:-1] < labels[1:]).all() for labels in fullest_first)
        names = logs[0].state_names
        arrays = [log._arrays(names) for log in logs]
        joined: dict[str, Any] = {k: np.concatenate([a[k] for a in arrays]) for k in arrays[0]}
        if len(ids := [log.episodes for log in logs if log.episodes is not None]) == len(logs):
            codes = [pd.factorize(part)[0] for part in ids]
            firsts = np.cumsum([0, *(part.max() + 1 for part in codes[:-1])])
            joined["episodes"] = np.concatenate(codes) + firsts.repeat(list(map(len, codes)))
        if named := [log.state_labels for log in logs if log.state_labels is not None]:
            joined["state_labels"] = pd.unique(np.concatenate(named))
        joined["action_labels"] = np.sort(order) if is_sorted else order
        joined["exact"] = all(log.exact for log in logs)
        return cls(**joined, state_names=names, action_names=logs[0].action_names)

    def read_states(self, states: ArrayLike) -> Array:
        """States in any form that `predict` takes, as rows of numbers. An unknown name gives -1.

        >>> data = rk.Transitions(["wet", "dry"], [0, 1], [0, 5], ["dry", "dry"], False)
        >>> data.read_states(["wet", "dry", "icy"]).ravel()
        array([ 1.,  0., -1.])
        """
        states = columns.by_name("states", states, self.state_names)
        if self.state_labels is not None:
            cells = np.atleast_1d(as_array("states", states))
            states = positions("states", cells, self.state_labels, refuse_unknown=False)
        return columns.as_states("states", states, len(self.state_names))

    def to_frame(self) -> pd.DataFrame:
        """One row a transition, with `weight` unless all are 1, and `episode` if it is known.

        >>> rk.Transitions([0], ["go"], [5], [2], False, ["x"]).to_frame()
             x action  reward  next_x  terminated
        0  0.0     go     5.0     2.0       False
        """
        names, arrays = list(self.state_names), self._arrays(self.state_names)
        states, after = (pd.DataFrame(arrays[k], columns=names) for k in ("states", "next_states"))
        outcome = pd.DataFrame({"action": self.actions, "reward": self.rewards})
        if (self.action_labels[:-1] > self.action_labels[1:]).any():  # keep their order
            outcome["action"] = pd.Categorical.from_codes(self.action_numbers, self.action_labels)
        rest = pd.DataFrame({"terminated": self.terminated})
        if (self.weights != 1).any():
            rest["weight"] = self.weights
        if self.episodes is not None:
            rest["episode"] = self.episodes
        return pd.concat([states, outcome, after.add_prefix("next_"), rest], axis=1)

    def _arrays(self, names: tuple[str, ...]) -> dict[str, Array]:
        """The rows, with the states' columns in this order, and names in place of positions."""
        own, labels = self.state_names, self.state_labels
        if sorted(map(folded, own)) != sorted(map(folded, names)):
            raise ValueError(f"The parts must have the same state columns, not {names} and {own}.")
        arrays = {name: getattr(self, name) for name in (*ARRAYS, "weights")}
        for name in ("states", "next_states"):
            states = arrays[name][:, match_columns("A part", own, names) or slice(None)]
            arrays[name] = states if labels is None else labels[states.astype(int)]
        return arrays

    def __getitem__(self, rows: slice | ArrayLike) -> Self:
        """Some of the rows, by slice, positions or mask."""
        index = np.arange(len(self))[rows] if isinstance(rows, slice) else np.atleast_1d(rows)
        if index.size == 0:
            raise ValueError("There are no transitions: no rows were chosen.")
        if index.ndim != 1 or index.dtype.kind not in "iub" or isinstance(rows, tuple):
            raise TypeError("Choose rows by slice, positions or mask. For columns: to_frame().")
        return type(self)(
            **{name: getattr(self, name)[index] for name in (*ARRAYS, "weights")},
            state_names=self.state_names,
            action_labels=self.action_labels,
            action_names=self.action_names,
            episodes=None if self.episodes is None else self.episodes[index],
            state_labels=self.state_labels,
            exact=self.exact,
        )

    __iter__ = None  # or NumPy would unpack rows of rows without end

    def __len__(self) -> int:
        return len(self.rewards)

    def __repr__(self) -> str:
        labels = self.action_labels.tolist()
        actions = f"actions {labels}" if len(labels) <= 20 else f"{len(labels):,} actions"
        return f"Transitions({len(self):,} samples, state {list(self.state_names)}, {actions})"


def _align_tables(states: Any, next_states: Any) -> tuple[Any, Any, list[str]]:
    """Both arguments, with next_states' columns in the order of states', and those names."""
    first, second = as_frame(states), as_frame(next_states)
    labels = [] if first is None else first.columns
    names = [str(label[-1] if isinstance(label, tuple) else label) for label in labels]
    if second is not None:
        next_states = second
        with suppress(ValueError):  # as for lagged columns: the states x0, x1 lead to x1, x2
            next_states = columns.by_name("next_states", second, names) if names else second
    return states if first is None else first, next_states, names


def _common_length(arrays: dict[str, Any]) -> int:
    for name, array in arrays.items():
        if not isinstance(array, Sized) or getattr(array, "ndim", 1) == 0:
            raise ValueError(f"{name} must have one row a transition, not {array!r}.")
    lengths = {name: len(array) for name, array in arrays.items()}
    _checks.check_limit("transitions", max(lengths.values()), _checks.MAX_TRANSITIONS)
    if len(set(lengths.values())) > 1:
        raise ValueError(f"The arrays must have equal lengths, but they have {lengths}.")
    if lengths["states"] == 0:
        raise ValueError("There are no transitions: states has no rows.")
    return lengths["states"]
