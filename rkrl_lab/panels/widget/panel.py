"""What users call on any panel."""

from collections.abc import Iterator
from os import PathLike
from typing import IO, Any

import traitlets
from IPython.display import display

from rkrl_lab.drawing.marks import Picture
from rkrl_lab.drawing.painter import paint_picture, png
from rkrl_lab.drawing.stills import still
from rkrl_lab.panels.widget import notebook
from rkrl_lab.panels.widget.controls import Button
from rkrl_lab.panels.widget.conversation import LOCK, WORK_SECONDS, Conversation
from rkrl_lab.panels.widget.grids import Vary, checked_grid
from rkrl_lab.panels.widget.model import PanelModel
from rkrl_lab.panels.widget.pages import SavedPage, write_page
from rkrl_lab.panels.widget.screen import Screen
from rkrl_lab.panels.widget.settings import Settings

WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"


class Handle(traitlets.HasTraits):
    """A control from Python: read, set, observe or link its `value`."""

    value = traitlets.Any()


class Panel(PanelModel, Screen):
    """Controls, and a picture that depends on their values alone.

    Attributes
    ----------
    settings : Settings
        The value of each control, frozen.
    controls : dict
        For each key, an object whose `value` can be set.
    picture : Picture
        The marks on show.
    error : Exception or None
        The failure on show.
    """

    def __init__(self, **values: Any) -> None:
        PanelModel.__init__(self, values)
        self._first = self.settings
        self.controls = {key: Handle(value=value) for key, value in self.settings.items()}
        for key, handle in self.controls.items():
            handle.observe(lambda change, key=key: self._handle_moved(key, change.new), "value")
        with LOCK:  # the browser may speak as soon as the widget is open
            Screen.__init__(self)
            self._conversation = Conversation(self, self)

    @property
    def values(self) -> dict[str, Any]:
        return dict(self.settings)

    def set(self, **values: Any) -> None:
        """Move several controls, and draw once.

        A value that a control refuses raises a ValueError and changes nothing. A failure to
        draw shows in the panel, and is kept in `error`.
        """
        with LOCK:
            self._conversation.move(self.next_settings(self.settings, values))
            self._conversation.show()

    def reset(self) -> None:
        """Go back to how the panel opened."""
        with LOCK:
            self._conversation.job = None
            self._conversation.move(self._first)
            self._conversation.show()

    def complete(self) -> Picture:
        """The picture, once all that fills in by itself has done so."""
        with LOCK:
            self._require_a_picture()
            self._finish(self.work(self.settings))
            return self.picture

    def save_figure(
        self, path: str | PathLike[str] | IO[bytes], dpi: float = 200, **options: Any
    ) -> None:
        """Save the complete picture. The options are those of matplotlib's `Figure.savefig`."""
        paint_picture(self.complete()).savefig(path, dpi=dpi, **options)

    def save_html(self, path: str | PathLike[str], vary: Vary = (), progress: bool = True) -> None:
        """Save the panel as one web page, which needs no kernel and no network.

        Parameters
        ----------
        vary : list of keys, or dict from a key to its stops
            Controls that move besides the main slider, which is β in the lab. A key alone takes
            all its stops. Every combination is solved, up to 2,000 pictures.
        progress : bool
            Whether long work shows a progress bar.
        """
        with LOCK:
            self._require_a_picture()
            try:
                write_page(self, path, [checked_grid(self, vary)], progress=progress)
            finally:
                self._conversation.start_again()

    def buttons(self) -> list[Button]:
        """The buttons above the controls."""
        return [
            Button("Reset", "Go back to how the panel opened.", self.reset),
            Button("Save figure", "Download what is on show as a PNG file.", self._download_figure),
            Button("Save page", "Download a web page that needs no Python.", self._download_page),
        ]

    def move(self, settings: Settings) -> None:
        super().move(settings)
        for key, handle in self.controls.items():
            handle.value = self.settings[key]

    def _finish(self, steps: Iterator[bool]) -> None:
        """Do some of the slow work now, and show it."""
        try:
            for _ in steps:
                pass
        finally:
            self.picture = self.draw(self.settings)
            self._conversation.show()

    def _require_a_picture(self) -> None:
        """Raise if the settings have failed, so that an old result cannot pass for theirs."""
        if self.error:
            raise RuntimeError(f"These settings have no result: {self.error}") from self.error

    def _handle_moved(self, key: str, value: Any) -> None:
        if value is not self.settings[key]:
            try:
                self.set(**{key: value})
            finally:
                self.controls[key].value = self.settings[key]

    def _download_figure(self) -> None:
        picture = still(self.complete(), **self._conversation.view)
        self.send({"download": "rkrl_lab.png"}, [png(picture, dpi=200)])

    def _download_page(self) -> Iterator[str]:
        while self._conversation.work_for(WORK_SECONDS):  # whose results the page's would displace
            yield "Saving the page: 0%"
        self._require_a_picture()
        page = SavedPage(self, [{}])
        for done in page.solve():
            yield f"Saving the page: {done / page.size:.0%}"
        self.send({"download": "rkrl_lab.html"}, [page.html().encode()])

    def _ipython_display_(self, **_options: Any) -> None:
        """The widget at once, and after it a still picture for readers without a kernel."""
        view = {"model_id": self.model_id, "version_major": 2, "version_minor": 0}
        display({WIDGET_VIEW: view, "text/plain": repr(self)}, raw=True)
        if self.error or not notebook.in_kernel():
            return
        if not notebook.is_watched():
            notebook.Still(repr(self), self.complete())
            return
        stand_in = notebook.Still(repr(self))
        with LOCK:  # so that an episode plays while matplotlib loads
            self._conversation.work_for(5 * WORK_SECONDS)
        stand_in.update(self.picture)
        if type(self).work is not Panel.work:
            with LOCK:
                self._conversation.stills.append(stand_in)
                self._conversation.show()

    def __repr__(self) -> str:
        failure = f", failed: {self.error}" if self.error else ""
        return f"<{type(self).__name__}: run this cell to use it{failure}>"
