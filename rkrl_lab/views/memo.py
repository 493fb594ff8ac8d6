"""A small cache."""

from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

T = TypeVar("T")


class Memo(Generic[T]):
    """The values that were last used. In a key, all but plain values go by their identity."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._entries: dict[Hashable, tuple[object, T]] = {}  # holding the key keeps its ids taken

    def find(self, *key: object) -> T | None:
        entry = self._entries.get(_hashable(key))
        return entry[1] if entry else None

    def get(self, make: Callable[[], T], *key: object) -> T:
        name = _hashable(key)
        self._entries[name] = entry = self._entries.pop(name, None) or (key, make())
        if len(self._entries) > self._most:
            del self._entries[next(iter(self._entries))]
        return entry[1]


def _hashable(key: tuple[object, ...]) -> Hashable:
    return tuple(
        part if isinstance(part, str | int | float | bytes | tuple) else (id(part),) for part in key
    )
