"""Return against mismatch, for notebooks 06 and 07."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from rkrl_lab.drawing.marks import Picture
from rkrl_lab.panels.lab.rules import Rules
from rkrl_lab.panels.widget.panel import Panel
from rkrl_lab.panels.widget.settings import Settings
from rkrl_lab.plots.rollouts import mismatch_chart
from rkrl_lab.tasks import Task
from rkrl_lab.views.fits import Fits
from rkrl_lab.views.problems import Problem
from rkrl_lab.views.workbench import Workbench

CONTROLS = ("beta", "mismatched", "value_bandwidth", "model_bandwidth", "seed")


class Mismatch(Panel):
    """The return of a robust agent and of its β = 0 twin, as the test system changes.

    Parameters
    ----------
    task : str or Task
        As for `rk.Lab`. It needs a numeric field.
    **values
        First values of `beta`, `mismatched`, `value_bandwidth`, `model_bandwidth` and `seed`.

    Examples
    --------
    >>> rk.panels.Mismatch("puddle_world", beta=0.5).values["mismatched"]
    'puddle_radius'
    """

    main_slider = "beta"

    def __init__(self, task: str | Task = "acrobot", **values: Any) -> None:
        problem = Problem(task)
        if not problem.ranges:
            raise ValueError("Mismatch needs a task with physical fields, such as 'acrobot'.")
        self._rules = Rules(problem)
        self._rest = self._rules.first_settings()
        controls = self._rules.controls(self._rest)
        self.offers = {key: replace(controls[key], place="main") for key in CONTROLS}
        super().__init__(**values)

    def draw(self, settings: Settings) -> Picture:
        sweep = self._fits(settings).mismatches(settings.beta, settings.mismatched)
        caption = "" if sweep.is_complete else "Scoring…"
        note = "Each point is the mean of 20 episodes, and the band is its 95% interval."
        return Picture({"returns": mismatch_chart(sweep)}, aspect=2.6, caption=caption, note=note)

    def work(self, settings: Settings) -> Iterator[bool]:
        return self._fits(settings).trace_mismatches(settings.beta, settings.mismatched)

    def preview(self, settings: Settings) -> Iterator[None]:
        return iter(())  # all that it shows needs work

    def release(self) -> None:
        self._rules.bench = Workbench()

    def _fits(self, settings: Settings) -> Fits:
        return self._rules.fits(self._rules.next_settings(self._rest, settings))
