"""From the rows of a table to transitions."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rkrl_lab._types import Array
from rkrl_lab.data.actions import as_labels, category_order
from rkrl_lab.data.columns import as_flags, as_numbers, as_weights, refuse_first
from rkrl_lab.data.readers.clocks import is_clock
from rkrl_lab.data.readers.layout import ColumnFinder, Layout, listed, tidy
from rkrl_lab.data.readers.numerals import read_numerals
from rkrl_lab.data.readers.spellings import read_actions, read_names
from rkrl_lab.data.readers.steps import Timeline
from rkrl_lab.data.state_labels import are_names
from rkrl_lab.data.words import MISSING, folded

Labels = ArrayLike | None


class Log:
    """The columns that a layout names, without empty rows, and with their numbers read."""

    def __init__(
        self, frame: object, layout: Layout, labels: Labels, decimal: str | None, sep: str
    ) -> None:
        """`labels` are the states' names if they were listed, and `sep` is a file's separator."""
        self.layout, self.is_file, finder = layout, bool(sep), ColumnFinder(frame)
        self.state_names, states = finder.states(layout.state)
        width = len(states)
        if layout.next_state is not None:
            states += finder.next_states(layout.next_state, self.state_names)
        if width == 1 and (labels is not None or are_names(states[0].to_numpy())):
            states, labels = read_names(states, labels)
        self.state_labels = labels
        actions = [finder.column(name) for name in finder.expand(layout.action)]
        given_actions = actions[0]
        named = {
            role: tidy(finder.column(name))
            for role in ("reward", "weight", "terminated", "episode", "step")
            if not isinstance(name := getattr(layout, role), bool | None)
        }
        states, actions = list(map(tidy, states)), list(map(tidy, actions))
        filled = np.any([column.notna() for column in (*states, *actions, *named.values())], 0)
        if not filled.any():
            raise ValueError("There are no transitions: the table has no rows.")
        self.actions = [column[filled] for column in actions]
        self.given_actions = given_actions[filled]  # perhaps categorical
        self.named = {role: column[filled] for role, column in named.items()}

        roles = [role for role in ("reward", "weight", "step") if role in named]
        roles = [role for role in roles if role != "step" or not is_clock(named[role])]
        columns = [column[filled] for column in states] + [self.named[role] for role in roles]
        numbers, self.mark = read_numerals(columns, decimal, sep != ";")
        self.state, self.next_state = numbers[:width], numbers[width : len(states)]
        self.named |= zip(roles, numbers[len(states) :], strict=True)

        wordy = _not_numbers([*self.state, self.named["reward"]])
        if wordy.all(axis=0).any() and not wordy.all(axis=1).any():
            row = int(wordy.all(axis=0).argmax())
            cells = [c.iloc[row] for c in (*self.state, *self.actions, *self.named.values())]
            raise ValueError(
                f"Row {self.state[0].index[row]} has no plain number for its state or its reward: "
                f"{[str(c) for c in cells if pd.notna(c)]!s:.200}. Is it units, a header or a note?"
            )

        # A row with no action and no reward only records where its episode ended.
        self.unpaid = self.named["reward"].isna().to_numpy()
        self.no_action = np.all([self._blank(column) for column in self.actions], axis=0)
        self.flags = self.named.get("terminated")
        self.ended = np.full(len(self.unpaid), layout.terminated is True)
        if self.flags is not None:
            flagged = ~(self.unpaid & self._blank(self.flags))
            self.ended[flagged] = as_flags(self.flags.name, self.flags[flagged])

    def _blank(self, column: pd.Series) -> Array:
        """Which cells are empty. In a row with no reward, a word such as NA is empty too."""
        blank = column.isna().to_numpy(copy=True)
        blank[self.unpaid] |= np.array([folded(c) in MISSING for c in column[self.unpaid]], bool)
        return blank


def read_table(log: Log, action_labels: Labels) -> dict[str, Any]:
    """The arguments of `Transitions`."""
    states = np.column_stack([as_numbers(c.name, c) for c in log.state])
    rows, after, ended, ids = np.arange(len(states)), states.copy(), log.ended, None
    if log.next_state:  # a terminated row's is unused, so it may be empty, or a word such as END
        needed = ~(ended & _not_numbers(log.next_state).any(axis=0))
        after[needed] = np.transpose([as_numbers(c.name, c[needed]) for c in log.next_state])
    if (episodes := log.named.get("episode")) is not None:
        line = Timeline(episodes, log.named.get("step"), log.no_action & log.unpaid, ended)
        if not log.next_state:
            successor = line.successors()
            _refuse_arrival_rewards(log, successor)
            rows, ended = _steps_taken(log, successor)
            after[successor >= 0] = states[successor[successor >= 0]]
        rows = line.in_time_order(rows)
        ids = line.ids[rows]

    actions, order = _actions(log, rows, action_labels)
    rewards, weights = log.named["reward"], log.named.get("weight")
    return {
        "states": states[rows],
        "actions": actions,
        "rewards": as_numbers(rewards.name, rewards.iloc[rows]),
        "next_states": after[rows],
        "terminated": log.layout.terminated is True or ended[rows],
        "state_names": log.state_names,
        "weights": None if weights is None else as_weights(weights.name, weights.iloc[rows]),
        "action_labels": order,
        "episodes": ids,
        "state_labels": log.state_labels,
    }


def _steps_taken(log: Log, successor: Array) -> tuple[Array, Array]:
    """The rows that make a transition; and every row's flag, which a closing row may hold."""
    goes_on, ended = successor >= 0, log.ended
    closing = ~goes_on & log.unpaid & (log.no_action | ~ended)
    if log.flags is not None:
        advice = "but its episode goes on. Check the episode column and the order of the rows"
        refuse_first(log.flags.name, log.flags, ended & goes_on & ~closing[successor], advice)
    ended = ended | (goes_on & closing[successor] & ended[successor])
    return np.flatnonzero(~closing & (goes_on | ended)), ended


def _actions(log: Log, rows: Array, declared: Labels) -> tuple[Array, object]:
    """The actions of these rows, and their order if the caller or the column gives one."""
    columns = [column.iloc[rows] for column in log.actions]
    for column in columns:
        hint = ". If a file says None there, pandas.read_csv has emptied it: use from_csv"
        advice = "every row needs an action" + hint * (not log.is_file and column.dtype == object)
        refuse_first(column.name, column, column.isna(), advice)
    if len(columns) > 1:
        parts = pd.MultiIndex.from_arrays([read_actions(column, log.mark) for column in columns])
        codes, tuples = parts.factorize()
        return as_labels("actions", tuples.to_numpy())[codes], declared
    actions = read_actions(columns[0], log.mark, declared)
    if declared is None:
        return actions, category_order(log.given_actions.iloc[rows], actions)
    return actions, declared


def _not_numbers(columns: list[pd.Series]) -> Array:
    return np.array([pd.to_numeric(column, errors="coerce").isna() for column in columns])


def _refuse_arrival_rewards(log: Log, successor: Array) -> None:
    """Refuse a log that is a row out of step: filling its blanks would shift every reward."""
    goes_on, arrived = successor >= 0, np.isin(np.arange(len(successor)), successor)
    layout, no_action, unpaid, rewards = log.layout, log.no_action, log.unpaid, log.named["reward"]
    first, last = goes_on & ~arrived, arrived & ~goes_on
    if not first.any():
        return
    late = [layout.reward, *listed(layout.action) * int(no_action[first].mean() > 0.5)]
    shift = (
        "If a row holds the reward for arriving in its state, shift it up a row within each "
        f"episode, in time order: df[{late}] = df.groupby({layout.episode!r})[{late}].shift(-1)"
    )
    if unpaid[first].mean() > 0.5 and not unpaid[arrived].mean() > 0.5:
        if len(late) == 1 and not no_action[last].all():
            shift += ". Then empty the action of each episode's last row"
        refuse_first(rewards.name, rewards, first & unpaid, f"it starts an episode. {shift}")
    dangling = last & no_action & ~unpaid
    if dangling[last].mean() > 0.5 and not no_action[goes_on].any():
        advice = f"it ends an episode, and has no action. {shift}. If it is a filler, empty it"
        refuse_first(rewards.name, rewards, dangling, advice)
