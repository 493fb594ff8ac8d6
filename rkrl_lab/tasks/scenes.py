"""The shapes in which a task draws itself."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rkrl_lab._types import Array


class Stroke(NamedTuple):
    """A thick line. With equal ends it is a disc if `round`, and otherwise nothing.

    Attributes
    ----------
    ends : array of shape (4,) or (frames, 4)
        (x0, y0, x1, y1), from `segments`.
    width : float
        In the units of `ends`.
    colour : str
        As "#rrggbb".
    round : bool
        Whether the ends are rounded or square.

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

    Attributes
    ----------
    window : (left, right, bottom, top)
    fixed, moving : lists of Stroke
        A moving stroke has one row of `ends` a frame.
    trail : array of shape (frames, 2), optional
        A point to trace.
    caption : str
        What a viewer must know to read the picture.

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
