"""The widget that shows a picture and its controls in the browser."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import anywidget
import traitlets

from rkrl_lab.drawing.marks import Chart, Picture
from rkrl_lab.panels.widget.encoding import BROWSER, LOOK, pack, script


class Screen(anywidget.AnyWidget):
    """Each chart is a trait of its own, so that only those that changed are sent."""

    _esm = script()
    _css = (BROWSER / "panel.css").read_text(encoding="utf-8")
    _look = traitlets.Unicode(json.dumps(LOOK)).tag(sync=True)
    _page = traitlets.Unicode("null").tag(sync=True)

    def __init__(self) -> None:
        super().__init__()
        self._packed: dict[str, Chart] = {}
        self._revision = 0

    def _publish(self, picture: Picture, page: Mapping[str, Any]) -> None:
        fresh = {
            f"_chart {name}": pack(chart)
            for name, chart in picture.charts.items()
            if self._packed.get(name) is not chart
        }
        self._revision += 1
        content = {
            "revision": self._revision,
            "charts": list(picture.charts),
            "rows": picture.grid,
            "playback": picture.playback and asdict(picture.playback),
            **{name: getattr(picture, name) for name in ("widths", "heights", "aspect")},
            **{name: getattr(picture, name) for name in ("caption", "warning")},
            "note": f"{picture.note} {picture.hint}".strip(),
        }
        with self.hold_sync():
            if new := [name for name in fresh if not self.has_trait(name)]:
                self.add_traits(**{name: traitlets.Bytes().tag(sync=True) for name in new})
            for name, packed in fresh.items():
                setattr(self, name, packed)
            self._page = json.dumps({**content, **page}, default=lambda x: x.tolist())
        self._packed = dict(picture.charts)
