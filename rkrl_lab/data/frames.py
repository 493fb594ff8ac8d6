"""From the rows of a table to transitions."""

from typing import NotRequired, TypedDict

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rkrl_lab._types import Array
from rkrl_lab.data.actions import categories, read_actions
from rkrl_lab.data.columns import (
    as_episodes,
    as_flags,
    as_rewards,
    as_state_column,
    as_weights,
    refuse_first,
)
from rkrl_lab.data.numerals import read_numerals
from rkrl_lab.data.steps import is_clock, successors
from rkrl_lab.data.tables import Layout, Table
from rkrl_lab.data.words import MISSING, folded

SHIFT = (
    "If a row holds the {0} for arriving in its state, shift that up a row within each episode, "
    "in time order: df[{1}] = df.groupby({2!r})[{1}].shift(-1)"
)


class Arrays(TypedDict):
    """The arguments of `Transitions`."""

    states: Array
    actions: Array
    rewards: Array
    next_states: Array
    terminated: Array
    state_names: NotRequired[list[str] | None]
    episodes: NotRequired[Array | None]
    weights: NotRequired[Array | None]
    action_labels: NotRequired[ArrayLike | None]


class Log:
    """The columns that a layout names, without empty rows, and with their numbers read."""

    def __init__(self, frame: object, layout: Layout) -> None:
        table = Table(frame, from_file=layout.sep is not None)
        self.state_names, state = table.state_columns(layout.state)
        names = {"action": layout.action, "reward": layout.reward, "weight": layout.weight}
        names["terminated"] = None if layout.terminated is False else layout.terminated
        next_state = []
        names |= {"episode": layout.episode, "step": layout.step}
        if layout.next_state is not None:
            next_state = table.next_state_columns(layout.next_state, self.state_names)
        named = {role: table.column(name) for role, name in names.items() if name is not None}
        self.categories = categories(table.raw_column(layout.action))

        filled = np.any([column.notna() for column in (*state, *next_state, *named.values())], 0)
        if not filled.any():
            raise ValueError("There are no transitions: the table has no rows.")
        if not filled.all():
            state, next_state = ([c[filled] for c in columns] for columns in (state, next_state))
            named = {role: column[filled] for role, column in named.items()}

        roles = [role for role in ("reward", "weight", "step") if role in named]
        roles = [role for role in roles if role != "step" or not is_clock(named[role])]
        columns = [*state, *next_state, *(named[role] for role in roles)]
        numbers, self.mark = read_numerals(columns, layout.decimal, layout.sep != ";")
        self.state = numbers[: len(state)]
        self.next_state = numbers[len(state) : len(state) + len(next_state)]
        self.named = named | dict(zip(roles, numbers[-len(roles) :], strict=True))
        self._refuse_notes()

    def _refuse_notes(self) -> None:
        """Name a row of units, a second header or a footer for what it is."""
        columns = [*self.state, self.named["reward"]]
        wordy = np.array([pd.to_numeric(column, errors="coerce").isna() for column in columns])
        notes = wordy.all(axis=0)
        if notes.any() and not wordy.all(axis=1).any():
            row = int(notes.argmax())
            cells = [column.iloc[row] for column in (*self.state, *self.named.values())]
            raise ValueError(
                f"Row {columns[0].index[row]} has no number for its state or its reward, only "
                f"{[cell for cell in cells if pd.notna(cell)]!s:.200}. If it holds units, a "
                "header or a note, remove it."
            )


def read_frame(frame: object, layout: Layout) -> Arrays:
    log = Log(frame, layout)
    states = np.column_stack([as_state_column(str(c.name), c) for c in log.state])
    if log.next_state:
        rows = np.arange(len(states))
        ended = _flags(log, rows)
        next_states = _logged_next_states(log, states, ended)
        ids = as_episodes("episode", log.named["episode"]) if "episode" in log.named else None
    else:
        rows, successor, ended, ids = _follow_episodes(log, layout)
        next_states = states[np.where(successor >= 0, successor, rows)]

    steps = {role: column.iloc[rows] for role, column in log.named.items()}
    advice = "every row needs an action"
    if layout.sep is None and steps["action"].dtype == object:
        advice += ". If a file says None there, pandas.read_csv has emptied it: use from_csv"
    refuse_first(str(steps["action"].name), steps["action"], steps["action"].isna(), advice)
    order = log.categories if layout.action_labels is None else layout.action_labels
    is_declared = layout.action_labels is not None
    actions, order = read_actions(steps["action"], log.mark, order, is_declared)
    weights = steps.get("weight")
    return Arrays(
        states=states[rows],
        actions=actions,
        rewards=as_rewards(str(steps["reward"].name), steps["reward"]),
        next_states=next_states,
        terminated=ended,
        episodes=ids,
        state_names=log.state_names,
        weights=None if weights is None else as_weights(str(weights.name), weights),
        action_labels=order,
    )


def _flags(log: Log, rows: Array) -> Array:
    if "terminated" not in log.named:
        return np.zeros(len(rows), dtype=bool)
    column = log.named["terminated"]
    return as_flags(str(column.name), column.iloc[rows])


def _logged_next_states(log: Log, states: Array, ended: Array) -> Array:
    """A terminated row's next state is unused, so it may be empty, or a word such as END."""
    blank = np.any([pd.to_numeric(c, errors="coerce").isna() for c in log.next_state], axis=0)
    needed = ~(ended & blank)
    next_states = states.copy()
    for k, column in enumerate(log.next_state):
        next_states[needed, k] = as_state_column(str(column.name), column[needed])
    return next_states


def _follow_episodes(log: Log, layout: Layout) -> tuple[Array, Array, Array, Array]:
    """The rows that make a transition, the row that follows each or -1, and whether it ends."""
    unpaid = log.named["reward"].isna().to_numpy()
    no_action = _blank(log.named["action"], unpaid)
    idle = no_action & unpaid  # such a row only records where its episode ended
    flagged = np.flatnonzero(~(unpaid & _blank(log.named.get("terminated"), unpaid)))
    ended = np.zeros(len(idle), dtype=bool)
    ended[flagged] = _flags(log, flagged)

    successor, ids, times = successors(log.named["episode"], log.named.get("step"), idle, ended)
    goes_on = successor >= 0
    _refuse_arrival_rewards(log, layout, successor, no_action, unpaid)
    closing = ~goes_on & (idle | (unpaid & ~ended))
    if "terminated" in log.named:
        flags = log.named["terminated"]
        advice = "but its episode goes on. Check the episode column and the order of the rows"
        refuse_first(str(flags.name), flags, ended & goes_on & ~closing[successor], advice)
    ended |= goes_on & closing[successor] & ended[successor]
    rows = np.flatnonzero(~closing & (goes_on | ended))  # a terminated step needs no next state
    rows[np.argsort(ids[rows], kind="stable")] = rows[np.lexsort((times[rows], ids[rows]))]
    return rows, successor[rows], ended[rows], ids[rows]


def _blank(column: pd.Series | None, unpaid: Array) -> Array:
    """Which cells are empty. In a row with no reward, a word such as NA or None is empty too."""
    if column is None:
        return unpaid
    blank = column.isna().to_numpy(copy=True)
    blank[unpaid] |= np.array([folded(cell) in MISSING for cell in column[unpaid]], dtype=bool)
    return blank


def _refuse_arrival_rewards(
    log: Log, layout: Layout, successor: Array, no_action: Array, unpaid: Array
) -> None:
    """Refuse a log that is a row out of step: filling its blanks would shift every reward."""
    goes_on = successor >= 0
    arrived = np.zeros(len(successor), dtype=bool)
    arrived[successor[goes_on]] = True
    first, last, inner = goes_on & ~arrived, arrived & ~goes_on, arrived & goes_on
    rewards, actions = log.named["reward"], log.named["action"]
    if not first.any():
        return
    if unpaid[first].mean() > 0.5 and not unpaid[arrived].mean() > 0.5:
        if no_action[first].mean() > 0.5:
            shift = SHIFT.format(
                "action and reward", [layout.action, layout.reward], layout.episode
            )
        else:
            shift = SHIFT.format("reward", repr(layout.reward), layout.episode)
            if not no_action[last].all():
                shift += ". Then empty the action of each episode's last row"
        refuse_first(str(rewards.name), rewards, first & unpaid, f"it starts an episode. {shift}")
    dangling = last & no_action & ~unpaid
    if dangling[last].mean() > 0.5 and not no_action[first | inner].any():
        shift = SHIFT.format("reward", repr(layout.reward), layout.episode)
        advice = (
            f"it ends an episode, and has a reward but no action. {shift}. "
            "If that reward is only a filler, empty it instead"
        )
        refuse_first(str(actions.name), actions, dangling, advice)
