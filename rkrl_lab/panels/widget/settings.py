"""The whole state of a panel, as one value that never changes."""

from collections.abc import Iterator, Mapping
from typing import Any

Changes = Mapping[str, Any]  # from the key of a control to its new value


class Settings(Mapping[str, Any]):
    """The value of each control, by its key or as an attribute.

    >>> settings = Settings({"beta": 0.1, "seed": 0})
    >>> (settings | {"beta": 1}).beta, settings.beta
    (1, 0.1)
    """

    __slots__ = ("_values",)

    def __init__(self, values: Changes) -> None:
        self._values = dict(values)

    def __getitem__(self, key: str) -> Any:
        return self._values[key]

    def __getattr__(self, key: str) -> Any:
        if key.startswith("_") or key not in self._values:
            raise AttributeError(key)
        return self._values[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __hash__(self) -> int:
        return hash(frozenset(self._values.items()))

    def __or__(self, changes: Changes) -> "Settings":
        return Settings({**self._values, **changes})

    def __repr__(self) -> str:
        return f"Settings({self._values})"

    def without(self, *keys: str) -> "Settings":
        """Return the settings of all the other controls."""
        return Settings({key: value for key, value in self._values.items() if key not in keys})
