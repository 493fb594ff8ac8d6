"""`rk.Lab`, the main panel."""

import sys
import time
import zlib
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace
from itertools import chain, zip_longest
from typing import Any

from rkrl_lab.agent.estimator import RobustKBRL
from rkrl_lab.drawing.marks import Picture
from rkrl_lab.panels.beta import BETAS
from rkrl_lab.panels.lab.code import as_written, view_code
from rkrl_lab.panels.lab.controls import NAMED
from rkrl_lab.panels.lab.rules import VIEW, Rules
from rkrl_lab.panels.widget import notebook
from rkrl_lab.panels.widget.controls import Button, Control, parse_numbers
from rkrl_lab.panels.widget.conversation import LOCK, WORK_SECONDS
from rkrl_lab.panels.widget.model import check_keys
from rkrl_lab.panels.widget.panel import Panel
from rkrl_lab.panels.widget.settings import Changes, Settings
from rkrl_lab.plots.overview import overview, robust_charts
from rkrl_lab.plots.surfaces import Camera, surface_chart
from rkrl_lab.rollouts.evaluation import Evaluation
from rkrl_lab.rollouts.spaces import System
from rkrl_lab.views.fits import Fits
from rkrl_lab.views.presets import PRESETS
from rkrl_lab.views.problems import Problem, Source
from rkrl_lab.views.workbench import Workbench

SCORING_FIRST = 0.25  # seconds
PREVIEWER = ThreadPoolExecutor(1)  # fits beside the kernel, so that a control can cut in
MOST_PREVIEWED_SAMPLES = 200_000  # a larger fit would hold a core for long after a move


class Lab(Panel):
    """Values, worst-case transitions and rollouts, at β = 0 and at the chosen β.

    Parameters
    ----------
    source : str, Task, gymnasium.Env, Transitions or a fitted RobustKBRL
        The names are "puddle_world", "acrobot", "double_pole" and "hanging_double_pole".
        An agent opens exactly as it was fitted.
    env : Task or gymnasium.Env, optional
        Where to test the policies of a log or an agent. By default, in its `LogSimulator`.
    grid : (rows, columns), optional
        Draws numbered states row by row on a grid. By default, the shape that an environment
        states.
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

    main_slider, other_sliders = "beta", ("value_bandwidth", "model_bandwidth", "representatives")
    not_previewed = ("preset", "mismatched", "mismatch", "episode")

    def __init__(
        self,
        source: Source = "puddle_world",
        *,
        env: System | None = None,
        grid: tuple[int, int] | None = None,
        show: Iterable[str] | None = None,
        **values: Any,
    ) -> None:
        problem = Problem(source, env, grid)
        self._written = as_written(sys._getframe(1), source=source, env=env)
        name = source if isinstance(source, str) else None
        self._rules = Rules(None if name else problem)
        with notebook.notice("Preparing the panel. The first time, this compiles the solver."):
            first = self._rules.first_settings(name)
            self._shown = list(first if show is None else show)
            check_keys(self._shown, first)
            self._can_tune = not name and "autofit" in self._shown
            if name == "puddle_world" and not {*NAMED} & {*values}:
                first = self.next_settings(first, {"preset": "grown_puddle"})
            controls = self._rules.controls(first)
            self.offers = {key: replace(controls[key], value=first[key]) for key in controls}
            super().__init__(**values)

    @property
    def agent(self) -> RobustKBRL:
        with LOCK:
            return self._rules.fits(self.settings).at(self.settings.beta)

    @property
    def baseline(self) -> RobustKBRL:
        with LOCK:
            return self._rules.fits(self.settings).at(0)

    def scores(self) -> list[Evaluation]:
        """The episodes of the twin and of the agent, in the mismatched system.

        For a log with no `env` they are estimates. After a failure, this raises.
        """
        with LOCK:
            self._require_a_picture()
            fits, focus = self._rules.fits(self.settings), self._rules.focus(self.settings)
            self._finish(fits.score(focus))
            rollouts = fits.rollouts(focus)
            if rollouts.pairs is None:
                raise ValueError(rollouts.none_because)
            return list(rollouts.pairs.runs)

    def code(self) -> str:
        """Python that makes the figure on show, or stops if it is given other data."""
        with LOCK:
            self._require_a_picture()
            return view_code(self._rules, self.settings, self._note(self.settings), self._written)

    def next_settings(self, settings: Settings, changes: Changes) -> Settings:
        return self._rules.next_settings(settings, changes)

    def offered(self, settings: Settings) -> Mapping[str, Control]:
        controls = self._rules.controls(settings)
        hidden = {*controls} - {*self._shown, *VIEW}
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
        rollouts_key = str(zlib.crc32(repr(settings.without(*VIEW)).encode()))
        view, rollouts = fits.values(focus), fits.rollouts(focus)
        picture = overview(view, rollouts, _camera(settings), self._note(settings), rollouts_key)
        return replace(picture, hint=self._hint(settings))

    def preview(self, settings: Settings) -> Iterator[Picture | None]:
        fits, focus = self._rules.fits(self.settings), self._rules.focus(settings)
        if settings.without("beta") == self.settings.without("beta"):
            stop = bisect_left(BETAS, focus.beta)
            fits.prepare(focus.beta, *BETAS[max(0, stop - 1) : stop + 2])  # one comes next
            view = fits.values(focus)
        elif len(fits.agent.data_) > MOST_PREVIEWED_SAMPLES:
            return
        else:  # another fit, which is not kept
            parameters = self._rules.parameters(settings) | {"beta": 0}
            future = PREVIEWER.submit(
                lambda: Fits(fits.agent.refit(**parameters), fits.problem, fits.plane).values(focus)
            )
            try:
                while wait([future], WORK_SECONDS / 6).not_done:
                    yield None
            finally:
                future.cancel()
            view = future.result()
        camera = _camera(settings)
        yield Picture({"baseline": surface_chart(view, 0, camera)} | robust_charts(view, camera))

    def work(self, settings: Settings) -> Iterator[bool]:
        fits, focus = self._rules.fits(settings), self._rules.focus(settings)
        yield from chain(fits.score(focus), fits.film(focus), fits.trace_curves(focus))

    def idle_work(self, settings: Settings, previews: Iterator[bool]) -> Iterator[bool]:
        fits, focus = self._rules.fits(settings), self._rules.focus(settings)
        scoring = fits.score(focus)
        # Long episodes need not end before the previews go, but a film needs its episode whole.
        yield from scoring if fits.problem.renders else _for_a_while(scoring, SCORING_FIRST)
        for news in zip_longest(chain(scoring, fits.film(focus)), previews):
            yield any(news)
        yield from fits.trace_curves(focus)

    def release(self) -> None:
        if not self.settings.autofit:  # which would take a minute to find again
            self._rules.bench = Workbench()

    def click(self, settings: Settings, chart: str, x: float, y: float) -> Changes:
        return {"state": self._rules.fits(settings).state_at(self._rules.focus(settings), x, y)}

    def buttons(self) -> list[Button]:
        hint = "Search for good settings. It may take a minute."
        can_tune = self._can_tune and not self.settings.autofit
        tune = [Button("Autofit", hint, self._autofit, lasting=True)] if can_tune else []
        return [*tune, *super().buttons()]

    def drawers(self) -> Mapping[str, Callable[[], str]]:
        return {"Report": lambda: repr(self.agent.report()), "Code": self.code}

    def _autofit(self) -> Iterator[str]:
        assert self._rules.own
        for progress in self._rules.bench.tuning(self._rules.own):
            yield f"Autofit: {progress}"
        self.set(autofit=True)

    def _note(self, settings: Settings) -> str:
        story = settings.preset if "preset" in self._shown else None
        return PRESETS[story].story if story else ""

    def _hint(self, settings: Settings) -> str:
        if settings.autofit:
            tuned = self._rules.first_settings(settings.get("task"), autofit=True)
            others = *VIEW, "mismatched", "mismatch"
            if tuned.without(*others) == settings.without(*others):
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
