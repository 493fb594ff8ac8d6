"""The lab's figure: two value surfaces, one worst case and two rollouts."""

from collections.abc import Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from rkrl_lab._types import Array
from rkrl_lab.agent.estimator import RobustKBRL
from rkrl_lab.experiments.evaluation import Evaluation, evaluate
from rkrl_lab.plots.scenes import plot_scene, plot_stroke
from rkrl_lab.plots.style import NOMINAL, ROBUST, STYLE, heading, plain
from rkrl_lab.plots.values import (
    ValueScale,
    default_glyphs,
    plot_scale,
    plot_values,
    plot_values_3d,
)
from rkrl_lab.plots.worst_case import (
    arrows_key,
    bars_key,
    mark_state,
    plot_worst_case_arrows,
    plot_worst_case_bars,
)
from rkrl_lab.tasks import Scene, Stroke, Task, segments
from rkrl_lab.views.slices import Slice

SIZE = (7.2, 4.6)
EPISODES = 20
ENV_STEPS = 1000  # for an environment with no time limit of its own
PLACES = {  # left, bottom, width and height, in inches
    "baseline": (0.60, 2.50, 1.80, 1.85),
    "robust": (2.50, 2.50, 1.80, 1.85),
    "scale": (4.36, 2.50, 0.09, 1.85),
    "arrows": (5.62, 2.50, 1.48, 1.85),
    "bars": (5.62, 0.40, 1.48, 1.20),
    "baseline run": (0.60, 0.05, 1.80, 1.55),
    "robust run": (2.50, 0.05, 1.80, 1.55),
}


class Overview:
    """All that the figure shows. Given an `earlier` one, it keeps what has not changed."""

    def __init__(
        self,
        agent: RobustKBRL,
        state: Array,
        action: Any,
        axes: tuple[int, int],
        task: Task | None,
        earlier: "Overview | None" = None,
    ) -> None:
        self.agent, self.state, self.action, self.task = agent, state, action, task
        self.case = agent.worst_case(state, action)
        self.baseline: RobustKBRL
        self.gloomiest: RobustKBRL
        if earlier and _only_beta_differs(agent, earlier.agent):
            self.baseline, self.gloomiest = earlier.baseline, earlier.gloomiest
        else:
            self.baseline, self.gloomiest = agent.refit(beta=0), agent.refit(beta=2)
        self.plane: Slice
        if earlier and earlier.plane.serves(agent, axes, state):
            self.plane = earlier.plane
        else:
            self.plane = Slice(agent, axes, state)
        # Values fall as β rises, so β = 0 and β = 2 bracket every surface that a drag can show.
        lowest = self.plane.values(self.gloomiest).min()
        self.scale = ValueScale(self.plane.values(self.baseline), lowest)
        labels = agent.data_.action_labels.tolist()
        self.glyphs = list((task and task.action_glyphs) or default_glyphs(len(labels)))
        self.action_names = task.action_names if task else [str(label) for label in labels]
        self.action_name = self.action_names[labels.index(action)]
        self.titles = "β = 0", f"β = {agent.beta:.3g}"

    def draw_backdrop(self, axes: dict[str, Any]) -> None:
        """The parts that β leaves alone."""
        self._draw_values(self.baseline, axes["baseline"])
        heading(axes["baseline"], f"Value at {self.titles[0]}", color=NOMINAL, weight="bold")
        plot_scale(self.scale, axes["scale"])
        heading_text = f"{len(self.case.samples)} samples of “{plain(self.action_name, 11)}”"
        heading(axes["arrows"], heading_text).set(x=1, ha="right")
        arrows_key(axes["arrows"])
        bars_key(axes["bars"])
        axes["scale"].figure.supxlabel(self._legend(), x=0.345, y=0.428, size=8.5)

    def draw_robust(self, axes: dict[str, Any]) -> None:
        ax = axes["robust"]
        self._draw_values(self.agent, ax)
        heading(ax, f"Value at {self.titles[1]}", color=ROBUST, weight="bold")
        if ax.name != "3d":
            ax.set_ylabel("")
            ax.tick_params(labelleft=False)
        plot_worst_case_arrows(
            self.case, self.agent.data_, self.plane, self.state, axes["arrows"], key=False
        )
        plot_worst_case_bars(self.case, axes["bars"], key=False)

    def draw_runs(self, axes: dict[str, Any], system: Any, runs: Sequence[Evaluation]) -> None:
        for side, scene, run in zip(
            ("baseline", "robust"), self.scenes(system, runs), runs, strict=True
        ):
            ax = axes[f"{side} run"]
            ax.set_visible(True)
            plot_scene(scene, ax)
            heading(ax, f"mean return {run.mean:.0f} ± {run.margin:.0f}".replace("-", "−"))

    def scenes(self, system: Any, runs: Sequence[Evaluation], frames: int = 1) -> list[Scene]:
        """Each run's first episode: a task's mechanism, or else the path across the slice."""
        traces = [np.array(run.trace) for run in runs]
        if isinstance(system, Task):
            drawn = [system.scene(_in_between(trace, frames)) for trace in traces]
            if all(drawn):
                return [scene for scene in drawn if scene]
        paths = [np.column_stack(self.plane.project(trace)) for trace in traces]
        corners = np.vstack([*paths, self.plane.limits.T])
        paths = [(path - corners.min(axis=0)) / np.ptp(corners, axis=0) for path in paths]
        dots = [Stroke(segments(*path.T, *path.T), 0.06, ROBUST) for path in paths]
        window = (-0.04, 1.04, -0.04, 1.04)
        return [Scene(window, [], [dot], path) for dot, path in zip(dots, paths, strict=True)]

    def _draw_values(self, agent: RobustKBRL, ax: Any) -> None:
        point = np.array(self.plane.project(self.state))
        if ax.name == "3d":
            plot_values_3d(agent, self.plane, self.scale, self.glyphs, ax)
            mark_state(np.vstack([point, self.scale(agent.value(self.state))]), ax)
            return
        plot_values(agent, self.plane, self.scale, self.glyphs, ax)
        if self.task and self.task.scene_is_map and self.plane.axes == [0, 1]:
            scene = self.task.scene(self.state[None])
            for stroke in scene.fixed if scene else ():
                plot_stroke(stroke, ax, fill=False, color="white", lw=0.8)
        mark_state(point, ax)

    def _legend(self) -> str:
        if self.glyphs[0] == "0":
            return "numbers: the actions, in sorted order   · representative"
        most = max(2, 44 // len(self.glyphs) - 3)
        keys = [
            f"{g} {plain(n, most)}" for g, n in zip(self.glyphs, self.action_names, strict=True)
        ]
        return "  ".join([*keys, "· representative"])


def overview_axes(figure: Figure, three_d: bool) -> dict[str, Any]:
    axes = {}
    for name, place in PLACES.items():
        box: Any = np.divide(place, SIZE * 2)
        if three_d and name in ("baseline", "robust"):
            box += [-0.05 if name == "baseline" else -0.025, 0, 0, 0]
            axes[name] = figure.add_axes(box, projection="3d", computed_zorder=False, azim=-65)
        else:
            axes[name] = figure.add_axes(box, visible=not name.endswith("run"))
    return axes


def time_limit(system: Any) -> int:
    if isinstance(system, Task):
        return system.max_steps
    return (system.spec and system.spec.max_episode_steps) or ENV_STEPS


def plot_overview(
    agent: RobustKBRL,
    state: Any,
    action: Any,
    *,
    axes: tuple[int, int] = (0, 1),
    three_d: bool = False,
    task: Task | None = None,
    system: Any = None,
) -> Figure:
    """The figure of `rk.Lab`, for a fitted agent and its β = 0 twin.

    `task` names the actions and draws the puddles. `system` is a task or environment to run in.
    """
    from matplotlib import pyplot

    overview = Overview(agent, np.asarray(state, dtype=float), action, axes, task)
    with matplotlib.rc_context(STYLE):
        figure = pyplot.figure(figsize=SIZE)
        places = overview_axes(figure, three_d)
        overview.draw_backdrop(places)
        overview.draw_robust(places)
        if system is not None:
            limit = time_limit(system)
            runs = [
                evaluate(a, system, EPISODES, max_steps=limit) for a in (overview.baseline, agent)
            ]
            overview.draw_runs(places, system, runs)
    return figure


def _only_beta_differs(agent: RobustKBRL, other: RobustKBRL) -> bool:
    mine, theirs = (each.get_params() | {"beta": 0} for each in (agent, other))
    return agent.data_ is other.data_ and all(np.array_equal(mine[n], theirs[n]) for n in mine)


def _in_between(trace: Array, frames: int) -> Array:
    """`frames` states a step, for smooth motion. Angles take the short way round."""
    steps = np.arange(len(trace))
    times = np.linspace(0, steps[-1], steps[-1] * frames + 1)
    return np.column_stack([np.interp(times, steps, column) for column in np.unwrap(trace.T)])
