"""From episodes as Minari stores them, and from D4RL's flat dictionaries, to transitions."""

from collections.abc import Callable, Iterable, Mapping, Sized
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from rkrl_lab import _checks
from rkrl_lab._types import Array
from rkrl_lab.data.actions import as_labels
from rkrl_lab.data.columns import as_flags, as_numbers, as_states, refuse_first
from rkrl_lab.data.containers import as_array, as_frame

Episode = dict[str, Any]  # each field as the caller gave it
MINARI = ("observations", "actions", "rewards", "terminations", "truncations")
D4RL = ("observations", "actions", "rewards", "terminals")
D4RL_OPTIONAL = ("timeouts", "next_observations")


def read_episodes(source: object) -> tuple[dict[str, Any], list[str] | None]:
    episodes = _gather(source)
    names = _flatten_observations(episodes)
    for number, episode in episodes.items():
        lengths, is_minari = {k: len(v) for k, v in episode.items()}, "terminations" in episode
        seen, *rest = lengths.values()
        if {seen - is_minari} != set(rest):
            needs = "T + 1 observations and T of the rest" if is_minari else "T of each"
            raise ValueError(f"Episode {number} needs {needs}, but has {lengths}.")
    episodes = {number: episode for number, episode in episodes.items() if len(episode["actions"])}
    if not episodes:
        raise ValueError("There are no transitions: episodes has no steps.")

    checks: dict[str, Callable[[str, Any], Array]] = {"actions": as_labels, "rewards": as_numbers}
    checks |= dict.fromkeys(["observations", "next_observations"], _as_observations)
    fields = next(iter(episodes.values()))
    log = {field: _joined(checks.get(field, as_flags), episodes, field) for field in fields}
    states, actions = log["observations"], log["actions"]
    if actions.dtype.kind in "fiu":
        actions = actions.astype(float if actions.dtype.kind == "f" else int)
    ids = np.repeat(list(episodes), [len(episode["actions"]) for episode in episodes.values()])
    is_last, rows = np.diff(ids, append=-1) != 0, np.arange(len(ids))

    if "terminations" in log:
        for field in ("terminations", "truncations"):
            if (early := ids[log[field] & ~is_last]).size:
                flags = pd.Series(log[field][ids == early[0]])
                refuse_first(f"episode {early[0]}: {field}", flags, flags, "but it goes on")
        ended, seen = log["terminations"], rows + is_last.cumsum() - is_last
        states, next_states = states[seen], states[seen + 1]
    else:
        ended = log["terminals"]
        stops = is_last | ended | log.get("timeouts", False)
        ids = stops.cumsum() - stops
        next_states = log.get("next_observations", states[rows + ~stops])
        if "next_observations" not in log:  # the observation after a stop is another episode's
            rows = rows[ended | ~stops]
    arrays = {"states": states, "actions": actions, "rewards": log["rewards"]}
    arrays |= {"next_states": next_states, "terminated": ended, "episodes": ids}
    return {name: array[rows] for name, array in arrays.items()}, names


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
        episodes[number] = {name: _field(given, name) for name in wanted}
        for name, values in episodes[number].items():
            if values is None:
                raise ValueError(f"Episode {number} has no {name}.")
            if not isinstance(values, Sized) or getattr(values, "ndim", 1) == 0:
                raise ValueError(f"episode {number}: {name} must have one row a step.")
        total += len(episodes[number]["actions"])
        _checks.check_limit("transitions", total, _checks.MAX_TRANSITIONS)
    return episodes


def _flatten_observations(episodes: dict[int, Episode]) -> list[str] | None:
    """Put the parts of Tuple and Dict observations side by side. Return their names, if any."""
    by_part = _tuples_are_parts(episodes)
    names = None
    for number, episode in episodes.items():
        for field in ("observations", "next_observations"):
            values, where = episode.get(field), f"episode {number}: {field}"
            if isinstance(values, Mapping) or (by_part and isinstance(values, tuple)):
                columns = _columns("", values)
            elif (frame := as_frame(values)) is not None and frame.columns.is_unique:
                columns = {str(name): column.to_numpy() for name, column in frame.items()}
            else:
                continue
            names = names or list(columns)
            if set(columns) != set(names) or len({len(c) for c in columns.values()}) != 1:
                has = {name: len(column) for name, column in columns.items()}
                raise ValueError(f"{where} needs the parts {names}, of one length, but has {has}.")
            episode[field] = np.column_stack([columns[name] for name in names])
    return None if names is None or names[0][:1].isdigit() else names


def _columns(name: str, values: Any) -> dict[str, Array]:
    if isinstance(values, Mapping | tuple):
        columns: dict[str, Array] = {}
        for key, part in values.items() if isinstance(values, Mapping) else enumerate(values):
            columns |= _columns(f"{name}_{key}" if name else str(key), part)
        return columns
    table = np.atleast_1d(values)
    if table.ndim == 1:
        return {name: table}
    return {f"{name}_{k}": column for k, column in enumerate(table.reshape(len(table), -1).T)}


def _tuples_are_parts(episodes: dict[int, Episode]) -> bool:
    """Whether a tuple holds an array for each part of the state, as Minari's do, or its rows."""
    square = None
    for number, episode in episodes.items():
        if isinstance(values := episode["observations"], tuple):
            count = len(episode["rewards"]) + ("terminations" in episode)
            if not all(isinstance(part, Sized) and not isinstance(part, str) for part in values):
                return False
            are_alike = len({(len(part), getattr(part, "dtype", None)) for part in values}) == 1
            are_rows = len(values) == count and are_alike
            if not (are_rows and len(values[0]) == count):
                return not are_rows
            square = number if count > 1 else square
    if square is not None:
        raise ValueError(
            f"episode {square}: observations is a tuple that may hold an array for each part of "
            "the state, or for each step. Pass numpy.column_stack(observations) for parts, as "
            "Minari stores them, or numpy.array(observations) for steps."
        )
    return False


def _as_observations(name: str, values: Any) -> Array:
    table = as_array(name, values)
    may_be_names = table.size == len(table) and isinstance(table.flat[0], str)
    return table if may_be_names else as_states(name, table)


def _joined(check: Callable[[str, Any], Array], episodes: dict[int, Episode], field: str) -> Array:
    """One field of all the episodes, end to end. Plain numbers are checked at once, for speed."""
    parts = [episode[field] for episode in episodes.values()]
    with suppress(ValueError):  # a fault is found again below, in its own episode
        arrays = [np.asanyarray(part) for part in parts]
        if all(type(array) is np.ndarray and array.dtype.kind in "fiub" for array in arrays):
            return check(field, np.concatenate(arrays))
    checked: list[Array] = []
    for number, part in zip(episodes, parts, strict=True):
        checked.append(check(where := f"episode {number}: {field}", part))
        if len({(a.shape[1:], a.dtype.kind in "OU") for a in (checked[0], checked[-1])}) > 1:
            raise ValueError(f"{where} needs as many columns as before, all numbers or all text.")
    return np.concatenate(checked)
