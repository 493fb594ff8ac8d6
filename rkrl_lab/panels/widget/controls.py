"""What each control offers and accepts. The browser makes the inputs."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from numbers import Real
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from rkrl_lab._types import Array

MOST_STOPS = 400
Place = Literal["top", "main", "more", "view", "hidden"]


@dataclass(frozen=True)
class Control:
    name: str
    hint: str  # a line that says what it means
    value: Any  # at first
    _: KW_ONLY
    place: Place = "main"

    def accept(self, key: str, value: Any) -> Any:
        """The value as it is kept, or a ValueError."""
        return value


@dataclass(frozen=True)
class Slider(Control):
    """It drags from stop to stop. A value between them can be typed, and is kept as given."""

    stops: Sequence[float]
    _: KW_ONLY
    texts: Sequence[str] = ()  # what each stop reads as. Then only the stops are accepted
    live: bool = True  # False waits for the end of a drag
    menu: str = ""  # the key of a choice that stands in place of its name
    colour: str = "blue"

    def accept(self, key: str, value: Any) -> float:
        low, high = self.stops[0], self.stops[-1]
        if isinstance(value, bool) or not isinstance(value, Real) or math.isnan(value):
            raise ValueError(f"{key} must be a number, not {value!r}.")
        if not (
            low <= float(value) <= high or any(math.isclose(value, end) for end in (low, high))
        ):
            end = low if float(value) < low else high
            raise ValueError(f"{key}={value!r} is outside its slider, which ends at {end:g}.")
        if self.texts and value not in self.stops:
            raise ValueError(f"{key} must be one of {tuple(self.stops)}, not {value!r}.")
        if all(isinstance(stop, int) for stop in self.stops):
            if float(value) % 1:
                raise ValueError(f"{key} must be a whole number, not {value!r}.")
            return int(float(value))
        return float(value)


@dataclass(frozen=True)
class Choice(Control):
    """A menu. An option is accepted by its value or by its text."""

    options: Mapping[Any, str | None]  # from value to text, or to None if a saved page lacks it

    def accept(self, key: str, value: Any) -> Any:
        if np.ndim(value) == 0:
            for among in (self.options.keys(), self.options.values()):
                for option, match in zip(self.options, among, strict=True):
                    if match == value:
                        return option
        raise ValueError(f"{key} must be one of {tuple(self.options)}, not {value!r}.")


@dataclass(frozen=True)
class Numbers(Control):
    """Numbers as text with commas, for `parse_numbers`. Each of `parts` names a box of its own."""

    parts: Sequence[str] = ()

    def accept(self, key: str, value: Any) -> str:
        if isinstance(value, str):
            return value
        try:
            return format_numbers(
                [p.replace("−", "-") if isinstance(p, str) else p for p in np.ravel(value)]
            )
        except ValueError:
            raise ValueError(
                f"{self.name} takes one number in each box, with a point for decimals, "
                f"not {value!r}."
            ) from None


@dataclass(frozen=True)
class Toggle(Control):
    def accept(self, key: str, value: Any) -> bool:
        if np.ndim(value) or value not in (True, False):
            raise ValueError(f"{key} must be True or False, not {value!r}.")
        return bool(value)


@dataclass(frozen=True)
class Fixed(Control):
    """A control that cannot move, as text."""


@dataclass(frozen=True)
class Button:
    """If `action` is a generator, each step is shown, or else yields words on its progress.

    A second press stops it. So does a move of any control, unless it is `lasting`.
    """

    name: str
    hint: str
    action: Callable[[], Iterator[str | None] | None]
    lasting: bool = False


def slider(
    name: str, hint: str, value: float, low: float, high: float, step: float, **more: Any
) -> Slider:
    """Even stops. It takes whole numbers only, if `low` and `step` are integers."""
    step *= math.ceil((high - low) / step / MOST_STOPS) or 1
    stops = [low + step * k for k in range(math.ceil((high - low) / step - 1e-9))]
    if isinstance(low + step, int):
        return Slider(name, hint, value, [*stops, int(high)], **more)
    return Slider(name, hint, float(value), [float(f"{x:.12g}") for x in (*stops, high)], **more)


def log_slider(name: str, hint: str, value: float, low: float, high: float, **more: Any) -> Slider:
    """Four stops to each doubling, rounded to three digits between the powers of two."""
    quarters = range(math.floor(4 * math.log2(low)) + 1, math.ceil(4 * math.log2(high)))
    stops = [float(f"{2 ** (k / 4):.3g}") if k % 4 else 2 ** (k / 4) for k in quarters]
    inner = [stop for stop in stops if low < stop < high]
    return Slider(name, hint, float(value), [float(low), *inner, float(high)], **more)


def parse_numbers(name: str, text: str, count: int) -> Array:
    try:
        values = np.array([float(part) for part in text.replace("−", "-").split(",")])
    except ValueError:
        values = np.array([])
    if len(values) != count or not np.isfinite(values).all():
        raise ValueError(f"{name} needs {count} numbers with commas between them, not {text!r}.")
    return values


def format_numbers(values: ArrayLike) -> str:
    """Text that `parse_numbers` reads back exactly."""
    return ", ".join(repr(float(value) + 0).removesuffix(".0") for value in np.ravel(values))
