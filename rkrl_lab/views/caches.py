"""Keeping results, finished or not."""

from collections.abc import Callable, Hashable, Iterator
from typing import Generic, TypeVar

T = TypeVar("T")


class Memo(Generic[T]):
    """The values that were last used. In a key, all but plain values go by their identity."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._entries: dict[Hashable, tuple[object, T]] = {}  # holding the key keeps its ids taken

    def find(self, *key: object) -> T | None:
        entry = self._entries.get(_hashable(key))
        return self.get(lambda: entry[1], *key) if entry else None

    def get(self, make: Callable[[], T], *key: object) -> T:
        name = _hashable(key)
        self._entries[name] = entry = self._entries.pop(name, None) or (key, make())
        if len(self._entries) > self._most:
            del self._entries[next(iter(self._entries))]
        return entry[1]


class Job(Generic[T]):
    """Work that is done a step at a time. `result` is what its last step gave."""

    def __init__(self, start: Callable[[], Iterator[T]], result: T) -> None:
        self._start, self.result, self.done = start, result, False
        self._steps: Iterator[T] | None = None

    def step(self) -> None:
        # Taken out while it runs, so that after a failure the work starts again.
        steps, self._steps = self._steps or self._start(), None
        result = next(steps, None)
        self._steps, self.done = steps, result is None
        self.result = self.result if result is None else result


def _hashable(key: tuple[object, ...]) -> Hashable:
    return tuple(
        part if isinstance(part, str | int | float | bytes | tuple) else (id(part),) for part in key
    )
