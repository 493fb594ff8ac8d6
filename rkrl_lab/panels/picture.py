"""A matplotlib figure as a fast, clickable image."""

import io
from collections.abc import Callable
from pathlib import Path
from typing import Any

import anywidget
import traitlets
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

HERE = Path(__file__).parent
DPI = 125  # shown at about 100 pixels an inch


class Picture(anywidget.AnyWidget):
    """One lasting figure. Its axes and backdrop are redrawn only when they change."""

    _esm = (HERE / "picture.js").read_text(encoding="utf-8")
    _css = (HERE / "old_panel.css").read_text(encoding="utf-8")
    jpeg = traitlets.Bytes().tag(sync=True)
    status = traitlets.Unicode().tag(sync=True)  # "", "working" or "failed"
    caption = traitlets.Unicode().tag(sync=True)

    def __init__(self, size: tuple[float, float], caption: str) -> None:
        super().__init__(caption=caption)
        self.figure = Figure(figsize=size, dpi=DPI, facecolor="white")
        self._canvas: Any = FigureCanvasAgg(self.figure)
        self._frames: Any = None
        self._backdrop: list[Artist] = []
        self._backdrop_key: Any = None

    def keep(self, key: Any, draw: Callable[[], None]) -> None:
        """On the erased picture, draw a backdrop that outlasts `erase` until `key` changes."""
        if key != self._backdrop_key:
            self._backdrop, self._backdrop_key, self._frames = [], None, None
            self.erase()
            draw()
            self._backdrop, self._backdrop_key = self._contents(), key

    def erase(self) -> None:
        for artist in self._contents():
            artist.remove()

    def render(self) -> bytes:
        contents = self._contents()
        frames = [_frame(ax) for ax in self.figure.axes], [t.get_text() for t in self.figure.texts]
        if any(ax.name == "3d" for ax in self.figure.axes):  # these cannot be drawn in parts
            self._frames = None
            self._canvas.draw()
        else:
            if frames != self._frames:
                self._draw_background(contents)
                self._frames = frames
            self._canvas.restore_region(self._background)
            for artist in contents:
                self.figure.draw_artist(artist)
        buffer = io.BytesIO()
        image = Image.frombuffer(
            "RGBA", self._canvas.get_width_height(), self._canvas.buffer_rgba()
        )
        image.convert("RGB").save(buffer, "jpeg", quality=92, subsampling=0)  # PNG is slow
        return buffer.getvalue()

    def on_click(self, callback: Callable[[Axes, float, float], None]) -> None:
        """Call back with the axes that were clicked, and the point in their units."""

        def receive(_widget: Any, message: dict[str, float], _buffers: Any) -> None:
            pixel = self.figure.transFigure.transform((message["x"], 1 - message["y"]))
            for ax in self.figure.axes:
                if ax.name != "3d" and ax.bbox.contains(*pixel):
                    callback(ax, *ax.transData.inverted().transform(pixel))

        self.on_msg(receive)

    def _draw_background(self, contents: list[Artist]) -> None:
        for artist in self._backdrop + contents:
            artist.set_visible(False)
        self._canvas.draw()
        for artist in self._backdrop + contents:
            artist.set_visible(True)
        for artist in self._backdrop:
            self.figure.draw_artist(artist)
        self._background = self._canvas.copy_from_bbox(self.figure.bbox)

    def _contents(self) -> list[Artist]:
        contents: list[Artist] = []
        for ax in self.figure.axes:
            legend = [ax.legend_] if ax.legend_ else []
            drawn = [*ax.images, *ax.patches, *ax.collections, *ax.lines, *ax.texts, *legend]
            contents += sorted(drawn, key=Artist.get_zorder)
        return [artist for artist in contents if artist not in self._backdrop]


def _frame(ax: Any) -> tuple[Any, ...]:
    """All that decides how empty axes look."""
    ticks = [
        axis.major.formatter.format_ticks(axis.get_majorticklocs()) for axis in (ax.xaxis, ax.yaxis)
    ]
    return ax, ax.get_visible(), ax.viewLim.bounds, ax.get_xlabel(), ax.get_ylabel(), ticks
