"""From episodes as Minari stores them, and from D4RL's flat dictionaries, to transitions.

Each field is joined over all episodes and checked once. Only a fault makes us look at the
episodes one by one, to name the right one.
"""

from collections.abc import Callable, Iterable, Mapping, Sized
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rkrl_lab import _checks
from rkrl_lab._types import Array
from rkrl_lab.data.actions import as_labels
from rkrl_lab.data.columns import as_flags, as_rewards, as_states
from rkrl_lab.data.containers import as_frame
from rkrl_lab.data.frames import Arrays

Episode = dict[str, Any]  # each field as the caller gave it
MINARI = ("observations", "actions", "rewards", "terminations", "truncations")
D4RL = ("observations", "actions", "rewards", "terminals")
D4RL_OPTIONAL = ("timeouts", "next_observations")


def read_episodes(source: object) -> Arrays:
    episodes = _gather(source)
    names = _flatten_observations(episodes)
    for number, episode in episodes.items():
        _check_lengths(number, episode)
    episodes = {number: episode for number, episode in episodes.items() if len(episode["actions"])}
    if not episodes:
        raise ValueError("There are no transitions: episodes has no steps.")

    observations = _joined(as_states, episodes, "observations")
    actions = _joined(as_labels, episodes, "actions")
    if actions.dtype.kind in "fiu":
        actions = actions.astype(float if actions.dtype.kind == "f" else int)
    rewards = _joined(as_rewards, episodes, "rewards")
    lengths = np.array([len(episode["actions"]) for episode in episodes.values()])
    last = lengths.cumsum() - 1
    fields = next(iter(episodes.values())).keys()

    kept: slice | Array = slice(None)
    if "terminations" in fields:
        ended = _final_flags(episodes, "terminations", last)
        _final_flags(episodes, "truncations", last)
        rows = np.arange(len(rewards)) + np.repeat(np.arange(len(lengths)), lengths)
        states, next_states = observations[rows], observations[rows + 1]
    elif "next_observations" in fields:
        ended = _joined(as_flags, episodes, "terminals")
        states, next_states = observations, _joined(as_states, episodes, "next_observations")
    else:
        ended = _joined(as_flags, episodes, "terminals")
        stops = ended | ("timeouts" in fields and _joined(as_flags, episodes, "timeouts"))
        stops[last] = True  # the observation after a stop belongs to another episode
        states, next_states = observations, observations[np.arange(len(stops)) + ~stops]
        kept = ended | ~stops
    ends = ended | ("timeouts" in fields and _joined(as_flags, episodes, "timeouts"))
    ends[last] = True
    return Arrays(
        episodes=(ends.cumsum() - ends)[kept],
        states=states[kept],
        actions=actions[kept],
        rewards=rewards[kept],
        next_states=next_states[kept],
        terminated=ended[kept],
        state_names=names,
    )


def _field(episode: object, name: str) -> Any:
    return episode.get(name) if isinstance(episode, Mapping) else getattr(episode, name, None)


def _gather(source: object) -> dict[int, Episode]:
    """The fields of each episode, by its number. The first says which layout they all have."""
    if isinstance(source, pd.DataFrame | str):
        raise TypeError("For a table use Transitions.from_frame, and for a CSV file from_csv.")
    if any(_field(source, name) is not None for name in MINARI):
        source = [source]
    elif isinstance(source, Mapping):
        source = source.values()
    if not isinstance(source, Iterable):
        raise TypeError(f"episodes must be an episode or several, not {type(source).__name__}.")

    episodes, total = {}, 0
    wanted: tuple[str, ...] = MINARI
    for number, given in enumerate(source):
        if number == 0 and _field(given, "terminals") is not None:
            wanted = (*D4RL, *(name for name in D4RL_OPTIONAL if _field(given, name) is not None))
        episode = {name: _field(given, name) for name in wanted}
        if missing := [name for name, values in episode.items() if values is None]:
            raise ValueError(f"Episode {number} has no {' or '.join(missing)}.")
        for name, values in episode.items():
            if not isinstance(values, Sized) or getattr(values, "ndim", 1) == 0:
                raise ValueError(f"episode {number}: {name} must have one row a step.")
        total += len(episode["actions"])
        _checks.check_limit("transitions", total, _checks.MAX_TRANSITIONS)
        episodes[number] = episode
    return episodes


def _observation_count(episode: Episode) -> int:
    return len(episode["rewards"]) + ("terminations" in episode)


def _check_lengths(number: int, episode: Episode) -> None:
    lengths = {name: len(values) for name, values in episode.items()}
    observations, *rest = lengths.values()
    if observations != _observation_count(episode) or len(set(rest)) > 1:
        needs = "T + 1 observations and T of the rest" if "terminations" in episode else "T of each"
        raise ValueError(f"Episode {number} needs {needs}, but has {lengths}.")


def _flatten_observations(episodes: dict[int, Episode]) -> list[str] | None:
    """Put the parts of Tuple and Dict observations side by side. Return their names, if any."""
    by_part = _tuples_are_parts(episodes)
    names = None
    for number, episode in episodes.items():
        for field in ("observations", "next_observations"):
            values = episode.get(field)
            if type(values) is np.ndarray and values.dtype.names is None:
                continue
            if isinstance(values, Mapping) or (by_part and isinstance(values, tuple)):
                columns = _columns(f"episode {number}: {field}", "", values)
            elif (frame := as_frame(values)) is not None and frame.columns.is_unique:
                columns = {str(name): column.to_numpy() for name, column in frame.items()}
            else:
                continue
            names = names or list(columns)
            if set(columns) != set(names) or len({len(c) for c in columns.values()}) != 1:
                lengths = {name: len(column) for name, column in columns.items()}
                raise ValueError(
                    f"episode {number}: {field} needs the parts {names}, of one length, "
                    f"but has {lengths}."
                )
            episode[field] = np.column_stack([columns[name] for name in names])
    return None if names is None or names[0][:1].isdigit() else names


def _columns(where: str, name: str, values: Any) -> dict[str, Array]:
    if isinstance(values, Mapping | tuple):
        columns: dict[str, Array] = {}
        for key, part in values.items() if isinstance(values, Mapping) else enumerate(values):
            columns |= _columns(where, f"{name}_{key}" if name else str(key), part)
        return columns
    table = np.asarray(values)
    if table.ndim == 0:
        raise ValueError(f"{where} must have one row a step, but its part {name} has one value.")
    if table.ndim == 1:
        return {name: table}
    return {f"{name}_{k}": column for k, column in enumerate(table.reshape(len(table), -1).T)}


def _tuples_are_parts(episodes: dict[int, Episode]) -> bool:
    """Whether a tuple holds an array for each part of the state, as Minari's do, or its rows."""
    square = None
    for number, episode in episodes.items():
        values, count = episode["observations"], _observation_count(episode)
        if isinstance(values, tuple):
            if not all(isinstance(part, Sized) for part in values):
                return False
            if len(values) != count:
                return any(len(part) == count or isinstance(part, Mapping) for part in values)
            if len({(len(part), getattr(part, "dtype", None)) for part in values}) > 1:
                return all(len(part) == count for part in values)  # rows would all be alike
            if len(values[0]) != count:
                return False
            square = number if count > 1 else square
    if square is not None:
        raise ValueError(
            f"episode {square}: observations is a tuple that may hold an array for each part of "
            "the state, or for each step. Pass numpy.column_stack(observations) for parts, as "
            "Minari stores them, or numpy.array(observations) for steps."
        )
    return False


def _joined(
    check: Callable[[str, ArrayLike], Array], episodes: dict[int, Episode], field: str
) -> Array:
    """One field of all the episodes, end to end and checked."""
    parts = [episode[field] for episode in episodes.values()]
    with suppress(ValueError):
        arrays = [np.asanyarray(part) for part in parts]
        if all(type(array) is np.ndarray for array in arrays):  # joining would drop a mask
            if any(array.dtype.kind not in "fiub" for array in arrays):
                arrays = [np.array(part, dtype=object) for part in parts]  # numbers stay numbers
            return check(field, np.concatenate(arrays))
    checked: list[Array] = []
    for number, part in zip(episodes, parts, strict=True):
        where = f"episode {number}: {field}"
        array = check(where, part)
        if checked and array.shape[1:] != checked[0].shape[1:]:
            width = checked[0].shape[1]
            raise ValueError(f"{where} has {array.shape[1]} columns, but a state has {width}.")
        if checked and (array.dtype.kind == "U") != (checked[0].dtype.kind == "U"):
            raise ValueError(f"{where}: action labels must be all numbers or all text.")
        checked.append(array)
    return np.concatenate(checked)


def _final_flags(episodes: dict[int, Episode], field: str, last: Array) -> Array:
    """Flags that may be true only at the last step of an episode."""
    flags = _joined(as_flags, episodes, field)
    early = np.setdiff1d(np.flatnonzero(flags), last)
    if len(early):
        k = int(np.searchsorted(last, early[0]))
        row = early[0] - (last[k - 1] + 1 if k else 0)
        raise ValueError(
            f"episode {list(episodes)[k]}: {field}, row {row}, is True: but the episode goes on."
        )
    return flags
