"""The browser's script and style sheet, as two texts."""

import json
import re
from pathlib import Path

from rkrl_lab.drawing.colours import NAMED_COLOURS, colour_map_table
from rkrl_lab.drawing.shapes import SHAPES

BROWSER_FOLDER = Path(__file__).parent / "browser"


def _read_all(pattern: str) -> str:
    paths = sorted(BROWSER_FOLDER.glob(pattern))
    return "\n".join(path.read_text(encoding="utf-8") for path in paths)


def _script() -> str:
    """Join the JavaScript files into one module, because a widget can load only one.

    All their names are then in one scope, so the imports and exports between them are dropped.
    """
    script = _read_all("*.js")
    script = re.sub(r"^import [^;]*;$", "", script, flags=re.MULTILINE)
    script = re.sub(r"^export (?!default)(\{\};)?", "", script, flags=re.MULTILINE)

    # The colours and shapes are defined once, in Python, for both painters.
    palette = {
        "colours": NAMED_COLOURS,
        "shapes": {glyph: outline.tolist() for glyph, outline in SHAPES.items()},
        "colourMap": colour_map_table(),
    }
    return f"{script}\nObject.assign(palette, {json.dumps(palette)});"


SCRIPT = _script()
STYLE = _read_all("*.css")
