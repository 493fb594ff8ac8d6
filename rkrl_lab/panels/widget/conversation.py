"""The kernel's side of a panel's conversation with the browser: see browser/link.js."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from rkrl_lab.panels.widget.controls import Button, Choice, Slider
from rkrl_lab.panels.widget.encoding import describe, layout, split, to_json
from rkrl_lab.panels.widget.model import PanelModel, in_words
from rkrl_lab.panels.widget.notebook import Still
from rkrl_lab.panels.widget.screen import Screen
from rkrl_lab.panels.widget.settings import Settings

WORK_SECONDS = 0.03  # in the background, before a control may cut in
# JupyterLab may deliver the browser's messages on another thread than the one that runs cells.
LOCK = threading.RLock()


@dataclass
class Job:
    """A button's work that is under way."""

    button: Button
    steps: Iterator[str | None]
    progress: str = ""


class Conversation:
    """It obeys the browser, and works in the background for as long as that asks it to."""

    def __init__(self, panel: PanelModel, screen: Screen) -> None:
        self.panel, self.screen = panel, screen
        self.job: Job | None = None
        self.stills: list[Still] = []  # that wait for the complete picture
        self.view: dict[str, Any] = {}  # at the last press: the enlarged charts, the paused frame
        self._sent: dict[str, set[str]] = {}  # the parts of each preview that the browser holds
        self._idle: Iterator[bool] | None = None
        self._answered = self._complaint = self._drawer = self._drawer_text = ""
        screen.on_msg(lambda _widget, message, _buffers: self.receive(message))
        self.start_again()
        self.show()

    def move(self, settings: Settings) -> None:
        try:
            self.panel.move(settings)
        finally:  # the user's own observer of a control may raise
            self.start_again()

    def start_again(self) -> None:
        """Begin the background work of the settings on show."""
        panel = self.panel
        self._complaint = self._drawer_text = ""
        self._idle = None if panel.error else panel.idle_work(panel.settings, self._send_previews())

    def show(self) -> None:
        panel, job = self.panel, self.job
        controls = panel.offered(panel.settings)
        page = layout(panel, panel.picture) | {
            "controls": [describe(key, controls[key], panel.settings[key]) for key in controls],
            "buttons": [{"name": each.name, "hint": each.hint} for each in panel.buttons()],
            "drawers": list(panel.drawers()),
            "drawer": {"name": self._drawer, "text": self._open_drawer()},
            "error": in_words(panel.error) if panel.error else "",
            "complaint": self._complaint,
            "job": job and {"name": job.button.name, "progress": job.progress},
            "answered": self._answered,
            "busy": bool(job or self._idle),
            "stillWanted": bool(self.stills) and not panel.error,
        }
        self.screen.publish(panel.picture, page)

    def _open_drawer(self) -> str:
        if self._drawer and not (self._drawer_text or self.panel.error):
            with self._complaining():
                self._drawer_text = self.panel.drawers()[self._drawer]()
        return self._drawer_text

    def _send_previews(self) -> Iterator[bool]:
        """Make the browser's store hold the moves that may come next, and no others."""
        wanted = next_moves(self.panel)
        self.screen.send({"forget": [key for key in self._sent if key not in wanted]})
        self._sent = {key: parts for key, parts in self._sent.items() if key in wanted}
        for key in [key for key in wanted if key not in self._sent]:
            with suppress(Exception):  # it shows if the user goes there
                for picture in self.panel.preview(wanted[key]):
                    if picture:
                        charts, parts = split(picture)
                        fresh = sorted(set(parts).difference(*self._sent.values()))
                        self._sent[key] = set(parts)
                        header = {"key": key, "parts": charts, "fresh": fresh}
                        self.screen.send(header, [parts[name] for name in fresh])
                    yield False

    def receive(self, message: dict[str, Any]) -> None:
        with LOCK:
            if "work" in message:
                start = time.perf_counter()
                self._work(message["work"])
                self.screen.send({"worked": time.perf_counter() - start})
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
            self.move(panel.next_settings(panel.settings, changes))
        if "drawer" in message:
            self._drawer, self._drawer_text = message["drawer"], ""
        if "press" in message:
            button = {each.name: each for each in panel.buttons()}[message["press"]]
            self.view = message.get("view", {})
            if self.job and self.job.button.name == button.name:
                self.job = None
            elif steps := button.action():
                self.job = Job(button, steps)

    def _work(self, kind: str) -> None:
        if kind == "release":
            self.job, self.stills, self._sent = None, [], {}
            self.panel.release()
            self.start_again()
            return
        if kind == "first":  # a page that was loaded again has an empty store
            self._sent = {}
            self.start_again()
            self.show()
        elif kind == "still":
            stills, self.stills = self.stills, []
            with self._complaining():
                for still in stills:
                    still.update(self.panel.picture)
            self.show()
        if self.job:
            self._advance(self.job)
            self.show()
        self.work_for(WORK_SECONDS)

    def _advance(self, job: Job) -> None:
        """To the next step that is to be watched. Steps that only report progress run together."""
        deadline = time.perf_counter() + 3 * WORK_SECONDS
        with self._complaining():
            for progress in job.steps:
                job.progress = progress or ""
                if not progress or time.perf_counter() > deadline:
                    return
        self.job = None

    def work_for(self, seconds: float) -> bool:
        """Do some of the background work, and say whether more is left."""
        panel, deadline = self.panel, time.perf_counter() + seconds
        if self._idle is None:
            return False
        try:
            for news in self._idle:
                if news:
                    panel.picture = panel.draw(panel.settings)
                    self.show()
                if time.perf_counter() > deadline:
                    return True
        except KeyboardInterrupt:
            self._complaint, self.stills = "Interrupted. Move a control to go on.", []
        except Exception as error:
            panel.error = error
        self._idle = None
        self.show()
        return False

    @contextmanager
    def _complaining(self) -> Iterator[None]:
        """Show a failure that leaves the picture true. JupyterLab would hide it in its log."""
        try:
            yield
        except KeyboardInterrupt:
            self._complaint = "Interrupted. The panel is as it was."
        except Exception as error:
            self._complaint = in_words(error)


def next_moves(panel: PanelModel) -> dict[str, Settings]:
    """The settings to preview, nearest first, by the values that the browser will look for."""
    settings, controls = panel.settings, panel.offered(panel.settings)
    moves = []
    for key in (panel.main_slider, *panel.other_sliders):
        if isinstance(slider := controls.get(key), Slider) and slider.place != "hidden":
            below = [stop for stop in reversed(slider.stops) if stop < settings[key]]
            above = [stop for stop in slider.stops if stop > settings[key]]
            reach = None if key == panel.main_slider else 1
            for stops in ([settings[key]], below[:reach], above[:reach]):
                moves += [(distance, {key: stop}) for distance, stop in enumerate(stops)]
    seen = settings.without(*panel.not_previewed)
    values = {key: describe(key, controls[key], seen[key])["value"] for key in seen}
    moves.sort(key=lambda move: move[0])
    return {to_json(values | change): settings | change for _, change in moves}
