"""The data: a flat table of transitions."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from rkrl_lab import _checks
from rkrl_lab.data import logs
from rkrl_lab.data.columns import as_flags, as_labels, as_named, as_numbers, as_states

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
    ) -> None:
        _check_lengths(states, actions, rewards, next_states, terminated)
        self.states = as_states("states", states)
        width = self.states.shape[1]
        self.actions = as_labels("actions", actions)
        self.rewards = as_numbers("rewards", rewards)
        names = list(map(str, getattr(states, "columns", ())))
        if names and sorted(names) == sorted(map(str, getattr(next_states, "columns", ()))):
            self.next_states = as_named("next_states", next_states, names)
        else:
            self.next_states = as_states("next_states", next_states, width)
        self.terminated = as_flags("terminated", terminated)
        self.action_labels = np.sort(pd.unique(self.actions)).astype(self.actions.dtype)
        what = "distinct actions (put continuous ones in bins)"
        _checks.check_limit(what, len(self.action_labels), _checks.MAX_ACTIONS)
        for name in (*ARRAYS, "action_labels"):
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
    ) -> "Transitions":
        """Read a DataFrame by column names, ignoring wholly empty rows.

        Without `next_state`, name the `episode` column: a row then leads to the next row of
        its episode, in the table's order or in that of a `step` column that rises by 1.
        """
        return cls(
            *logs.read_frame(frame, state, action, reward, terminated, next_state, episode, step)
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
        return pd.concat([states, outcome, after, ended], axis=1)

    def __len__(self) -> int:
        return len(self.rewards)

    def __repr__(self) -> str:
        return (
            f"Transitions({len(self):,} samples, state {list(self.state_names)}, "
            f"actions {self.action_labels.tolist()})"
        )


def _check_lengths(*arrays: Any) -> None:
    lengths = {}
    for name, array in zip(ARRAYS, arrays, strict=True):
        try:
            lengths[name] = len(array)
        except TypeError:
            raise ValueError(f"{name} must have one row a transition, not {array!r}.") from None
    _checks.check_limit("transitions", max(lengths.values()), _checks.MAX_TRANSITIONS)
    if len(set(lengths.values())) > 1:
        raise ValueError(f"The arrays must have equal lengths, but they have {lengths}.")
    if lengths["states"] == 0:
        raise ValueError("There are no transitions: states has no rows.")
