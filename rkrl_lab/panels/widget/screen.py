"""The widget that shows a picture and its controls in the browser."""

from collections.abc import Mapping
from typing import Any

import anywidget
import traitlets

from rkrl_lab.drawing.marks import Chart, Picture
from rkrl_lab.panels.widget.encoding import SCRIPT, STYLE, pack, to_json


class Screen(anywidget.AnyWidget):
    """Each chart is a trait of its own, so that only those that changed are sent."""

    _esm, _css = SCRIPT, STYLE
    _page = traitlets.Unicode("null").tag(sync=True)

    def __init__(self) -> None:
        super().__init__()
        self._packed: dict[str, Chart] = {}
        self._revision = 0
        # A comm treats each message as a cell, at whose end pyplot closes all figures: also those
        # of a cell that is running, where messages come on another thread (JupyterLab 4.6).
        self.comm.handle_msg = self._handle_msg

    def publish(self, picture: Picture, page: Mapping[str, Any]) -> None:
        fresh = {
            f"_chart {name}": pack(chart)
            for name, chart in picture.charts.items()
            if self._packed.get(name) is not chart
        }
        self._revision += 1
        with self.hold_sync():
            if new := [name for name in fresh if not self.has_trait(name)]:
                self.add_traits(**{name: traitlets.Any().tag(sync=True) for name in new})
            for name, packed in fresh.items():
                setattr(self, name, packed)
            self._page = to_json({"model": self.model_id, "revision": self._revision, **page})
        self._packed = dict(picture.charts)
