"""What a panel puts in its cell besides itself: a notice while it starts, and a still picture."""

import base64
from collections.abc import Iterator
from contextlib import contextmanager

from IPython import get_ipython
from IPython.display import DisplayHandle, display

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
    return in_kernel() and get_ipython().kernel.get_parent()["content"].get("allow_stdin", True)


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


def show_still(picture: Picture, text: str, over: DisplayHandle | None = None) -> DisplayHandle:
    """Add a still picture to the cell, or replace an earlier one."""
    bundle = {"image/png": base64.b64encode(png(picture, dpi=90)).decode(), "text/plain": text}
    if over:
        over.update(bundle, raw=True)
        return over
    display({"text/html": STILL_WORDS}, raw=True)
    return display(bundle, raw=True, display_id=True)
