"""`rk.Lab`, the main panel."""

import html
import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import ipywidgets as widgets
from matplotlib.figure import Figure

from rkrl_lab.agent.estimator import RobustKBRL
from rkrl_lab.experiments.evaluation import Evaluation
from rkrl_lab.experiments.presets import PRESETS
from rkrl_lab.panels import lab_controls
from rkrl_lab.panels.lab_code import view_code
from rkrl_lab.panels.lab_controls import FOLDED, MAIN, VIEW
from rkrl_lab.panels.old_controls import captioned, format_numbers, parse_numbers, styled
from rkrl_lab.panels.old_panel import LOCK, Panel
from rkrl_lab.panels.player import Player
from rkrl_lab.panels.problems import Problem
from rkrl_lab.panels.scoring import Scoring, work_on
from rkrl_lab.plots.overview import SIZE, Overview, overview_axes

TURN_SECONDS = 0.08  # the longest that scoring may keep a drag waiting
FRAMES_PER_SECOND = 50


class Lab(Panel):
    """Values, worst-case transitions and rollouts, at β = 0 and at the chosen β.

    `source` is "puddle_world", "acrobot", "double_pole" or "hanging_double_pole", a task, a
    Gymnasium environment, or `Transitions` (with an `env` to test in, if there is one).
    `show` names the controls to offer, if not all. Other keywords set controls.
    """

    size = SIZE
    clickable = True

    def __init__(
        self,
        source: Any = "puddle_world",
        *,
        env: Any = None,
        show: Iterable[str] | None = None,
        **values: Any,
    ) -> None:
        self._problem = Problem(source, env)
        self._overview: Overview | None = None
        self._scorings: list[Scoring] = []
        self._rollouts: Any = None
        self._matching = False
        self.player = Player()
        self.player.on_msg(self._score_a_turn)
        self._code = styled(widgets.HTML(), "code")
        self._show_code = widgets.ToggleButton(description="Code", tooltip="Python for this view.")
        self._show_code.observe(lambda _: self._write_code(), "value")

        controls = lab_controls.make_controls()
        hidden = set()
        if isinstance(source, str):
            controls["task"].value = source
        else:
            del controls["task"], controls["preset"]
        if not self._problem.mismatches:
            hidden |= {"mismatched", "mismatch"}
        if self._problem.is_log:
            hidden |= {"n_samples", "seed"}
        if unused := hidden & set(values):
            raise ValueError(f"{unused.pop()} has no meaning for this source.")
        self._shown = set(controls if show is None else show) - hidden
        if unknown := self._shown - set(controls):
            raise ValueError(f"There is no control {unknown.pop()!r}. Try {list(controls)}.")
        if source == "puddle_world" and not {"preset", "task"} & set(values):
            values = lab_controls.preset_values(PRESETS["grown_puddle"]) | values
        super().__init__(controls, **values)

    def prepare(self) -> None:
        lab_controls.open_problem(self.controls, self._problem)

    @property
    def overview(self) -> Overview:
        assert self._overview is not None
        return self._overview

    @property
    def agent(self) -> RobustKBRL:
        """The robust fit on show."""
        return self.overview.agent

    @property
    def baseline(self) -> RobustKBRL:
        """Its twin at β = 0."""
        return self.overview.baseline

    def scores(self) -> list[Evaluation]:
        """The episodes of the twin and of the agent, in the mismatched system."""
        if self._system is None:
            raise ValueError("A log alone has no rollouts: use rk.Lab(data, env=env).")
        with LOCK:
            work_on(self._scorings)
            return [scoring.result for scoring in self._scorings]

    def code(self) -> str:
        """Python that makes the figure on show."""
        return self._source

    def follow(self, name: str) -> None:
        value = self.controls[name].value
        if name == "preset" and value and not self._matching:
            self.controls["task"].value = PRESETS[value].task
            self.prepare()
            self._assign(lab_controls.preset_values(PRESETS[value]))
        elif name == "task":
            self._problem = Problem(value)
            self.prepare()
        elif name in ("n_samples", "seed"):
            lab_controls.limit_representatives(self.controls, self._problem)
        elif name == "mismatched":
            lab_controls.open_mismatch(self.controls, self._problem)

    def click(self, ax: Any, x: float, y: float) -> None:
        if ax in (self.axes["baseline"], self.axes["robust"], self.axes["arrows"]):
            plane = self.overview.plane
            places = [3 - math.floor(math.log10(high - low)) for low, high in plane.limits]
            state = plane.states_at(round(x, places[0]), round(y, places[1]))[0]
            self.set(state=format_numbers(state))

    def axes_key(self) -> Any:
        return "3-D" if self.controls["three_d"].value else "flat"

    def make_axes(self, figure: Figure) -> Any:
        return overview_axes(figure, self.controls["three_d"].value)

    def draw(self, axes: Any) -> None:
        values, problem = self.values, self._problem
        agent = problem.fit(values)
        state = parse_numbers("State", values["state"], len(agent.data_.state_names))
        plane = values["x_axis"], values["y_axis"]
        overview = Overview(agent, state, values["action"], plane, problem.task, self._overview)
        self._paint(overview)
        self._overview, self._source = overview, view_code(problem, values, state)
        self._system = problem.system(values["mismatched"], values["mismatch"])
        self._scorings = [
            next((s for s in self._scorings if s.is_for(side, self._system)), None)
            or Scoring(side, self._system)
            for side in (overview.baseline, agent)
        ]
        rollouts = self._scorings, problem.task or plane  # an environment's are drawn on the slice
        if rollouts != self._rollouts:
            self._rollouts = rollouts
            self.player.wanted += 1
        self.note = self._story() or ("" if problem.task else " ".join(agent.report().doubts))
        self._write_code()

    @contextmanager
    def complete_figure(self) -> Iterator[None]:
        if self.error:
            self.picture.erase()
            self._paint(self.overview)
        if self._system is not None:
            self.overview.draw_runs(self.axes, self._system, self.scores())
        try:
            yield
        finally:
            for name in ("baseline run", "robust run"):
                self.axes[name].clear()
                self.axes[name].set_visible(False)

    def side(self) -> list[Any]:
        def offered(names: Iterable[str]) -> list[Any]:
            return [captioned(self.controls[name]) for name in names if name in self._shown]

        folded = offered(FOLDED)
        if len(folded) > 3:
            folded = [widgets.Accordion([widgets.VBox(folded)], titles=["More settings"])]
        return [
            *offered(("task", "preset", *MAIN)),
            *folded,
            widgets.HBox([*self.buttons(), self._show_code]),
        ]

    def main(self) -> list[Any]:
        toolbar = styled(widgets.HBox([self.controls[name] for name in VIEW]), "toolbar")
        stage = self.stage(self.player) if self._system else self.stage(_no_rollouts())
        return [toolbar, stage, self._message, self._code]

    def _paint(self, view: Overview) -> None:
        key = self.axes, view.baseline, view.plane, view.state.tolist(), view.action
        self.picture.keep(key, lambda: view.draw_backdrop(self.axes))
        view.draw_robust(self.axes)

    def _score_a_turn(self, _player: Any, message: dict[str, int], _buffers: Any) -> None:
        with self.guarded():
            if self.error or self._system is None or message["wanted"] != self.player.wanted:
                return
            if not work_on(self._scorings, TURN_SECONDS):
                self.player.send({"unfinished": self.player.wanted})
                return
            runs, task = self.scores(), self._problem.task
            frames = FRAMES_PER_SECOND // task.steps_per_second if task else 1
            scenes = self.overview.scenes(self._system, runs, frames)
            self.player.show(scenes, runs, self.overview.titles, frames)

    def _story(self) -> str:
        """The story that the settings tell now, if any, which the list then shows."""
        if "preset" not in self._shown:
            return ""
        values, defaults = self.values, lab_controls.defaults(self._problem)
        name = None
        for candidate, preset in PRESETS.items():
            told = defaults | lab_controls.preset_values(preset) | {"task": preset.task}
            name = candidate if told.items() <= values.items() else name
        self._matching = True
        self._assign({"preset": name})
        self._matching = False
        return PRESETS[name].story if name else ""

    def _write_code(self) -> None:
        self._code.value = f"<pre>{html.escape(self.code())}</pre>" if self._show_code.value else ""


def _no_rollouts() -> Any:
    text = "A log alone has no rollouts. To see some, use rk.Lab(data, env=env)."
    return styled(widgets.HTML(text), "player", "empty")
