"""A panel as a web page that needs no kernel: see browser/saved.js."""

import base64
import gzip
import html
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from rkrl_lab.drawing.marks import Picture
from rkrl_lab.panels.widget.controls import Choice, Control, Fixed, Numbers, Slider, Toggle
from rkrl_lab.panels.widget.encoding import (
    SCRIPT,
    STYLE,
    describe,
    layout,
    part_name,
    split,
    to_json,
)
from rkrl_lab.panels.widget.grids import Grid, walk, whole_grid
from rkrl_lab.panels.widget.model import PanelModel, in_words
from rkrl_lab.panels.widget.settings import Settings

PAGE = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<link rel="icon" href="data:,">
<style>
{style}
</style>
</head>
<body class="rkrl-page">
<noscript>This page needs JavaScript to paint its charts.</noscript>
{parts}
<script type="module">
{script}
openSavedPage();
</script>
</body>
</html>
"""


def write_page(
    panel: PanelModel,
    path: str | PathLike[str],
    grids: Iterable[Grid],
    folder: str = "",
    progress: bool = True,
) -> None:
    """Write a page with the pictures of all these grids. It opens on the first.

    With `folder`, which is relative to the page, the pictures are files that it fetches as needed.
    """
    from tqdm.auto import tqdm

    path, page = Path(path), SavedPage(panel, grids)
    if not path.parent.is_dir():
        raise FileNotFoundError(f"There is no folder {str(path.parent)!r} to save the page in.")
    with tqdm(None, "Saving", page.size, leave=False, delay=1, disable=not progress) as bar:
        for done in page.solve():
            bar.update(done - bar.n)
    if folder:
        (path.parent / folder).mkdir(parents=True, exist_ok=True)
        for name, part in page.parts.items():
            (path.parent / folder / name).write_bytes(part)
    path.write_text(page.html(folder), encoding="utf-8")


class SavedPage:
    """Finished pictures as compressed parts, and an index from the controls' values to them."""

    def __init__(self, panel: PanelModel, grids: Iterable[Grid]) -> None:
        self._panel = panel
        self.parts: dict[str, bytes] = {}
        self._index: list[tuple[dict[str, Any], str]] = []
        grids = [whole_grid(panel, grid) for grid in grids]
        keys = whole_grid(panel, {key: None for grid in grids for key in grid})
        self._settings = {  # by the stops that were chosen
            Settings({key: (settings | chosen)[key] for key in keys}): settings
            for grid in grids
            for chosen, settings in walk(panel, panel.settings, grid)
        }
        self.size = len(self._settings)
        controls = panel.offered(panel.settings)
        self._menus = [key for key in keys if isinstance(controls[key], Choice)]
        self._stops: defaultdict[object, dict[Any, None]] = defaultdict(dict)
        for chosen in self._settings:
            for key in keys:
                for among in self._neighbourhoods(chosen, key):
                    self._stops[among][chosen[key]] = None

    def solve(self) -> Iterator[int]:
        """Short steps, each of which says how many pictures are done."""
        for chosen, settings in self._settings.items():
            try:
                for _ in self._panel.work(settings):
                    yield len(self._index)
                picture, error = replace(self._panel.draw(settings), hint=""), ""
            except Exception as failure:  # the page shows it there, as the panel would
                picture, error = Picture({}, rows=self._panel.picture.grid), in_words(failure)
            self._add(chosen, settings, picture, error)
            yield len(self._index)

    def html(self, folder: str = "") -> str:
        """Users' text is only ever inside the compressed parts."""
        index = {"pictures": self._index, "folder": folder}
        parts = {"index": _compressed(to_json(index).encode())} | ({} if folder else self.parts)
        tags = [
            f'<script type="text/plain" id="{name}">{base64.b64encode(part).decode()}</script>'
            for name, part in parts.items()
        ]
        title = html.escape(self._panel.title)
        return PAGE.format(title=title, style=STYLE, parts="\n".join(tags), script=SCRIPT)

    def _add(self, chosen: Settings, settings: Settings, picture: Picture, error: str) -> None:
        controls = []
        for key, control in self._panel.offered(settings).items():
            value = (settings | chosen)[key]
            if control.place != "hidden" and (value is not None or key in chosen):
                control = self._narrowed(chosen, key, control, value)
                value = control.value if isinstance(control, Fixed) else value
                controls.append(describe(key, control, value))
        shown = {each["key"]: each["value"] for each in controls}
        charts, parts = split(picture)
        page = layout(self._panel, picture) | {"controls": controls, "error": error}
        text = to_json(page | {"parts": charts}).encode()
        parts[part_name(text)] = text
        self.parts |= {name: _compressed(parts[name]) for name in parts if name not in self.parts}
        self._index.append(({key: shown.get(key) for key in chosen}, part_name(text)))

    def _neighbourhoods(self, chosen: Settings, key: str) -> list[object]:
        """The pictures that differ only in `key`, and those under the same earlier menus."""
        menus = self._menus[: self._menus.index(key)] if key in self._menus else self._menus
        return [(key, chosen.without(key)), (key, *(chosen[menu] for menu in menus))]

    def _narrowed(self, chosen: Settings, key: str, control: Control, value: Any) -> Control:
        """The control with only the stops that the page holds, or else as text."""
        stops = [value]
        if key in chosen:
            line, wider = (self._stops[among] for among in self._neighbourhoods(chosen, key))
            stops = list(line if len(line) > 1 and isinstance(control, Slider) else wider)
        name, place = control.name, control.place
        hint = "" if isinstance(control, Numbers) else control.hint  # which says to type or drag
        if len(stops) == 1:
            return Fixed(name, hint, _text(control, value), place=place)
        if isinstance(control, Slider):
            texts = [_text(control, stop) for stop in sorted(stops)]
            return replace(control, stops=sorted(stops), texts=texts, live=True)
        if isinstance(control, Choice):
            absent = [option for option in control.options if option not in stops]
            return replace(control, options={**control.options, **dict.fromkeys(absent)})
        if isinstance(control, Numbers):
            return Choice(name, hint, value, {stop: stop for stop in stops}, place=place)
        return control


def _text(control: Control, value: Any) -> str:
    if isinstance(control, Choice):
        return control.options[value] or ""
    if isinstance(control, Slider) and control.texts:
        return control.texts[control.stops.index(value)]
    if isinstance(value, float):
        return f"{value:.4g}"
    return ("off", "on")[value] if isinstance(control, Toggle) else str(value)


def _compressed(part: bytes) -> bytes:
    return gzip.compress(part, 6, mtime=0)
