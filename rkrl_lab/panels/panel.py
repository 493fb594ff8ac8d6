"""What all panels share: frozen settings in, a picture out, and errors in words."""

import io
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from typing import IO, Any

import traitlets
from IPython.display import DisplayHandle, display

from rkrl_lab.panels import notebook
from rkrl_lab.panels.controls import Button, Choice, Control, Slider
from rkrl_lab.panels.screen import Screen
from rkrl_lab.panels.settings import Changes, Settings
from rkrl_lab.panels.wire import describe, pack
from rkrl_lab.plots.marks import Chart, Picture
from rkrl_lab.plots.painter import paint_picture

TURN_SECONDS = 0.03  # of background work, before a control may cut in
WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
# JupyterLab may deliver the browser's messages on another thread than the one that runs cells.
LOCK = threading.RLock()


class Handle(traitlets.HasTraits):
    """A control from Python: read, set, observe or link its `value`."""

    value = traitlets.Any()


@dataclass
class Job:
    """A button's work that is under way."""

    button: Button
    steps: Iterator[str | None]
    progress: str = ""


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
        super().__init__()
        self._controls = controls
        self.error: BaseException | None = None
        self._job: Job | None = None
        self._stills: list[DisplayHandle] = []
        self._drawer, self._answered = "", ""
        self._family = 0
        self._sent: list[float] = []
        self.settings = Settings({key: control.value for key, control in controls.items()})
        self.settings = self._first = self.next_settings(self.settings, values)
        self.picture = self.draw(self.settings)
        self.controls = {key: Handle(value=value) for key, value in self.settings.items()}
        for key, handle in self.controls.items():
            handle.observe(lambda change, key=key: self._handle_moved(key, change.new), "value")
        self._restart()
        self._show()
        self.on_msg(lambda _widget, message, _buffers: self._receive(message))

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
        yield from self.send_ahead(settings)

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
            self._show()

    def reset(self) -> None:
        """Go back to how the panel opened."""
        with LOCK:
            self._job = None
            self._move(self._first)
            self._show()

    def press(self, name: str) -> None:
        """Press the button of this name, and wait until it has finished."""
        with LOCK:
            for _ in self._button(name).action() or ():
                pass

    def complete(self) -> Picture:
        """The picture, once all that fills in by itself has done so."""
        with LOCK:
            self.finish(self.work(self.settings))
            return self.picture

    def save_figure(
        self, path: str | PathLike[str] | IO[bytes], dpi: float = 200, **options: Any
    ) -> None:
        """Save the complete picture. The options are those of matplotlib's `Figure.savefig`."""
        paint_picture(self.complete()).savefig(path, dpi=dpi, **options)

    def finish(self, steps: Iterator[bool]) -> None:
        """Do some of the slow work now, and show it."""
        self.require_a_picture()
        try:
            for _ in steps:
                pass
        finally:
            self.picture = self.draw(self.settings)
            self._show()

    def require_a_picture(self) -> None:
        """Raise if the settings have failed, so that an old result cannot pass for theirs."""
        if self.error:
            raise RuntimeError(f"These settings have no result: {self.error}") from self.error

    # From settings to the screen.

    def _move(self, settings: Settings) -> None:
        try:
            self.picture, self.error = self.draw(settings), None
        except Exception as error:  # an interrupt passes, and leaves the settings as they were
            self.error = error
        unseen = self.ahead, *self.unseen_ahead
        if settings.without(*unseen) != self.settings.without(*unseen):
            self._family, self._sent = self._family + 1, []
        self.settings = settings
        self._restart()
        for key, handle in self.controls.items():
            handle.value = self.settings[key]

    def _restart(self) -> None:
        self._idle: Iterator[bool] | None = None if self.error else self.idle_work(self.settings)

    def _handle_moved(self, key: str, value: Any) -> None:
        if value is not self.settings[key]:
            try:
                self.set(**{key: value})
            finally:
                self.controls[key].value = self.settings[key]

    def _show(self, complaint: str = "") -> None:
        controls, drawers = self.offered(self.settings), self.drawers()
        text = drawers[self._drawer]() if self._drawer in drawers and not self.error else ""
        page = {
            "title": (type(self).__doc__ or "").partition("\n")[0],
            "controls": [describe(key, controls[key], self.settings[key]) for key in controls],
            "buttons": [{"name": button.name, "hint": button.hint} for button in self.buttons()],
            "drawers": list(drawers),
            "drawer": {"name": self._drawer, "text": text},
            "error": (str(self.error) or repr(self.error)) if self.error else "",
            "complaint": complaint,
            "job": self._job and {"name": self._job.button.name, "progress": self._job.progress},
            "answered": self._answered,
            "busy": bool(self._job or self._idle),
            "stillWanted": bool(self._stills) and not self.error,
            "ahead": {"key": self.ahead, "family": self._family, "lagging": self.lagging},
        }
        self._publish(self.picture, page)

    def send_ahead(self, settings: Settings) -> Iterator[bool]:
        """Send the charts for each stop of the `ahead` slider, nearest first."""
        slider = self.offered(settings).get(self.ahead)
        if isinstance(slider, Slider):
            stops, value = list(slider.stops), settings[self.ahead]
            here = sum(stop < value for stop in stops)
            for _, stop in sorted(enumerate(stops), key=lambda pair: abs(pair[0] - here)):
                if stop not in self._sent:
                    try:
                        charts = self.draw_ahead(settings | {self.ahead: stop})
                    except Exception:  # it shows if the user stops there
                        continue
                    header = {"frame": stop, "family": self._family, "charts": list(charts)}
                    self.send(header, [pack(chart) for chart in charts.values()])
                    self._sent.append(stop)
                    yield False

    # From the browser.

    def _receive(self, message: dict[str, Any]) -> None:
        with LOCK:
            if "turn" in message:
                self._take_turn(message["turn"])
                return
            complaint = ""
            try:
                self._obey(message)
            except KeyboardInterrupt:
                complaint = "Interrupted. The controls are back where they were."
            except Exception as error:  # JupyterLab would hide it in its log
                complaint = str(error) or repr(error)
            self._answered = message["id"]
            self._show(complaint)

    def _obey(self, message: dict[str, Any]) -> None:
        controls, changes = self.offered(self.settings), dict(message.get("set", {}))
        for key, value in changes.items():
            if isinstance(control := controls[key], Choice):
                changes[key] = list(control.options)[value]
        if "click" in message:
            changes |= self.click(self.settings, *message["click"])
        if changes:
            self._job = self._job if self._job and self._job.button.lasting else None
            self._move(self.next_settings(self.settings, changes))
        self._drawer = message.get("drawer", self._drawer)
        if "press" in message:
            button = self._button(message["press"])
            if self._job and self._job.button.name == button.name:
                self._job = None
            elif steps := button.action():
                self._job = Job(button, steps)

    def _button(self, name: str) -> Button:
        return {button.name: button for button in self.buttons()}[name]

    def _take_turn(self, kind: str) -> None:
        """Background work, which goes on only for as long as a browser asks for it."""
        start = time.perf_counter()
        with self._failing_in_words():
            if kind == "first":  # a page that was loaded again has no frames
                self._sent = []
                self._restart()
                self._show()
            if kind == "still":
                self._finish_stills()
            if self._job:
                self._step_job(self._job)
            if self._idle:
                self._work_until(self._idle, start + TURN_SECONDS)
        self.send({"turn": time.perf_counter() - start})

    def _step_job(self, job: Job) -> None:
        try:
            job.progress = next(job.steps) or ""
        except StopIteration:
            self._job = None
        self._show()

    def _work_until(self, steps: Iterator[bool], deadline: float) -> None:
        for news in steps:
            if news:
                self.picture = self.draw(self.settings)
                self._show()
            if time.perf_counter() > deadline:
                return
        self._idle = None
        self._show()

    @contextmanager
    def _failing_in_words(self) -> Iterator[None]:
        try:
            yield
        except KeyboardInterrupt:
            self._job = self._idle = None
            self._stills = []
            self._show("Interrupted. Move a control to go on.")
        except Exception as error:
            self.error, self._job, self._idle = error, None, None
            self._show()

    # Still pictures.

    def _png(self, picture: Picture, dpi: int) -> bytes:
        buffer = io.BytesIO()
        paint_picture(picture).savefig(buffer, format="png", dpi=dpi)
        return buffer.getvalue()

    def _download(self) -> None:
        self.send({"download": "rkrl_lab.png"}, [self._png(self.complete(), 200)])

    def _finish_stills(self) -> None:
        stills, self._stills = self._stills, []
        for still in stills:
            notebook.show_still(self._png(self.picture, 90), repr(self), still)
        self._show()

    def _ipython_display_(self, **_options: Any) -> None:
        """The widget at once, and after it a still picture for readers without a kernel."""
        view = {"model_id": self.model_id, "version_major": 2, "version_minor": 0}
        display({WIDGET_VIEW: view, "text/plain": repr(self)}, raw=True)
        if self.error or not notebook.in_kernel():
            return
        with LOCK, self._failing_in_words():
            if not notebook.is_watched():
                self.complete()
            elif self._idle:  # so that an episode plays while matplotlib loads
                self._work_until(self._idle, time.perf_counter() + 5 * TURN_SECONDS)
        still = notebook.show_still(self._png(self.picture, 90), repr(self))
        if notebook.is_watched() and type(self).work is not Panel.work:
            with LOCK:
                self._stills.append(still)
                self._show()

    def __repr__(self) -> str:
        failure = f", failed: {self.error}" if self.error else ""
        return f"<{type(self).__name__}: run this cell to use it{failure}>"


def check_keys(keys: Iterable[str], controls: Mapping[str, object]) -> None:
    if unknown := [key for key in keys if key not in controls]:
        raise ValueError(f"There is no control {unknown[0]!r}. Try {list(controls)}.")
