"""`rk.Lab`, the main panel."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain, zip_longest
from typing import Any

from rkrl_lab.agent.estimator import RobustKBRL
from rkrl_lab.drawing.marks import Chart, Picture
from rkrl_lab.panels.lab.code import view_code
from rkrl_lab.panels.lab.controls import NAMED
from rkrl_lab.panels.lab.rules import VIEW, Rules
from rkrl_lab.panels.widget import notebook
from rkrl_lab.panels.widget.controls import BETAS, Button, Control, parse_numbers
from rkrl_lab.panels.widget.conversation import LOCK, TURN_SECONDS
from rkrl_lab.panels.widget.panel import Panel, check_keys
from rkrl_lab.panels.widget.settings import Changes, Settings
from rkrl_lab.plots.overview import overview, robust_charts
from rkrl_lab.plots.surfaces import Camera
from rkrl_lab.rollouts.evaluation import Evaluation
from rkrl_lab.rollouts.spaces import System
from rkrl_lab.views.presets import PRESETS
from rkrl_lab.views.problems import Problem, Source

SCORING_FIRST = 0.25  # seconds


class Lab(Panel):
    """Values, worst-case transitions and rollouts, at β = 0 and at the chosen β.

    Parameters
    ----------
    source : str, Task, gymnasium.Env, Transitions or a fitted RobustKBRL
        The names are "puddle_world", "acrobot", "double_pole" and "hanging_double_pole".
        An agent opens exactly as it was fitted.
    env : Task or gymnasium.Env, optional
        Where to test the policies of a log or an agent. By default, in its `LogSimulator`.
    show : list of str, optional
        The keys of the settings to offer, if not all. docs/lab.md lists them.
    **values
        First values of controls, by key.

    Attributes
    ----------
    agent, baseline : RobustKBRL
        The fit on show, and its twin at β = 0.
    controls : dict
        For each key, an object whose `value` can be set.
    error : Exception or None
        The failure on show.

    Examples
    --------
    >>> lab = rk.Lab("puddle_world", n_samples=4000, show=["beta", "mismatch"])
    >>> lab.set(beta=0.25, mismatch=0.15)
    >>> lab.agent.beta, lab.baseline.beta, len(lab.scores())
    (0.25, 0, 2)
    """

    ahead = "beta"
    lagging = ("robust run", "episodes")
    unseen_ahead = ("preset", "mismatched", "mismatch", "episode")

    def __init__(
        self,
        source: Source = "puddle_world",
        *,
        env: System | None = None,
        show: Iterable[str] | None = None,
        **values: Any,
    ) -> None:
        problem = Problem(source, env)
        name = source if isinstance(source, str) else None
        self._rules = Rules(None if name else problem)
        with notebook.notice("Preparing the panel. The first time, this compiles the solver."):
            first = self._rules.first_settings(name)
            self._offered = list(first if show is None else show)
            check_keys(self._offered, first)
            self._can_tune = not name and "autofit" in self._offered
            if name == "puddle_world" and not {*NAMED} & {*values}:
                first = self.next_settings(first, {"preset": "grown_puddle"})
            controls = self._rules.controls(first)
            super().__init__(
                {key: replace(controls[key], value=first[key]) for key in controls}, **values
            )

    @property
    def agent(self) -> RobustKBRL:
        with LOCK:
            return self._fits.at(self._focus.beta)

    @property
    def baseline(self) -> RobustKBRL:
        with LOCK:
            return self._fits.at(0)

    def scores(self) -> list[Evaluation]:
        """The episodes of the twin and of the agent, in the mismatched system.

        For a log with no `env` they are estimates. After a failure, this raises.
        """
        with LOCK:
            self._finish(self._fits.score(self._focus))
            rollouts = self._fits.rollouts(self._focus)
            if rollouts.pairs is None:
                raise ValueError(rollouts.none_because)
            return list(rollouts.pairs.runs)

    def code(self) -> str:
        """Python that makes the figure on show, or stops if it is given other data."""
        with LOCK:
            self._require_a_picture()
            return view_code(self._rules, self.settings, self._note(self.settings))

    def next_settings(self, settings: Settings, changes: Changes) -> Settings:
        return self._rules.next_settings(settings, changes)

    def offered(self, settings: Settings) -> Mapping[str, Control]:
        controls = self._rules.controls(settings)
        hidden = {*controls} - {*self._offered, *VIEW}
        hidden |= self._rules.meaningless(settings) | self._rules.idle(settings)
        is_short = len({*controls} - {*VIEW, *NAMED, "autofit"} - hidden) <= 5
        for key, control in controls.items():
            if key in hidden:
                controls[key] = replace(control, place="hidden")
            elif is_short and control.place == "more":
                controls[key] = replace(control, place="main")
        return controls

    def draw(self, settings: Settings) -> Picture:
        focus, fits = self._rules.focus(settings), self._rules.fits(settings)
        rollouts_key = str(hash(settings.without(*VIEW)))
        view, rollouts = fits.values(focus), fits.rollouts(focus)
        picture = overview(view, rollouts, _camera(settings), self._note(settings), rollouts_key)
        self._fits, self._focus = fits, focus
        return replace(picture, hint=self._hint(settings))

    def draw_ahead(self, settings: Settings) -> Mapping[str, Chart]:
        stop = BETAS.index(settings.beta)
        self._fits.prepare(settings.beta, *BETAS[max(0, stop - 1) : stop + 2])  # one comes next
        view = self._fits.values(replace(self._focus, beta=settings.beta))
        return robust_charts(view, _camera(settings))

    def work(self, settings: Settings) -> Iterator[bool]:
        yield from self._fits.score(self._focus)
        yield from self._fits.film(self._focus)
        yield from self._fits.trace_curves(self._focus)

    def idle_work(self, settings: Settings) -> Iterator[bool]:
        scoring, film = self._fits.score(self._focus), self._fits.film(self._focus)
        # Long episodes need not end before the frames go, but a film needs its episode whole.
        yield from scoring if self._fits.problem.renders else _for_a_while(scoring, SCORING_FIRST)
        for news in zip_longest(chain(scoring, film), self._conversation.send_ahead(settings)):
            yield any(news)
        yield from self._fits.trace_curves(self._focus)

    def click(self, settings: Settings, chart: str, x: float, y: float) -> Changes:
        if chart == "curve":
            return {"beta": min(BETAS, key=lambda beta: abs(beta - x))}
        return {"state": self._fits.state_at(self._focus, x, y)}

    def buttons(self) -> list[Button]:
        hint = "Search for good settings. It may take a minute."
        can_tune = self._can_tune and not self.settings.autofit
        tune = [Button("Autofit", hint, self._autofit, lasting=True)] if can_tune else []
        return [*tune, *super().buttons()]

    def drawers(self) -> Mapping[str, Callable[[], str]]:
        return {"Report": lambda: repr(self.agent.report()), "Code": self.code}

    def _autofit(self) -> Iterator[str]:
        assert self._rules.own
        start = time.perf_counter()
        for progress in self._rules.bench.tuning(self._rules.own):
            if time.perf_counter() > start + 3 * TURN_SECONDS:
                yield f"Autofit: {progress}"
                start = time.perf_counter()
        self.set(autofit=True)

    def _note(self, settings: Settings) -> str:
        if "preset" in self._offered and (story := settings.preset):
            return PRESETS[story].story
        return ""

    def _hint(self, settings: Settings) -> str:
        if settings.autofit:
            tuned = self._rules.first_settings(settings.get("task"), autofit=True)
            if tuned.without(*VIEW) == settings.without(*VIEW):
                return "Autofit chose these settings. Reset goes back to the first."
        elif (own := self._rules.own) and not (own.task or own.is_fitted) and self._can_tune:
            return f"Autofit searches for better settings{' and data' * (own.log is None)}."
        return ""


def _for_a_while(steps: Iterator[bool], seconds: float) -> Iterator[bool]:
    """The steps that fit in so much work, pauses not counted. The last shows what they found."""
    start = time.perf_counter()
    for news in steps:
        seconds -= time.perf_counter() - start
        yield news or seconds < 0
        if seconds < 0:
            return
        start = time.perf_counter()


def _camera(settings: Settings) -> Camera:
    azimuth, elevation = parse_numbers("Camera", settings.camera, 2).tolist()
    return (azimuth, elevation) if settings.three_d else None
