"""A task's mechanism."""

import numpy as np

from rkrl_lab._types import Array
from rkrl_lab.drawing.marks import Area, Axis, Chart, Mark, Strokes, Trail
from rkrl_lab.drawing.painter import Artists, OptionalAxes, paint
from rkrl_lab.tasks import Scene, Stroke


def scene_chart(scene: Scene, widest: float = np.inf) -> Chart:
    """A scene over `widest` times as wide as tall is cut to that, and follows what moves."""
    left, right, bottom, top = scene.window
    stage = Area([left, right, right, left], [bottom, bottom, top, top], colour="stage")
    marks: list[Mark] = [stage, *map(_strokes, scene.fixed)]
    if scene.trail is not None:
        marks.append(Trail(*scene.trail.T, colour="ink", size=0, name="trail"))
    marks += map(_strokes, scene.moving)
    pan = None
    if scene.moving and (width := widest * (top - bottom)) < right - left:
        xs = np.hstack(np.broadcast_arrays(*(np.atleast_2d(s.ends)[:, ::2] for s in scene.moving)))
        pan = np.clip(np.median(xs, axis=1) - width / 2 - left, 0, right - left - width)
        right = left + width
    x, y = Axis(limits=(left, right)), Axis(limits=(bottom, top))
    return Chart(marks, x, y, equal=True, frame=False, pan=pan)


def _strokes(stroke: Stroke) -> Strokes:
    return Strokes(np.asarray(stroke.ends, float), stroke.width, stroke.round, colour=stroke.colour)


def plot_scene(scene: Scene, ax: OptionalAxes = None) -> Artists:
    """The last frame of `task.scene(states)`, with the trail that led to it.

    >>> artists = rk.plots.plot_scene(rk.PuddleWorld().scene(np.array([[0.2, 0.3]])))
    >>> artists[0].axes.get_aspect()
    1.0
    """
    return paint(scene_chart(scene), ax, (3.5, 3.5))


def render_scene(scene: Scene) -> Array:
    """An RGB image, made without a display."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    left, right, bottom, top = scene.window
    height = 2 * round(240 * (top - bottom) / (right - left))  # video encoders want it even
    figure = Figure(figsize=(480 / 128, height / 128), dpi=128, facecolor="white")
    plot_scene(scene, figure.add_axes((0, 0, 1, 1)))
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.array(canvas.buffer_rgba())[..., :3].copy()
