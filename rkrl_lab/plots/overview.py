"""The lab's picture: values and a worst case above, and rollouts below."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING, Literal

from numpy.typing import ArrayLike

from rkrl_lab.agent.estimator import RobustKBRL
from rkrl_lab.drawing.marks import Axis, Chart, Picture, Text
from rkrl_lab.drawing.painter import paint_picture
from rkrl_lab.plots.replays import playback, run_chart
from rkrl_lab.plots.rollouts import curves_chart, episodes_chart, seeds_chart
from rkrl_lab.plots.surfaces import Camera, surface_chart
from rkrl_lab.plots.verdicts import verdict_words
from rkrl_lab.plots.worst_case import arrows_chart, bars_chart
from rkrl_lab.rollouts.spaces import System
from rkrl_lab.tasks import Task
from rkrl_lab.views.episodes import EPISODES
from rkrl_lab.views.fits import Fits
from rkrl_lab.views.grids import Shape, check_shape
from rkrl_lab.views.names import describe_actions
from rkrl_lab.views.overview import Focus, RolloutView, ValueView
from rkrl_lab.views.problems import Problem
from rkrl_lab.views.replays import Replay

if TYPE_CHECKING:
    from matplotlib.figure import Figure

UPPER = ("baseline", "robust", "arrows", "bars")
LOWER = ("baseline run", "robust run", "episodes", "curve")
CAMERA = (-60.0, 30.0)
HELD_OUT = (
    "The lower row fits half of the log, and simulates the other half. "
    "rk.estimate gives an interval that covers the log's luck."
)
OUTSIDE = "The marked state is outside the data, so its value and worst case are guesses."


def robust_charts(view: ValueView, camera: Camera, run: Replay | None = None) -> dict[str, Chart]:
    """The charts that follow β and need no rollout."""
    attack = view.attack
    if attack.case:
        name = view.actions.names[attack.action]
        arrows = arrows_chart(attack.case, attack.moves, view.plane, attack.state, name)
        bars = bars_chart(attack.case, view.plane)
        if round(attack.case.mass_moved - view.beta / 2, 3) > 0:
            bars = replace(bars, subtitle="caution adds to β here")
    else:
        lacking = "this action in this state." if attack.in_data else "this state."
        words = Text(0, [0.1, -0.1], ["The log has no row for", lacking], colour="muted")
        arrows = Chart([words], y=Axis(limits=(-1, 1)), frame=False, title="No samples")
        bars = Chart([], frame=False)
    return {"robust": surface_chart(view, 1, camera, run), "arrows": arrows, "bars": bars}


def overview(
    view: ValueView, rollouts: RolloutView, camera: Camera, note: str = "", key: str = ""
) -> Picture:
    """`key` tells these rollouts from others, so that the player starts again."""
    replays: Sequence[Replay | None] = rollouts.replays or (None, None)
    charts = {"baseline": surface_chart(view, 0, camera, replays[0])}
    charts |= robust_charts(view, camera, replays[1])
    is_guess = not (view.attack.in_data or view.plane.is_table)
    first_sentences = [doubt.partition(". ")[0].removesuffix(".") for doubt in rollouts.doubts]
    warnings = [OUTSIDE] * is_guess + [f"{sentence}." for sentence in first_sentences]
    is_long_grid = view.plane.is_grid and len(view.plane.centres[0]) > 8
    wide = 1.6 if is_long_grid or charts["robust"].camera else 1.35
    picture = Picture(charts, widths=(wide, wide, 1, 1), note=note, warning=" ".join(warnings))
    if rollouts.none_because:
        return replace(picture, rows=[UPPER], aspect=3.4, caption=rollouts.none_because.strip())

    pairs, first, is_estimate = rollouts.pairs, replays[0], rollouts.is_estimate
    charts["curve"] = curves_chart(rollouts.curves, view.beta, is_estimate)
    if len(rollouts.seeds):
        charts["episodes"] = seeds_chart(rollouts.seeds, view.beta)
    elif pairs:
        playing = first.episode if first else None
        charts["episodes"] = episodes_chart(pairs, view.beta, playing, is_estimate)
    if first:
        charts |= {LOWER[side]: run_chart(view, rollouts, side) for side in (0, 1)}
        note = f"{note} {first.scene.caption if first.scene else ''}".strip()
    return replace(
        picture,
        rows=[UPPER, LOWER],
        heights=(1.25, 1),
        aspect=2.05,
        caption=verdict_words(rollouts, view.beta),
        note=f"{note} {HELD_OUT * rollouts.is_held_out}".strip(),
        playback=playback(rollouts, key) if first else None,
    )


def plot_overview(
    agent: RobustKBRL,
    state: ArrayLike,
    action: object,
    *,
    axes: tuple[int, int] | None = None,
    three_d: bool = False,
    camera: tuple[float, float] = CAMERA,
    task: Task | None = None,
    system: System | Literal["held out"] | None = None,
    episode: int | None = None,
    grid: Shape | None = None,
    data_seeds: int = 0,
    note: str = "",
) -> "Figure":
    """The figure of `rk.Lab`, for a fitted agent and its twin at β = 0.

    Parameters
    ----------
    state, action
        Whose worst case is shown. The action is a label or a name.
    axes : (int, int), optional
        The slice's columns: by default the first two.
    three_d : bool
        Reliefs in place of heat maps, seen from `camera`: an azimuth and an elevation in degrees.
    task : Task, optional
        The task of training. It names the actions and draws its landmarks.
    system : Task, gymnasium.Env or "held out", optional
        Where to run the policies. Without it there are no rollouts. "held out" fits them to half
        of the agent's log, and simulates the other half.
    episode : int, optional
        The one to draw, from 1 to 20. By default, a typical one.
    grid : (rows, columns), optional
        Lays numbered states out row by row.
    data_seeds : int
        Compare the two policies on so many draws of the data from `task`, and chart the gains.
    note : str
        Words to put under the figure.

    Examples
    --------
    >>> agent = rk.RobustKBRL(beta=0.1).fit(rk.collect(rk.PuddleWorld(), 4000))
    >>> rk.plots.plot_overview(agent, [0.3, 0.6], "right").axes[1].get_title()
    'Value at β = 0.1'
    """
    from matplotlib import pyplot

    data, tested = agent.data_, None if system == "held out" else system
    problem = Problem(agent, tested if task is None else task, grid)
    problem.no_rollouts = " " * (system is None)
    if problem.grid is not None:
        check_shape(problem.grid, data)
    if data_seeds and not (task and tested and data_seeds > 1):
        raise ValueError("data_seeds must be 2 or more, and needs both task and system.")
    fits, labels = Fits(agent, problem), data.action_labels.tolist()
    names = describe_actions(data, problem.task).names
    among: list[object] = labels if action in labels else [*names]
    if action not in among:
        raise ValueError(f"action must be one of {labels} or of {among}, not {action!r}.")
    if episode is not None and episode not in range(1, EPISODES + 1):
        raise ValueError(f"episode must be from 1 to {EPISODES}, not {episode!r}.")
    focus = Focus(
        agent.beta_,
        tuple(data.read_states(state)[0].tolist()),
        among.index(action),
        (0, min(1, len(data.state_names) - 1)) if axes is None else (axes[0], axes[1]),
        None if task is None or tested == task else tested,
        episode and episode - 1,
        data_seeds,
    )
    view = fits.values(focus)
    if system is not None:
        for _ in chain(fits.score(focus), fits.film(focus), fits.trace_curves(focus)):
            pass
    picture = overview(view, fits.rollouts(focus), camera if three_d else None, note)
    return paint_picture(picture, pyplot.figure())
