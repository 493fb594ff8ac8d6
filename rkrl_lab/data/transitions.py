"""The data: a flat table of transitions."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rkrl_lab import _checks
from rkrl_lab.data import logs
from rkrl_lab.data.actions import as_labels, categories, number_actions, refuse_continuous
from rkrl_lab.data.columns import as_flags, as_numbers, as_states, as_weights, fill_unused

ARRAYS = ("states", "actions", "rewards", "next_states", "terminated")


class Transitions:
    """Samples (s, a, r, s', terminated), one a row, checked, copied and read-only.

    Actions are labels: all numbers or all text. `terminated` is true only where the
    episode really ended; a step cut off by a time limit is not terminated.
    """

    def __init__(
        self,
        states: Any,
        actions: Any,
        rewards: Any,
        next_states: Any,
        terminated: Any,
        state_names: Sequence[Hashable] | None = None,
        weights: ArrayLike | None = None,
        *,
        action_labels: ArrayLike | None = None,
    ) -> None:
        _check_lengths(states, actions, rewards, next_states, terminated, weights)
        self.states = as_states("states", states)
        width = self.states.shape[1]
        self.actions = as_labels("actions", actions)
        self.rewards = as_numbers("rewards", rewards)
        self.terminated = as_flags("terminated", terminated)
        self.weights = np.ones(len(self)) if weights is None else as_weights("weights", weights)
        names = list(map(str, getattr(states, "columns", ())))
        after = list(map(str, getattr(next_states, "columns", ())))
        if names and sorted(names) == sorted(after) and len(set(names)) == width:
            next_states = next_states.iloc[:, [after.index(name) for name in names]]
        try:
            self.next_states = as_states("next_states", next_states, width)
        except ValueError:
            next_states = fill_unused(next_states, self.states, self.terminated)
            self.next_states = as_states("next_states", next_states, width)
        order = categories(actions) if action_labels is None else action_labels
        self.action_labels, self.action_numbers = number_actions(self.actions, order)
        if order is None:
            refuse_continuous(self.action_labels, self.action_numbers, self.states)
        for name in (*ARRAYS, "weights", "action_labels", "action_numbers"):
            getattr(self, name).flags.writeable = False

        if state_names is None:
            state_names = names or [f"s{k}" for k in range(width)]
        self.state_names = tuple(str(name) for name in state_names)
        if len(self.state_names) != width:
            raise ValueError(f"state_names must name all {width} columns: {self.state_names}.")

    @classmethod
    def from_frame(
        cls,
        frame: pd.DataFrame,
        *,
        state: logs.Columns,
        action: Hashable,
        reward: Hashable,
        terminated: Hashable,
        next_state: logs.Columns | None = None,
        episode: Hashable | None = None,
        step: Hashable | None = None,
        weight: Hashable | None = None,
    ) -> "Transitions":
        """Read a DataFrame by column names, ignoring wholly empty rows.

        Without `next_state`, name the `episode` column: a row then leads to the next row of
        its episode, in the table's order or in that of a `step` column that rises by 1.
        """
        return cls(
            *logs.read_frame(
                frame, state, action, reward, terminated, next_state, episode, step, weight
            )
        )

    @classmethod
    def from_episodes(
        cls, episodes: Iterable[Mapping[str, Any] | Any], state_names: Sequence[str] | None = None
    ) -> "Transitions":
        """Read episodes as Minari stores them, as objects or as dictionaries.

        Each has T + 1 `observations`, and T `actions`, `rewards`, `terminations` and
        `truncations`.
        """
        return cls(*logs.read_episodes(episodes), state_names)

    def to_frame(self) -> pd.DataFrame:
        """The table, with columns such as x, action, reward, next_x and terminated."""
        outcome = pd.DataFrame({"action": self.actions, "reward": self.rewards})
        states = pd.DataFrame(self.states, columns=list(self.state_names))
        after = pd.DataFrame(self.next_states, columns=states.columns).add_prefix("next_")
        ended = pd.DataFrame({"terminated": self.terminated})
        if (self.weights != 1).any():
            ended["weight"] = self.weights
        return pd.concat([states, outcome, after, ended], axis=1)

    @classmethod
    def concat(cls, parts: Iterable["Transitions"]) -> "Transitions":
        """Join logs of the same state, one after another."""
        parts = list(parts)
        if not parts or not all(isinstance(part, Transitions) for part in parts):
            raise ValueError("concat needs a list of one or more Transitions.")
        _checks.check_limit("transitions", sum(map(len, parts)), _checks.MAX_TRANSITIONS)
        names = parts[0].state_names
        columns = [_positions(part.state_names, names) for part in parts]
        if len({part.actions.dtype.kind == "U" for part in parts}) > 1:
            raise ValueError("Action labels must be all numbers or all text, in every part.")
        fullest_first = sorted((part.action_labels for part in parts), key=len, reverse=True)
        order = pd.unique(np.concatenate(fullest_first))
        if all((part.action_labels[:-1] < part.action_labels[1:]).all() for part in parts):
            order = np.sort(order)
        return cls(
            np.concatenate([part.states[:, k] for part, k in zip(parts, columns, strict=True)]),
            np.concatenate([part.actions for part in parts]),
            np.concatenate([part.rewards for part in parts]),
            np.concatenate(
                [part.next_states[:, k] for part, k in zip(parts, columns, strict=True)]
            ),
            np.concatenate([part.terminated for part in parts]),
            names,
            np.concatenate([part.weights for part in parts]),
            action_labels=order,
        )

    def __getitem__(self, rows: int | slice | ArrayLike) -> "Transitions":
        """Some of the rows, by slice, positions or mask."""
        index = rows if isinstance(rows, slice) else np.atleast_1d(rows)
        if not isinstance(index, slice):
            if index.size == 0:
                raise ValueError("There are no transitions: no rows were chosen.")
            if index.ndim != 1 or index.dtype.kind not in "iub" or isinstance(rows, tuple):
                raise TypeError(
                    "Choose rows by slice, positions or mask. For columns, use to_frame()."
                )
        return type(self)(
            self.states[index],
            self.actions[index],
            self.rewards[index],
            self.next_states[index],
            self.terminated[index],
            self.state_names,
            self.weights[index],
            action_labels=self.action_labels,
        )

    __iter__ = None  # or NumPy would unpack rows of rows without end

    def __len__(self) -> int:
        return len(self.rewards)

    def __repr__(self) -> str:
        return (
            f"Transitions({len(self):,} samples, state {list(self.state_names)}, "
            f"actions {self.action_labels.tolist()})"
        )


def _positions(names: tuple[str, ...], wanted: tuple[str, ...]) -> slice | list[int]:
    if names == wanted:
        return slice(None)
    if sorted(names) != sorted(wanted) or len(set(names)) < len(names):
        raise ValueError(f"The parts must have the same state columns, not {wanted} and {names}.")
    return [names.index(name) for name in wanted]


def _check_lengths(*arrays: Any) -> None:
    lengths = {}
    for name, array in zip((*ARRAYS, "weights"), arrays, strict=True):
        if name == "weights" and array is None:
            continue
        try:
            lengths[name] = len(array)
        except TypeError:
            raise ValueError(f"{name} must have one row a transition, not {array!r}.") from None
    _checks.check_limit("transitions", max(lengths.values()), _checks.MAX_TRANSITIONS)
    if len(set(lengths.values())) > 1:
        raise ValueError(f"The arrays must have equal lengths, but they have {lengths}.")
    if lengths["states"] == 0:
        raise ValueError("There are no transitions: states has no rows.")
