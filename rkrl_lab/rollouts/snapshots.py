"""Faithful copies of environments, and of whatever else a sweep sends to its workers."""

import inspect
import io
import pickle
from typing import Generic, TypeVar

import cloudpickle
import gymnasium
from gymnasium.utils import EzPickle

T = TypeVar("T")


class CopyError(Exception):
    """The value holds something, such as a lock or a connection, that cannot be copied."""


class Snapshot(Generic[T]):
    """A value as it is now, with the state of its wrappers and closures.

    Copies share its classes, since loading a notebook's class would rewrite its methods, and
    its parts of the `shared` types.
    """

    def __init__(self, value: T, shared: tuple[type, ...] = ()) -> None:
        file = io.BytesIO()
        pickler = _Pickler(file, (type, *shared))
        try:
            pickler.dump(value)
            self._bytes, self._shared, self.size = file.getvalue(), pickler.shared, file.tell()
            self.copy()
        except Exception as error:  # each library refuses in its own way
            raise CopyError(str(error)) from error

    def copy(self) -> T:
        return _Unpickler(self._bytes, self._shared).load()


class _Pickler(cloudpickle.Pickler):
    def __init__(self, file: io.BytesIO, kinds: tuple[type, ...]) -> None:
        super().__init__(file)
        self.kinds = kinds
        self.shared: list[object] = []

    def persistent_id(self, value: object) -> int | None:
        if not isinstance(value, self.kinds) or value.__module__ == "builtins":
            return None
        self.shared.append(value)
        return len(self.shared) - 1

    def reducer_override(self, value: object) -> object:
        """An environment goes by its attributes: EzPickle would forget every change to them."""
        if not isinstance(value, gymnasium.Env):
            return super().reducer_override(value)
        state = _undrawn(value)
        arguments = None
        if isinstance(value, EzPickle) and type(value).__module__.startswith("gymnasium."):
            # What will not pickle is a physics engine, which `reset` builds from the rest.
            state = {name: part for name, part in state.items() if _pickles(part)}
            arguments = value._ezpickle_args, value._ezpickle_kwargs
        return _new_env, (type(value), arguments), state, None, None, _set_attributes


class _Unpickler(pickle.Unpickler):
    def __init__(self, content: bytes, shared: list[object]) -> None:
        super().__init__(io.BytesIO(content))
        self.shared = shared

    def persistent_load(self, number: int) -> object:
        return self.shared[number]


def _new_env(cls: type, arguments: tuple[tuple[object, ...], dict[str, object]] | None) -> object:
    return cls(*arguments[0], **arguments[1]) if arguments else object.__new__(cls)


def _set_attributes(env: object, state: dict[str, object]) -> None:
    vars(env).update(state)


def _undrawn(env: gymnasium.Env) -> dict[str, object]:
    """The attributes without pygame's window, clock and images, which `render` makes again.

    It looks for None, or else asks `hasattr(self, "screen")`, and then spells out the name.
    """
    spelled_out = inspect.unwrap(type(env).render).__code__.co_consts
    return {
        name: None if _is_drawing(part) else part
        for name, part in vars(env).items()
        if not (_is_drawing(part) and name in spelled_out)
    }


def _is_drawing(value: object) -> bool:
    if isinstance(value, list | tuple) and value:
        value = value[0]
    return type(value).__module__.partition(".")[0] == "pygame"


def _pickles(value: object) -> bool:
    try:
        cloudpickle.dumps(value)
    except (TypeError, pickle.PicklingError):
        return False
    return True
