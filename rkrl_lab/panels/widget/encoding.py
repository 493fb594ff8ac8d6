"""Charts and controls as the browser reads them: see browser/types.js."""

import json
import re
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np

from rkrl_lab.drawing.colours import COLOUR_STOPS, ROLES
from rkrl_lab.drawing.marks import Area, Axis, Chart, Items, Line, Text, Trail
from rkrl_lab.drawing.shapes import SHAPES
from rkrl_lab.drawing.ticks import settled_axes
from rkrl_lab.panels.widget.controls import Choice, Control

BROWSER = Path(__file__).parent / "browser"
LOOK = {
    "roles": ROLES,
    "shapes": {glyph: outline.tolist() for glyph, outline in SHAPES.items()},
    "colourMap": [
        round(np.interp(level / 15, range(18), list(COLOUR_STOPS[part::3])))
        for level in range(256)
        for part in range(3)
    ],
}
ONE_EACH = ("x", "y", "to_x", "to_y")


def script() -> str:
    """The browser's files as one module, which is all that a widget can load."""
    files = [path.read_text(encoding="utf-8") for path in sorted(BROWSER.glob("*.js"))]
    return re.sub(
        r"^import [^;]*;$|^export (?!default)(\{\};)?", "", "\n".join(files), flags=re.MULTILINE
    )


def pack(chart: Chart) -> bytes:
    """The length of a JSON text, that text, and the arrays that it points into."""
    arrays = bytearray()

    def encode(value: Any) -> Any:
        if is_dataclass(value):
            return _fields(value)
        if isinstance(value, np.generic):
            return value.item()
        array = np.frombuffer(value, "u1") if isinstance(value, bytes) else np.asarray(value)
        if array.dtype.kind == "U":
            return array.tolist()
        kind = {"|u1": "u1", "|b1": "u1", "<f4": "f4"}.get(array.dtype.str, "f8")
        start = len(arrays)
        arrays.extend(array.astype(f"<{kind}").tobytes())
        arrays.extend(bytes(-len(arrays) % 8))
        return {"array": kind, "start": start, "length": array.size, "shape": array.shape}

    x, y = settled_axes(chart)
    content = _fields(chart) | {"x": x, "y": y, "colour_bar": _pairs(chart.colour_bar)}
    text = json.dumps(content, default=encode, allow_nan=False).encode()
    return len(text).to_bytes(4, "little") + text + arrays


def describe(key: str, control: Control, value: Any) -> dict[str, Any]:
    """A menu's options travel as their positions, since their values may be of any type."""
    described = _fields(control) | {"key": key, "value": value}
    if isinstance(control, Choice):
        options = control.options
        described |= {"options": list(options.values()), "value": list(options).index(value)}
    return described


def _fields(thing: Any) -> dict[str, Any]:
    content = {field.name: getattr(thing, field.name) for field in fields(thing)}
    if isinstance(thing, Axis):
        content["ticks"] = _pairs(thing.ticks)
    if isinstance(thing, Area | Items | Line | Text | Trail):
        names = [name for name in ONE_EACH if name in content]
        places = np.broadcast_arrays(*(np.atleast_1d(content[name]) for name in names))
        content |= zip(names, places, strict=True)
        for name in {"text", "size", "joined"} & set(content):
            if np.ndim(content[name]):
                content[name] = np.asarray(content[name])
    return content | {"kind": type(thing).__name__}


def _pairs(ticks: Any) -> list[tuple[float, str]] | None:
    return None if ticks is None else [(float(place), text) for place, text in ticks.items()]
