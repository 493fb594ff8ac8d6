"""The shapes in which a task draws itself."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rkrl_lab._types import Array


class Stroke(NamedTuple):
    """A thick line. With equal ends it is a disc if `round`, and otherwise nothing.

    Its `ends` are (x0, y0, x1, y1) from `segments`, or one such row a frame. Its `width` is in
    their units, and its `colour` is "#rrggbb".

    Examples
    --------
    >>> Stroke(segments(-1, 0, 1, 0), 0.05, "#777777").ends
    array([-1.,  0.,  1.,  0.])
    """

    ends: Array
    width: float
    colour: str
    round: bool = True


class Scene(NamedTuple):
    """A run of states as shapes, in physical units.

    The `window` is (left, right, bottom, top). A `moving` stroke has one row of `ends` a frame,
    and the `trail` one (x, y) to trace. The `caption` says what a viewer must know to read it.

    Examples
    --------
    >>> rk.PuddleWorld().scene(np.array([[0.2, 0.3]])).window
    (0, 1, 0, 1)
    """

    window: tuple[float, float, float, float]
    fixed: list[Stroke]
    moving: list[Stroke]
    trail: Array | None = None
    caption: str = ""


def segments(*coordinates: ArrayLike) -> Array:
    """Stack coordinates, each a number or one number a frame, as the ends of a stroke.

    Examples
    --------
    >>> segments(0, 0, [1, 2], 5)
    array([[0., 0., 1., 5.],
           [0., 0., 2., 5.]])
    """
    return np.stack(np.broadcast_arrays(*coordinates), axis=-1).astype(float)
