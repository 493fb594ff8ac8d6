"""A lab for robust kernel-based reinforcement learning (Lim and Autef, ICML 2019)."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from rkrl_lab import envs, tasks, theory
from rkrl_lab.agent.estimator import RobustKBRL, load
from rkrl_lab.data.transitions import Transitions
from rkrl_lab.envs import gymnasium_acrobot
from rkrl_lab.experiments.baselines import fitted_q_iteration, lqr_policy, random_policy
from rkrl_lab.experiments.collection import collect
from rkrl_lab.experiments.comparison import compare, tune
from rkrl_lab.experiments.defaults import default_agent
from rkrl_lab.experiments.evaluation import evaluate
from rkrl_lab.experiments.sweeps import sweep
from rkrl_lab.solver.adversary import worst_case_l1
from rkrl_lab.solver.newton import ConvergenceError
from rkrl_lab.tasks import Acrobot, DoublePole, PuddleWorld, Task, energy_metric

if TYPE_CHECKING:
    from rkrl_lab import exercises, panels, plots
    from rkrl_lab.panels import Lab

__all__ = [
    "Acrobot",
    "ConvergenceError",
    "DoublePole",
    "Lab",
    "PuddleWorld",
    "RobustKBRL",
    "Task",
    "Transitions",
    "collect",
    "compare",
    "default_agent",
    "energy_metric",
    "evaluate",
    "exercises",
    "fitted_q_iteration",
    "gymnasium_acrobot",
    "load",
    "lqr_policy",
    "panels",
    "plots",
    "random_policy",
    "sweep",
    "tasks",
    "theory",
    "tune",
    "worst_case_l1",
]

envs.register()


def __getattr__(name: str) -> Any:
    """Load widgets and matplotlib on first use, so that a solver-only script needs neither."""
    if name == "Lab":
        return import_module("rkrl_lab.panels").Lab
    if name in ("exercises", "panels", "plots"):
        return import_module(f"rkrl_lab.{name}")
    raise AttributeError(f"module 'rkrl_lab' has no attribute {name!r}")
