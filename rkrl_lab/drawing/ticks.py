"""Numbers as text, and the limits and ticks of an axis."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from matplotlib.ticker import MaxNLocator

from rkrl_lab._types import Array
from rkrl_lab.drawing.marks import Axis, Bars, Chart, Image, Mark

Warp = Callable[[Array], Array]
SCALES: dict[str, tuple[Warp, Warp]] = {  # each with its inverse
    "linear": (np.positive, np.positive),
    "log": (np.log, np.exp),
    "symlog": (lambda x: np.sign(x) * np.log1p(abs(x)), lambda x: np.sign(x) * np.expm1(abs(x))),
    "sqrt": (lambda x: np.sign(x) * np.sqrt(abs(x)), lambda x: x * abs(x)),
}


def number(value: float, precision: float | None = None) -> str:
    """A number in full, to three digits or down to the first digit of `precision`."""
    if not math.isfinite(value):
        return str(value).replace("-", "−").replace("inf", "∞")
    size = math.floor(math.log10(abs(value))) if value else 0
    last = math.floor(math.log10(precision) + 1e-9) if precision else size - 2
    if size < last - 1:  # it rounds to 0
        value = 0
    if value and (size < -4 or last > 5 or size > 14):
        digits, exponent = f"{value:.{min(15, max(0, size - last))}e}".split("e")
        text = f"{float(digits):.15g}e{int(exponent)}"
    else:
        text = f"{value:z,.{max(0, -last) if value or last > -5 else 0}f}"
        if not precision and "." in text:
            text = text.rstrip("0").rstrip(".")
    return text.replace("-", "−")


def shorten(text: object, most: int = 30) -> str:
    """A user's text on one line. It is cut in the middle, since names often share their start."""
    line = " ".join(str(text).split())
    head = (most - 1) // 3
    return line if len(line) <= most else f"{line[:head]}…{line[head + 1 - most :]}"


def shorten_all(texts: Sequence[object], most: int) -> list[str]:
    """`shorten`, but never so far that two texts read the same."""
    while True:
        short = [shorten(text, most) for text in texts]
        if len(set(short)) == len(texts) or all(len(str(text)) <= most for text in texts):
            return short
        most += 2


def literal(text: str) -> str:
    """Text that matplotlib will not read as mathematics."""
    return text.replace("$", r"\$")


def round_ticks(low: float, high: float) -> dict[float, str]:
    places = np.asarray(MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(low, high))
    step = np.diff(places).mean() * (1 + 1e-6)  # never just under a power of ten
    return {x: number(x, step) for x in places[abs(places.clip(low, high) - places) < 1e-6 * step]}


def padded(values: Array, scale: str = "linear", margin: float = 0.05) -> tuple[float, float]:
    """Limits that hold all the finite values, with a margin."""
    forth, back = SCALES[scale]
    values = forth(values[np.isfinite(values) & ((values > 0) | (scale != "log"))])
    low, high = (values.min(), values.max()) if len(values) else (0.0, 1.0)
    flat = high - low <= 1e-12 * abs(high)
    room = (0.05 * abs(high) or 0.5) if flat else margin * (high - low)
    low, high = back(np.array([low - room, high + room])).tolist()
    return low, high


def settled_axes(chart: Chart) -> tuple[Axis, Axis]:
    """The chart's axes, with their limits and ticks filled in."""
    return _settled(chart.x, chart.marks, "x"), _settled(chart.y, chart.marks, "y")


def _settled(axis: Axis, marks: Sequence[Mark], along: str) -> Axis:
    limits = axis.limits or _limits(marks, along, axis.scale)
    ticks = round_ticks(*limits) if axis.ticks is None else axis.ticks
    return replace(axis, limits=limits, ticks=ticks)


def _limits(marks: Sequence[Mark], along: str, scale: str) -> tuple[float, float]:
    places = [np.empty(0)]
    for mark in marks:
        if isinstance(mark, Image):
            return mark.box[:2] if along == "x" else mark.box[2:]
        for name in (along, f"to_{along}"):
            places.append(np.ravel(np.array(getattr(mark, name, None), dtype=float)))
        if isinstance(mark, Bars):
            sides = np.add.outer(mark.x, [-mark.width / 2, mark.width / 2]).ravel()
            places.append(sides if along == "x" else np.zeros(1))
    values = np.concatenate(places)
    low, high = padded(values, scale)
    bars_stand = along == "y" and any(isinstance(mark, Bars) for mark in marks)
    return 0.0 if bars_stand and np.nanmin(values) == 0 else low, high
