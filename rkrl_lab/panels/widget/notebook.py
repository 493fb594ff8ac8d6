"""What a panel puts in its cell besides itself: a notice while it starts, and a still picture."""

import base64
from collections.abc import Iterator
from contextlib import contextmanager

from IPython import get_ipython
from IPython.display import display

from rkrl_lab.drawing.marks import Picture
from rkrl_lab.drawing.painter import png

# The panel's style sheet hides these words and the still while the panel is there. Without its
# kernel the panel is only an error message, which this style hides in turn.
STILL_WORDS = """<style>
.jp-OutputArea-child:has(+ .jp-OutputArea-child .rkrl-still):not(:has(.rkrl-panel)) {
  display: none;
}
</style><p class="rkrl-still"><em>A still picture: run this notebook to use the panel.</em></p>"""


def in_kernel() -> bool:
    return hasattr(get_ipython(), "kernel")


def is_watched() -> bool:
    """Whether a front end ran this cell. A program that runs notebooks takes no input."""
    if not in_kernel():
        return False
    request = get_ipython().kernel.get_parent()  # xeus-python gives only its header
    return bool(request.get("content", {}).get("allow_stdin", True))


@contextmanager
def notice(text: str) -> Iterator[None]:
    """Words that stand in the cell's output for a while."""
    if not is_watched():
        yield
        return
    handle = display({"text/plain": text}, raw=True, display_id=True)
    try:
        yield
    finally:
        handle.update({}, raw=True)


class Still:
    """A picture for readers without a kernel. Nothing may come between it and its panel."""

    def __init__(self, text: str, picture: Picture | None = None) -> None:
        self._text = text
        bundle = self._bundle(picture) if picture else {"text/plain": text}
        display({"text/html": STILL_WORDS}, raw=True)
        self._handle = display(bundle, raw=True, display_id=True)

    def update(self, picture: Picture) -> None:
        self._handle.update(self._bundle(picture), raw=True)

    def _bundle(self, picture: Picture) -> dict[str, str]:
        image = base64.b64encode(png(picture, dpi=90)).decode()
        return {"image/png": image, "text/plain": self._text}
