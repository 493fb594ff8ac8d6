"""The kernel's side of a panel's conversation with the browser: see browser/link.js."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from IPython.display import DisplayHandle

from rkrl_lab.panels.widget import notebook
from rkrl_lab.panels.widget.controls import Button, Choice, Slider
from rkrl_lab.panels.widget.encoding import describe, pack
from rkrl_lab.panels.widget.settings import Settings

if TYPE_CHECKING:
    from rkrl_lab.panels.widget.panel import Panel

TURN_SECONDS = 0.03  # of background work, before a control may cut in
# JupyterLab may deliver the browser's messages on another thread than the one that runs cells.
LOCK = threading.RLock()


@dataclass
class Job:
    """A button's work that is under way."""

    button: Button
    steps: Iterator[str | None]
    progress: str = ""


class Conversation:
    """It obeys the browser, and works in the background for as long as that asks for turns."""

    def __init__(self, panel: "Panel") -> None:
        self.panel = panel
        self.job: Job | None = None
        self.stills: list[DisplayHandle] = []  # that wait for the complete picture
        self._idle: Iterator[bool] | None = None
        self._answered = self._complaint = self._drawer = self._drawer_text = ""
        self._frames_are_of: Settings | None = None
        self._family = 0  # counts the sets of frames
        self._sent: list[float] = []

    def start_again(self) -> None:
        """Begin the background work of new settings."""
        panel = self.panel
        seen = panel.settings.without(panel.ahead, *panel.unseen_ahead)
        if seen != self._frames_are_of:
            self._frames_are_of, self._family, self._sent = seen, self._family + 1, []
        self._complaint = self._drawer_text = ""
        self._idle = None if panel.error else panel.idle_work(panel.settings)

    def show(self) -> None:
        panel, job = self.panel, self.job
        controls = panel.offered(panel.settings)
        panel._publish(
            panel.picture,
            {
                "title": (type(panel).__doc__ or "").partition("\n")[0],
                "controls": [describe(key, controls[key], panel.settings[key]) for key in controls],
                "buttons": [{"name": each.name, "hint": each.hint} for each in panel.buttons()],
                "drawers": list(panel.drawers()),
                "drawer": {"name": self._drawer, "text": self._open_drawer()},
                "error": _words(panel.error) if panel.error else "",
                "complaint": self._complaint,
                "job": job and {"name": job.button.name, "progress": job.progress},
                "answered": self._answered,
                "busy": bool(job or self._idle),
                "stillWanted": bool(self.stills) and not panel.error,
                "ahead": {"key": panel.ahead, "family": self._family, "lagging": panel.lagging},
            },
        )

    def _open_drawer(self) -> str:
        if self._drawer and not (self._drawer_text or self.panel.error):
            with self._complaining():
                self._drawer_text = self.panel.drawers()[self._drawer]()
        return self._drawer_text

    def send_ahead(self, settings: Settings) -> Iterator[bool]:
        """Send the charts for each stop of the panel's `ahead` slider, nearest first."""
        panel = self.panel
        slider = panel.offered(settings).get(panel.ahead)
        if not isinstance(slider, Slider) or slider.place == "hidden":
            return
        here = sum(stop < settings[panel.ahead] for stop in slider.stops)
        for _, stop in sorted(enumerate(slider.stops), key=lambda pair: abs(pair[0] - here)):
            if stop not in self._sent:
                try:
                    charts = panel.draw_ahead(settings | {panel.ahead: stop})
                except Exception:  # it shows if the user stops there
                    continue
                header = {"frame": stop, "family": self._family, "charts": list(charts)}
                panel.send(header, [pack(chart) for chart in charts.values()])
                self._sent.append(stop)
                yield False

    def receive(self, message: dict[str, Any]) -> None:
        with LOCK:
            if "turn" in message:
                start = time.perf_counter()
                self._take_turn(message["turn"])
                self.panel.send({"turn": time.perf_counter() - start})
            else:
                self._complaint = ""
                with self._complaining():
                    self._obey(message)
                self._answered = message["id"]
                self.show()

    def _obey(self, message: dict[str, Any]) -> None:
        panel, changes = self.panel, dict(message.get("set", {}))
        controls = panel.offered(panel.settings)
        for key, value in changes.items():
            if isinstance(control := controls[key], Choice):
                changes[key] = list(control.options)[value]
        if "click" in message:
            changes |= panel.click(panel.settings, *message["click"])
        if changes:
            self.job = self.job if self.job and self.job.button.lasting else None
            panel._move(panel.next_settings(panel.settings, changes))
        if "drawer" in message:
            self._drawer, self._drawer_text = message["drawer"], ""
        if "press" in message:
            button = panel._button(message["press"])
            if self.job and self.job.button.name == button.name:
                self.job = None
            elif steps := button.action():
                self.job = Job(button, steps)

    def _take_turn(self, kind: str) -> None:
        if kind == "first":  # a page that was loaded again has no frames
            self._sent = []
            self.start_again()
            self.show()
        elif kind == "still":
            stills, self.stills = self.stills, []
            with self._complaining():
                for still in stills:
                    notebook.show_still(self.panel.picture, repr(self.panel), still)
            self.show()
        if self.job:
            job, self.job = self.job, None
            with self._complaining():
                if (progress := next(job.steps, False)) is not False:
                    self.job = Job(job.button, job.steps, str(progress or ""))
            self.show()
        self.work_for(TURN_SECONDS)

    def work_for(self, seconds: float) -> None:
        panel, deadline = self.panel, time.perf_counter() + seconds
        if self._idle is None:
            return
        try:
            for news in self._idle:
                if news:
                    panel.picture = panel.draw(panel.settings)
                    self.show()
                if time.perf_counter() > deadline:
                    return
        except KeyboardInterrupt:
            self._complaint, self.stills = "Interrupted. Move a control to go on.", []
        except Exception as error:
            panel.error = error
        self._idle = None
        self.show()

    @contextmanager
    def _complaining(self) -> Iterator[None]:
        """Show a failure that leaves the picture true. JupyterLab would hide it in its log."""
        try:
            yield
        except KeyboardInterrupt:
            self._complaint = "Interrupted. The panel is as it was."
        except Exception as error:
            self._complaint = _words(error)


def _words(error: BaseException) -> str:
    return str(error) or repr(error)
