"""Checkers for the notebooks' exercises. Each takes a student's function and gives a verdict."""

from rkrl_lab.exercises.adversaries import check_model_backup, check_worst_case_cvar
from rkrl_lab.exercises.caution import Evidence, check_cautious_q, check_thinness
from rkrl_lab.exercises.challenge import WindyPuddles, check_make_agent
from rkrl_lab.exercises.comparing import check_fair_comparison, check_useful_betas
from rkrl_lab.exercises.judge import Verdict
from rkrl_lab.exercises.kernels import check_averager, check_operator, kernel
from rkrl_lab.exercises.metric import check_pole_metric
from rkrl_lab.exercises.robustness import check_robust_backup, check_worst_case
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
    "check_make_agent",
    "check_model_backup",
    "check_operator",
    "check_pole_metric",
    "check_robust_backup",
    "check_thinness",
    "check_useful_betas",
    "check_worst_case",
    "check_worst_case_cvar",
    "kernel",
    "source",
]
