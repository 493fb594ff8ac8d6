"""What all panels share: frozen settings in, a picture out, and errors in words."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from os import PathLike
from typing import IO, Any

import traitlets
from IPython.display import display

from rkrl_lab.drawing.marks import Chart, Picture
from rkrl_lab.drawing.painter import paint_picture, png
from rkrl_lab.panels.widget import notebook
from rkrl_lab.panels.widget.controls import Button, Control
from rkrl_lab.panels.widget.conversation import LOCK, TURN_SECONDS, Conversation
from rkrl_lab.panels.widget.screen import Screen
from rkrl_lab.panels.widget.settings import Changes, Settings

WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"


class Handle(traitlets.HasTraits):
    """A control from Python: read, set, observe or link its `value`."""

    value = traitlets.Any()


class Panel(Screen):
    """A picture that depends on its `settings` alone. A subclass gives `draw`.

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

    ahead = ""  # the slider whose stops are drawn ahead, so that a drag needs no kernel
    lagging: tuple[str, ...] = ()  # charts that follow that slider, but are not drawn ahead
    unseen_ahead: tuple[str, ...] = ()  # settings that change no chart that is drawn ahead

    def __init__(self, controls: Mapping[str, Control], **values: Any) -> None:
        self._controls = controls
        self.error: Exception | None = None
        self.settings = Settings({key: control.value for key, control in controls.items()})
        self.settings = self._first = self.next_settings(self.settings, values)
        self.picture = self.draw(self.settings)
        self.controls = {key: Handle(value=value) for key, value in self.settings.items()}
        for key, handle in self.controls.items():
            handle.observe(lambda change, key=key: self._handle_moved(key, change.new), "value")
        self._conversation = Conversation(self)
        self.on_msg(lambda _widget, message, _buffers: self._conversation.receive(message))
        with LOCK:  # the browser may speak as soon as the widget is open
            super().__init__()
            self._conversation.start_again()
            self._conversation.show()

    # What a subclass provides.

    def draw(self, settings: Settings) -> Picture:
        """The picture at these settings, with as much as `work` has found so far."""
        raise NotImplementedError

    def offered(self, settings: Settings) -> Mapping[str, Control]:
        """The controls, whose ranges may depend on the settings."""
        return self._controls

    def next_settings(self, settings: Settings, changes: Changes) -> Settings:
        """The settings after some changes. It changes nothing itself."""
        controls = self.offered(settings)
        check_keys(changes, controls)
        return settings | {key: controls[key].accept(key, changes[key]) for key in changes}

    def click(self, settings: Settings, chart: str, x: float, y: float) -> Changes:
        """What a click changes, at (x, y) in the units of a chart that has a `pointer`."""
        return {}

    def buttons(self) -> list[Button]:
        """The buttons above the controls."""
        return [
            Button("Reset", "Go back to how the panel opened.", self.reset),
            Button("Save figure", "Download the picture as a PNG file.", self._download),
        ]

    def drawers(self) -> Mapping[str, Callable[[], str]]:
        """Texts that each open under a button."""
        return {}

    def work(self, settings: Settings) -> Iterator[bool]:
        """Slow work in short steps, each of which says whether `draw` now has more to show."""
        return iter(())

    def idle_work(self, settings: Settings) -> Iterator[bool]:
        """All that is done while the user looks."""
        yield from self.work(settings)
        yield from self._conversation.send_ahead(settings)

    def draw_ahead(self, settings: Settings) -> Mapping[str, Chart]:
        """The charts to send ahead, for settings that differ only in the `ahead` slider."""
        return self.draw(settings).charts

    # What users call.

    @property
    def values(self) -> dict[str, Any]:
        return dict(self.settings)

    def set(self, **values: Any) -> None:
        """Move several controls, and draw once.

        A value that a control refuses raises a ValueError and changes nothing. A failure to
        draw shows in the panel, and is kept in `error`.
        """
        with LOCK:
            self._move(self.next_settings(self.settings, values))
            self._conversation.show()

    def reset(self) -> None:
        """Go back to how the panel opened."""
        with LOCK:
            self._conversation.job = None
            self._move(self._first)
            self._conversation.show()

    def press(self, name: str) -> None:
        """Press the button of this name, and wait until it has finished."""
        with LOCK:
            for _ in self._button(name).action() or ():
                pass

    def complete(self) -> Picture:
        """The picture, once all that fills in by itself has done so."""
        with LOCK:
            self._finish(self.work(self.settings))
            return self.picture

    def save_figure(
        self, path: str | PathLike[str] | IO[bytes], dpi: float = 200, **options: Any
    ) -> None:
        """Save the complete picture. The options are those of matplotlib's `Figure.savefig`."""
        paint_picture(self.complete()).savefig(path, dpi=dpi, **options)

    def _finish(self, steps: Iterator[bool]) -> None:
        """Do some of the slow work now, and show it."""
        self._require_a_picture()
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

    def _move(self, settings: Settings) -> None:
        try:
            self.picture, self.error = self.draw(settings), None
        except Exception as error:  # an interrupt passes, and leaves the settings as they were
            self.error = error
        self.settings = settings
        self._conversation.start_again()
        for key, handle in self.controls.items():
            handle.value = self.settings[key]

    def _handle_moved(self, key: str, value: Any) -> None:
        if value is not self.settings[key]:
            try:
                self.set(**{key: value})
            finally:
                self.controls[key].value = self.settings[key]

    def _button(self, name: str) -> Button:
        return {button.name: button for button in self.buttons()}[name]

    def _download(self) -> None:
        self.send({"download": "rkrl_lab.png"}, [png(self.complete(), dpi=200)])

    def _ipython_display_(self, **_options: Any) -> None:
        """The widget at once, and after it a still picture for readers without a kernel."""
        view = {"model_id": self.model_id, "version_major": 2, "version_minor": 0}
        display({WIDGET_VIEW: view, "text/plain": repr(self)}, raw=True)
        if self.error or not notebook.in_kernel():
            return
        if not notebook.is_watched():
            notebook.show_still(self.complete(), repr(self))
            return
        with LOCK:  # so that an episode plays while matplotlib loads
            self._conversation.work_for(5 * TURN_SECONDS)
        still = notebook.show_still(self.picture, repr(self))
        if type(self).work is not Panel.work:
            with LOCK:
                self._conversation.stills.append(still)
                self._conversation.show()

    def __repr__(self) -> str:
        failure = f", failed: {self.error}" if self.error else ""
        return f"<{type(self).__name__}: run this cell to use it{failure}>"


def check_keys(keys: Iterable[str], controls: Mapping[str, object]) -> None:
    if unknown := [key for key in keys if key not in controls]:
        raise ValueError(f"There is no control {unknown[0]!r}. Try {list(controls)}.")
