"""What all panels share: controls on the left, a picture on the right, errors in words."""

import base64
import html
import io
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import ipywidgets as widgets
import matplotlib
import numpy as np
from IPython import get_ipython
from IPython.display import display
from matplotlib.figure import Figure

from rkrl_lab.panels.old_controls import button, captioned, format_numbers, styled
from rkrl_lab.panels.picture import Picture
from rkrl_lab.plots.style import STYLE

LOCK = threading.RLock()  # one for all panels, because matplotlib's settings are global
# Hinting is slow, and of no use once the browser rescales the picture.
LIVE_STYLE: Any = STYLE | {"text.hinting": "no_hinting"}
WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"


class Panel(widgets.VBox):
    """A picture that depends on the values of its `controls` alone.

    A subclass gives `draw`, and often `make_axes`. After a failure, `error` holds the exception.
    """

    size = (7.2, 3.3)
    clickable = False

    def __init__(self, controls: dict[str, Any], **values: Any) -> None:
        super().__init__()
        self.controls = controls
        self.error: Exception | None = None
        self.note = ""
        self.picture = Picture(self.size, (self.__doc__ or "").partition("\n")[0])
        self._message = styled(widgets.HTML(), "message")
        self._quiet, self._axes_key = False, None
        self.picture.on_click(self._clicked)
        for name, control in controls.items():
            control.observe(lambda _, name=name: self._moved(name), "value")
        with _notice("Preparing the panel. The first time, this compiles the solver."):
            with self._quietly():
                self.prepare()
            self._assign(values)
            self._first_values = self.values
            self._redraw()
        self.children = self.arrange()
        styled(self, "panel")

    @property
    def values(self) -> dict[str, Any]:
        return {name: control.value for name, control in self.controls.items()}

    @property
    def figure(self) -> Figure:
        return self.picture.figure

    def set(self, **values: Any) -> None:
        """Move several controls, and draw once."""
        try:
            self._assign(values)
        finally:
            self._update()

    def reset(self) -> None:
        self.set(**self._first_values)

    def save_figure(self, path: Any, dpi: float = 200, **options: Any) -> None:
        """Save the picture. The options are those of `Figure.savefig`."""
        with LOCK, matplotlib.rc_context(STYLE), self.complete_figure():
            self.figure.savefig(path, dpi=dpi, **options)

    # What subclasses provide.

    def prepare(self) -> None:
        """Finish setting up the controls."""

    def make_axes(self, figure: Figure) -> Any:
        return figure.add_axes((0.1, 0.15, 0.87, 0.76))

    def axes_key(self) -> Any:
        """The axes are made again when this changes."""
        return True

    def draw(self, axes: Any) -> None:
        raise NotImplementedError

    def follow(self, name: str) -> None:
        """Adjust the controls that depend on the one that moved."""

    def click(self, ax: Any, x: float, y: float) -> None:
        """Answer a click at (x, y), in the units of `ax`."""

    @contextmanager
    def complete_figure(self) -> Iterator[None]:
        """Add, for a while, what a still picture needs."""
        yield

    def side(self) -> list[Any]:
        return [
            *map(captioned, self.controls.values()),
            styled(widgets.HBox(self.buttons()), "toolbar"),
        ]

    def main(self) -> list[Any]:
        return [self.stage(), self._message]

    def buttons(self) -> list[Any]:
        return [
            button("Reset", "Go back to how the panel opened.", self.reset),
            button("Save figure", "Download the picture as a PNG file.", self._download),
        ]

    # The machinery.

    def stage(self, *overlays: Any) -> Any:
        names = ("stage", "clickable") if self.clickable else ("stage",)
        return styled(widgets.Box([self.picture, *overlays]), *names)

    def arrange(self) -> list[Any]:
        side, main = widgets.VBox(self.side()), widgets.VBox(self.main())
        return [widgets.HBox([styled(side, "side"), styled(main, "main")])]

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """Show a failure in the panel. JupyterLab would hide it in its log."""
        with LOCK:
            try:
                yield
            except Exception as error:
                self.error, self.picture.status = error, "failed"
                words = html.escape(str(error) or repr(error))
                self._message.value = f'<div class="error" role="alert">{words}</div>'

    def _assign(self, values: dict[str, Any]) -> None:
        if unknown := [name for name in values if name not in self.controls]:
            raise ValueError(f"There is no control {unknown[0]!r}. Try {list(self.controls)}.")
        with self._quietly():
            for name, control in self.controls.items():  # leaders before their followers
                if name in values and not np.array_equal(values[name], control.value):
                    _put(name, control, values[name])

    @contextmanager
    def _quietly(self) -> Iterator[None]:
        """Let controls move without a redraw for each."""
        with LOCK, ExitStack() as held:
            for control in self.controls.values():  # the browser would echo passing values back
                held.enter_context(control.hold_sync())
            was_quiet, self._quiet = self._quiet, True
            try:
                yield
            finally:
                self._quiet = was_quiet

    def _moved(self, name: str) -> None:
        with self.guarded():
            with self._quietly():
                self.follow(name)
            self._update()

    def _clicked(self, ax: Any, x: float, y: float) -> None:
        with self.guarded():
            self.click(ax, x, y)

    def _update(self) -> None:
        with self.guarded():
            if not self._quiet:
                self._redraw()

    def _redraw(self) -> None:
        self.picture.status = "working"
        with LOCK, matplotlib.rc_context(LIVE_STYLE):
            if self._axes_key != self.axes_key():
                self.figure.clear()
                self.axes, self._axes_key = self.make_axes(self.figure), self.axes_key()
            self.picture.erase()
            self.draw(self.axes)
            jpeg = self.picture.render()
        with self.picture.hold_sync():
            self.picture.jpeg, self.picture.status = jpeg, ""
        self.error = None
        self._message.value = self.note and f"<div>{html.escape(self.note)}</div>"

    def _still(self, dpi: int) -> bytes:
        buffer = io.BytesIO()
        self.save_figure(buffer, format="png", dpi=dpi)
        return buffer.getvalue()

    def _download(self) -> None:
        with self.guarded():
            self.picture.send({"download": "rkrl_lab.png"}, [self._still(200)])

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        """The widget, and a still picture for readers without a kernel."""
        bundle = super()._repr_mimebundle_(**options)
        with self.guarded():
            bundle["image/png"] = base64.b64encode(self._still(100)).decode()
        return bundle | {"text/plain": repr(self)}

    def __repr__(self) -> str:
        failure = f", failed: {self.error}" if self.error else ""
        return f"<{type(self).__name__}: run this cell to use it{failure}>"


def _put(name: str, control: Any, value: Any) -> None:
    """Set a control, without letting a slider clip the value silently."""
    if isinstance(control, widgets.Text) and not isinstance(value, str):
        value = format_numbers(value)
    if hasattr(control, "options") and (np.ndim(value) or value not in control._options_values):
        raise ValueError(f"{name} must be one of {control._options_values}, not {value!r}.")
    before, control.value = control.value, value
    if hasattr(control, "max") and control.value != value:
        end, control.value = control.value, before
        raise ValueError(f"{name}={value!r} is outside its slider, which ends at {end:g}.")


@contextmanager
def _notice(text: str) -> Iterator[None]:
    """Words that stand in the cell's output until the panel is ready."""
    if not hasattr(get_ipython(), "kernel"):
        yield
        return
    label = widgets.Label(text)
    handle = display(
        {WIDGET_VIEW: label._repr_mimebundle_()[WIDGET_VIEW]}, raw=True, display_id=True
    )
    try:
        yield
    finally:
        handle.update({}, raw=True)
        label.close()
