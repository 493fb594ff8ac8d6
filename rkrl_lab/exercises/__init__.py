"""Checkers for the notebooks' exercises. Each takes a student's function and gives a verdict."""

from rkrl_lab.exercises.adversaries import check_worst_case, check_worst_case_cvar
from rkrl_lab.exercises.backups import check_model_backup, check_operator, check_robust_backup
from rkrl_lab.exercises.caution import Evidence, check_cautious_q, check_thinness
from rkrl_lab.exercises.challenge import WindyPuddles, check_make_agent
from rkrl_lab.exercises.comparing import check_fair_comparison, check_useful_betas
from rkrl_lab.exercises.folds import folded
from rkrl_lab.exercises.judge import Answer, Verdict
from rkrl_lab.exercises.kernels import check_averager, check_leave_one_out, kernel
from rkrl_lab.exercises.metric import check_pole_metric
from rkrl_lab.exercises.sources import source
from rkrl_lab.exercises.theorem import check_epsilon, check_l0

__all__ = [
    "Evidence",
    "Verdict",
    "WindyPuddles",
    "check_averager",
    "check_cautious_q",
    "check_epsilon",
    "check_fair_comparison",
    "check_l0",
    "check_leave_one_out",
    "check_make_agent",
    "check_model_backup",
    "check_operator",
    "check_pole_metric",
    "check_robust_backup",
    "check_thinness",
    "check_useful_betas",
    "check_worst_case",
    "check_worst_case_cvar",
    "folded",
    "kernel",
    "passed",
    "source",
]


def passed(**answers: Answer) -> bool:
    """Whether these exercises are right as they now stand. If not, it prints which to finish.

    >>> rk.exercises.passed(l0=rk.theory.smoothness, epsilon=lambda v, groups: 0)
    This cell waits for your epsilon to pass its check. Then run it again.
    False
    """
    waiting = [name for name, answer in answers.items() if not globals()[f"check_{name}"](answer)]
    if waiting:
        names, checks = " and ".join(waiting), "their checks" if waiting[1:] else "its check"
        print(f"This cell waits for your {names} to pass {checks}. Then run it again.")
    return not waiting
