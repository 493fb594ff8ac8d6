"""Logs as people keep them, in tables and episodes, flattened into the five arrays."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from rkrl_lab import _checks
from rkrl_lab._types import Array
from rkrl_lab.data.actions import as_labels, categories
from rkrl_lab.data.columns import as_flags, as_numbers, as_states, as_weights, refuse_first

Columns = Sequence[Hashable] | str
EPISODE_FIELDS = ("observations", "actions", "rewards", "terminations", "truncations")


def read_frame(
    frame: pd.DataFrame,
    state: Columns,
    action: Hashable,
    reward: Hashable,
    terminated: Hashable,
    next_state: Columns | None,
    episode: Hashable | None,
    step: Hashable | None,
    weight: Hashable | None,
) -> tuple[Any, ...]:
    if not isinstance(frame, pd.DataFrame):
        raise TypeError(f"frame must be a pandas DataFrame, not {type(frame).__name__}.")
    if terminated is None:
        raise ValueError("terminated must name a column. If no episode ends, add one of False.")
    _checks.check_limit("rows", len(frame), _checks.MAX_TRANSITIONS)
    order = categories(frame.get(action))
    frame = _tidy(frame)
    state = _listed(state)
    states = _states(frame, state)

    if next_state is not None:
        if len(next_state := _listed(next_state)) != len(state):
            raise ValueError(f"next_state must name as many columns as state: {len(state)}.")
        blank = np.all([_column(frame, name)[1].isna() for name in next_state], axis=0)
        needed = ~(blank & as_flags(*_column(frame, terminated)))
        next_states = states.copy()
        next_states[needed] = _states(frame[needed], next_state)
        successor = np.arange(len(frame))
        acted = np.ones(len(frame), dtype=bool)
    elif episode is not None:
        successor = _successors(frame, episode, step)
        next_states = np.where(successor[:, None] >= 0, states[successor], states)
        filled = _column(frame, action)[1].notna() | _column(frame, reward)[1].notna()
        acted = (successor >= 0) | filled.to_numpy()
    else:
        raise ValueError("Name the next_state columns, or else the episode column.")

    # A last row without an action or a reward only records where the episode ended.
    steps = frame[acted]
    actions = _actions(*_column(steps, action))
    rewards = as_numbers(*_column(steps, reward))
    ended = as_flags(*_column(steps, terminated))
    successor = successor[acted]
    if next_state is None:
        goes_on = (successor >= 0) & acted[successor]
        advice = "but its episode goes on. Check the episode column and the order of the rows"
        refuse_first(*_column(steps, terminated), ended & goes_on, advice)
        closing = ~acted[successor] & (successor >= 0)
        name, flags = _column(frame, terminated)
        ended[closing] |= _closing_flags(name, flags.iloc[successor[closing]])

    known = ended | (successor >= 0)  # a terminated step needs no next state
    rows = np.flatnonzero(acted)[known]
    weights = None if weight is None else as_weights(*_column(steps, weight))[known]
    actions = actions[known]
    if order is not None:
        actions = pd.Categorical(actions, pd.Series(order).map(_stripped).dropna().unique())
    return states[rows], actions, rewards[known], next_states[rows], ended[known], state, weights


def read_episodes(episodes: Iterable[Any]) -> tuple[Array, Array, Array, Array, Array]:
    parts: list[tuple[Array, ...]] = []
    total = 0
    for number, episode in enumerate([episodes] if isinstance(episodes, dict) else episodes):
        read: Any = dict.get if isinstance(episode, dict) else getattr
        fields = {name: read(episode, name, None) for name in EPISODE_FIELDS}
        if missing := [name for name, values in fields.items() if values is None]:
            raise ValueError(f"Episode {number} has no {' or '.join(missing)}.")
        if isinstance(fields["observations"], dict):
            raise ValueError(f"episode {number}: observations must be one array, not a dictionary.")
        lengths = {name: len(values) for name, values in fields.items()}
        steps = lengths["actions"]
        if list(lengths.values()) != [steps + 1] + [steps] * 4:
            raise ValueError(
                f"Episode {number} needs T + 1 observations and T of the rest, but has {lengths}."
            )
        total += steps
        _checks.check_limit("transitions", total, _checks.MAX_TRANSITIONS)
        if steps:
            parts.append(_episode(f"episode {number}: ", fields, parts[0] if parts else None))
    if not parts:
        raise ValueError("There are no transitions: episodes has no steps.")
    states, actions, *rest = zip(*parts, strict=True)
    rewards, next_states, ended = map(np.concatenate, rest)
    labels = np.concatenate(actions, dtype=object)  # never numbers cast to text
    return np.concatenate(states), labels, rewards, next_states, ended


def _episode(
    where: str, fields: dict[str, Any], first: tuple[Array, ...] | None
) -> tuple[Array, ...]:
    width = first[0].shape[1] if first else None
    states = as_states(where + "observations", fields["observations"], width)
    ended, cut = (as_flags(where + name, fields[name]) for name in EPISODE_FIELDS[3:])
    for name, flags in (("terminations", ended), ("truncations", cut)):
        early = flags[:-1]
        refuse_first(where + name, pd.Series(early), early, "but the episode goes on")
    actions = as_labels(where + "actions", fields["actions"])
    rewards = as_numbers(where + "rewards", fields["rewards"])
    return states[:-1], actions, rewards, states[1:], ended


def _stripped(value: Any) -> Any:
    return (value.strip() or None) if isinstance(value, str) else value


def _tidy(frame: pd.DataFrame) -> pd.DataFrame:
    """The table without padding round its text, and without empty rows."""
    frame = frame.rename(columns=_stripped)
    for k, dtype in enumerate(frame.dtypes):
        if dtype.kind == "O":
            frame.isetitem(k, frame.iloc[:, k].astype(object).map(_stripped).to_numpy())
    frame = frame.dropna(how="all")
    if frame.empty:
        raise ValueError("There are no transitions: the table has no rows.")
    return frame


def _listed(names: Columns) -> list[Hashable]:
    return [names] if isinstance(names, str | int) else list(names)


def _column(frame: pd.DataFrame, name: Hashable) -> tuple[str, pd.Series]:
    """A column, after what error messages should call it."""
    present = list(frame.columns)
    count = present.count(_stripped(name))
    if count != 1:
        problem = "appears more than once" if count else "is missing"
        advice = " Does pandas.read_csv need sep=';' or another separator?" * (len(present) == 1)
        raise ValueError(f"Column {name!r} {problem}. The table has {present}.{advice}")
    return f"Column {name!r}", frame[_stripped(name)]


def _states(frame: pd.DataFrame, names: list[Hashable]) -> Array:
    if not names:
        raise ValueError("state and next_state must each name at least one column.")
    return np.column_stack([as_numbers(*_column(frame, name)) for name in names])


def _actions(name: str, column: pd.Series) -> Array:
    labels = as_labels(name, column)
    if labels.dtype.kind == "U":
        distinct = column.drop_duplicates()
        respelled = distinct.str.normalize("NFKC").str.casefold().str.rstrip(".").duplicated()
        advice = "an earlier row spells this action another way. Use one spelling"
        refuse_first(name, distinct, respelled, advice)
        counts = distinct.map(column.value_counts())
        advice = "a typing error, or else an action too rare to learn. Mend or drop its rows"
        refuse_first(name, distinct, (counts < 3) & (counts.max() >= 500), advice)
    elif labels.dtype.kind == "f" and (labels % 1 == 0).all() and np.abs(labels).sum() < 2**53:
        return labels.astype(int)  # an empty row made pandas read whole numbers as floats
    return labels


def _closing_flags(name: str, flags: pd.Series) -> Array:
    return as_flags(name, flags.astype(object).where(flags.notna(), False))


def _successors(frame: pd.DataFrame, episode: Hashable, step: Hashable | None) -> Array:
    """For each row, the position of the row that follows it in its episode, or -1."""
    name, episodes = _column(frame, episode)
    refuse_first(name, episodes, episodes.isna(), "every row needs an episode")
    ids = pd.factorize(episodes)[0]
    times = np.zeros(len(frame)) if step is None else as_numbers(*_column(frame, step))
    order = np.lexsort((times, ids))
    follows = np.diff(ids[order]) == 0
    if step is not None:
        name, steps = _column(frame, step)
        refuse_first(name, steps, times % 1 != 0, "expected a whole number")
        gaps = np.diff(times[order])
        repeated = follows & (gaps == 0)
        refuse_first(name, steps.iloc[order[1:]], repeated, "its episode has it twice")
        skips = follows & (gaps > 1)
        if skips.sum() > follows.sum() / 2:
            advice = "steps must rise by 1, and most do not. Sort the rows, and leave out step"
            refuse_first(name, steps.iloc[order[1:]], skips, advice)
        follows &= gaps == 1  # a lost row must not make one transition of two
    successor = np.full(len(frame), -1)
    successor[order[:-1][follows]] = order[1:][follows]
    return successor
