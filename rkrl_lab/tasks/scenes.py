"""The shapes with which a task draws itself. The lab animates them, with a frame for each state."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rkrl_lab._types import Array

AGENT_COLOUR = "agent"  # the lab paints this blue for the ordinary agent, and orange for the robust


class Stroke(NamedTuple):
    """A thick straight line.

    Attributes
    ----------
    ends : array of shape (4,) or (frames, 4)
        The two end points, as (x0, y0, x1, y1). A line that moves has one row for each frame.
        `segments` builds this array.
    width : float
        The thickness, in the same units as `ends`.
    colour : str
        In the form "#rrggbb", or else "agent" for the colour of the agent that is playing.
    round : bool
        Whether the ends are rounded. A line of length 0 is a disc if they are, and is invisible
        if they are not.

    Examples
    --------
    >>> Stroke(segments(-1, 0, 1, 0), width=0.05, colour="#777777").ends
    array([-1.,  0.,  1.,  0.])
    """

    ends: Array
    width: float
    colour: str
    round: bool = True


class Scene(NamedTuple):
    """A drawing of a sequence of states, in the task's own units, such as metres.

    Attributes
    ----------
    window : (left, right, bottom, top)
        The region to show.
    fixed : list of Stroke
        The parts that never move, such as a track or a goal.
    moving : list of Stroke
        The parts that move. Their `ends` have one row for each frame.
    trail : array of shape (frames, 2), optional
        A point (x, y) for each frame. The lab draws the path that it follows.
    caption : str, optional
        Anything that a viewer must know to understand the drawing.
    labels : list of (x, y, text), optional
        Words to write on the drawing, such as "goal".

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
    labels: Sequence[tuple[float, float, str]] = ()


def segments(*coordinates: ArrayLike) -> Array:
    """Build the `ends` of a stroke from x0, y0, x1 and y1.

    Each coordinate is a single number, or an array with a number for each frame.

    Examples
    --------
    >>> segments(0, 0, [1, 2], 5)
    array([[0., 0., 1., 5.],
           [0., 0., 2., 5.]])
    """
    columns = np.broadcast_arrays(*coordinates)
    return np.stack(columns, axis=-1).astype(float)
