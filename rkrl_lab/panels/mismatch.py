"""Return against mismatch, for notebooks 06 and 07."""

from typing import Any

from rkrl_lab import plots
from rkrl_lab.experiments.mismatch import mismatch_curve
from rkrl_lab.panels import lab_controls
from rkrl_lab.panels.old_panel import Panel
from rkrl_lab.panels.problems import Problem

CONTROLS = ("beta", "mismatched", "value_bandwidth", "model_bandwidth", "seed")


class Mismatch(Panel):
    """The return of a robust agent and of its β = 0 twin, as the test system changes."""

    def __init__(self, task: Any = "acrobot", **values: Any) -> None:
        self._problem = Problem(task)
        if not self._problem.mismatches:
            raise ValueError("Mismatch needs a task with physical fields, such as 'acrobot'.")
        controls = lab_controls.make_controls()
        lab_controls.open_problem(controls, self._problem)
        for name in ("beta", "value_bandwidth", "model_bandwidth"):
            controls[name].continuous_update = False  # each move runs hundreds of episodes
        super().__init__({name: controls[name] for name in CONTROLS}, **values)

    def axes_key(self) -> Any:
        return self.values  # new axes each time, whose limits follow the curves

    def draw(self, ax: Any) -> None:
        values = lab_controls.defaults(self._problem) | self.values
        task: Any = self._problem.task
        agent, field = self._problem.fit(values), values["mismatched"]
        twins = {"β = 0": agent.refit(beta=0), f"β = {agent.beta:g}": agent}
        curves = {label: mismatch_curve(twin, task, field) for label, twin in twins.items()}
        plots.plot_mismatch(curves, field, getattr(task, field), ax)
