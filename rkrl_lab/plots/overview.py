"""The lab's picture: values and a worst case above, and rollouts below."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from rkrl_lab.agent.estimator import RobustKBRL
from rkrl_lab.data.columns import as_named
from rkrl_lab.drawing.marks import Axis, Chart, Picture, Text
from rkrl_lab.drawing.painter import paint_picture
from rkrl_lab.plots import rollouts as lower
from rkrl_lab.plots.surfaces import Camera, surface_chart
from rkrl_lab.plots.worst_case import arrows_chart, bars_chart
from rkrl_lab.rollouts.spaces import System
from rkrl_lab.tasks import Task
from rkrl_lab.views.episodes import EPISODES
from rkrl_lab.views.fits import Fits
from rkrl_lab.views.overview import Focus, Rollouts, Values
from rkrl_lab.views.problems import Problem
from rkrl_lab.views.replays import Replay

if TYPE_CHECKING:
    from matplotlib.figure import Figure

UPPER = ("baseline", "robust", "arrows", "bars")
LOWER = ("baseline run", "robust run", "episodes", "curve")
CAMERA = (-60.0, 30.0)
OUTSIDE = "The marked state is outside the data, so its value and worst case are guesses."


def robust_charts(view: Values, camera: Camera, replay: Replay | None = None) -> dict[str, Chart]:
    """The charts that follow β and need no rollout."""
    attack = view.attack
    if attack.case:
        name = view.actions.names[attack.action]
        arrows = arrows_chart(
            attack.case, attack.starts, attack.ends, view.plane, attack.state, name
        )
        bars = bars_chart(attack.case)
        if attack.case.mass_moved > view.beta / 2 + 1e-9:
            bars = replace(bars, subtitle="caution adds to β here")
    else:
        words = Text(
            0, [0.1, -0.1], ["The log never took this", "action in this state."], colour="muted"
        )
        arrows = Chart([words], y=Axis(limits=(-1, 1)), frame=False, title="No samples")
        bars = Chart([], frame=False)
    return {"robust": surface_chart(view, 1, camera, replay), "arrows": arrows, "bars": bars}


def overview(
    view: Values, rollouts: Rollouts, camera: Camera, note: str = "", key: str = ""
) -> Picture:
    """`key` tells these rollouts from others, so that the player starts again."""
    replays: Sequence[Replay | None] = rollouts.replays or (None, None)
    charts = {"baseline": surface_chart(view, 0, camera, replays[0])}
    charts |= robust_charts(view, camera, replays[1])
    warnings = [*([] if view.attack.in_data else [OUTSIDE]), *_in_brief(rollouts.doubts)]
    wide = 1.5 if charts["robust"].camera else 1.22
    picture = Picture(charts, widths=(wide, wide, 1, 1), note=note, warning=" ".join(warnings))
    if rollouts.none_because:
        return replace(picture, rows=[UPPER], aspect=3.4, caption=rollouts.none_because.strip())

    pairs, first, is_estimate = rollouts.pairs, replays[0], rollouts.is_estimate
    charts["curve"] = lower.curves_chart(rollouts.curves, view.beta, is_estimate)
    if pairs:
        playing = first.episode if first else None
        charts["episodes"] = lower.episodes_chart(pairs, view.beta, playing, is_estimate)
    if first:
        charts |= {LOWER[side]: lower.run_chart(view, rollouts, side) for side in (0, 1)}
        note = f"{note} {first.scene.caption if first.scene else ''}".strip()
    return replace(
        picture,
        rows=[UPPER, LOWER],
        heights=(1.25, 1),
        aspect=2.05,
        caption=lower.verdict_words(pairs, view.beta, is_estimate) if pairs else "Scoring…",
        note=note,
        playback=lower.playback(rollouts, key) if first else None,
    )


def _in_brief(doubts: Sequence[str]) -> list[str]:
    """The first sentence of each."""
    return [doubt.partition(". ")[0].removesuffix(".") + "." for doubt in doubts]


def plot_overview(
    agent: RobustKBRL,
    state: ArrayLike,
    action: object,
    *,
    axes: tuple[int, int] | None = None,
    three_d: bool = False,
    camera: tuple[float, float] = CAMERA,
    task: Task | None = None,
    system: System | None = None,
    episode: int | None = None,
    note: str = "",
) -> "Figure":
    """The figure of `rk.Lab`, for a fitted agent and its twin at β = 0.

    Parameters
    ----------
    agent : a fitted RobustKBRL
    state, action
        Whose worst case is shown. The action is a label or a name.
    axes : (int, int), optional
        The slice's columns: by default the first two.
    three_d : bool
        Reliefs in place of heat maps, seen from `camera`: an azimuth and an elevation in degrees.
    task : Task, optional
        The task of training. It names the actions and draws its landmarks.
    system : Task or gymnasium.Env, optional
        Where to run the policies. Without it there are no rollouts.
    episode : int, optional
        The one to draw, from 1 to 20. By default, a typical one.
    note : str
        Words to put under the figure.

    Returns
    -------
    matplotlib Figure

    Examples
    --------
    >>> agent = rk.RobustKBRL().fit(rk.collect(rk.PuddleWorld(), 4000))
    >>> rk.plots.plot_overview(agent, [0.3, 0.6], "right").axes[1].get_title()
    'Value at β = 0.1'
    """
    from matplotlib import pyplot

    data, problem = agent.data_, Problem(agent, system if task is None else task)
    problem.no_rollouts = " " * (system is None)
    fits, labels = Fits(agent, problem), data.action_labels.tolist()
    among: list[object] = labels if action in labels else [*fits.actions.names]
    if action not in among:
        raise ValueError(f"action must be one of {labels} or of {among}, not {action!r}.")
    if episode is not None and episode not in range(1, EPISODES + 1):
        raise ValueError(f"episode must be from 1 to {EPISODES}, not {episode!r}.")
    focus = Focus(
        float(agent.beta),
        tuple(as_named("state", state, data.state_names)[0].tolist()),
        among.index(action),
        (0, min(1, len(data.state_names) - 1)) if axes is None else (axes[0], axes[1]),
        None if task is None or system is task or system == task else system,
        episode and episode - 1,
    )
    view = fits.values(focus)
    if system is not None:
        for _ in chain(fits.score(focus), fits.film(focus), fits.trace_curves(focus)):
            pass
    picture = overview(view, fits.rollouts(focus), camera if three_d else None, note)
    return paint_picture(picture, pyplot.figure())
