"""Charts and controls as the browser reads them: see browser/types.js."""

import json
import re
from dataclasses import asdict, fields, is_dataclass
from hashlib import blake2b
from pathlib import Path
from typing import Any

import numpy as np

from rkrl_lab._types import Array
from rkrl_lab.drawing.colours import ROLES, colour_table
from rkrl_lab.drawing.marks import Area, Axis, Chart, Items, Line, Picture, Strokes, Text, Trail
from rkrl_lab.drawing.shapes import SHAPES
from rkrl_lab.drawing.ticks import settled_axes
from rkrl_lab.panels.widget.controls import Choice, Control
from rkrl_lab.panels.widget.model import PanelModel

BROWSER = Path(__file__).parent / "browser"
LOOK = {
    "roles": ROLES,
    "shapes": {glyph: outline.tolist() for glyph, outline in SHAPES.items()},
    "colourMap": colour_table(),
}
ONE_EACH = ("x", "y", "to_x", "to_y")
MOTION_BITS = 12  # finer than a screen's pixels, and a quarter of the size once compressed
STYLE = (BROWSER / "panel.css").read_text(encoding="utf-8")
SCRIPT = re.sub(  # the browser's files as one module, which is all that a widget can load
    r"^import [^;]*;$|^export (?!default)(\{\};)?",
    "",
    "\n".join(path.read_text(encoding="utf-8") for path in sorted(BROWSER.glob("*.js"))),
    flags=re.MULTILINE,
)
SCRIPT += f"Object.assign(look, {json.dumps(LOOK)});"


def to_json(content: Any) -> str:
    return json.dumps(content, default=lambda number: number.tolist())


def layout(panel: PanelModel, picture: Picture) -> dict[str, Any]:
    """All of a panel's picture but its charts."""
    plain = "widths", "heights", "aspect", "caption", "warning"
    return {name: getattr(picture, name) for name in plain} | {
        "title": panel.title,
        "mainSlider": panel.main_slider,
        "charts": list(picture.charts),
        "rows": picture.grid,
        "playback": picture.playback and asdict(picture.playback),
        "note": f"{picture.note} {picture.hint}".strip(),
    }


def pack(chart: Chart) -> tuple[bytes, bytes]:
    """A chart's two parts: a JSON text, and the arrays that it points into."""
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
    return json.dumps(content, default=encode, allow_nan=False).encode(), bytes(arrays)


def split(picture: Picture) -> tuple[dict[str, list[str]], dict[str, bytes]]:
    """The names of each chart's parts, and the parts by name."""
    charts, parts = {}, dict[str, bytes]()
    for name, chart in picture.charts.items():
        packed = pack(chart)
        charts[name] = [part_name(part) for part in packed]
        parts.update(zip(charts[name], packed, strict=True))
    return charts, parts


def part_name(part: bytes) -> str:
    """A part goes by its content, so that what pictures share is sent or saved once."""
    return blake2b(part, digest_size=8).hexdigest()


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
    if isinstance(thing, Strokes):
        content["ends"] = _coarse(np.reshape(thing.ends, (-1, 2)))
    if isinstance(thing, Trail):
        content |= {name: _coarse(content[name]) for name in "xy"}
    return content | {"kind": type(thing).__name__}


def _coarse(places: Array) -> Array:
    """Each column rounded to a fraction of its spread."""
    spread = np.fmax.reduce(places) - np.fmin.reduce(places)
    step = 2.0 ** (np.frexp(spread)[1] - MOTION_BITS)
    return np.where(spread > 0, np.round(places / step) * step, places)


def _pairs(ticks: Any) -> list[tuple[float, str]] | None:
    return None if ticks is None else [(float(place), text) for place, text in ticks.items()]
