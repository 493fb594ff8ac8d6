"""Checkers for the notebooks' exercises. Each takes a student's function and gives a verdict."""

from rkrl_lab.exercises.comparing import check_fair_comparison, check_useful_betas
from rkrl_lab.exercises.kernels import check_averager, check_operator, kernel
from rkrl_lab.exercises.robustness import check_robust_backup, check_worst_case
from rkrl_lab.exercises.theorem import check_epsilon, check_l0

__all__ = [
    "check_averager",
    "check_epsilon",
    "check_fair_comparison",
    "check_l0",
    "check_operator",
    "check_robust_backup",
    "check_useful_betas",
    "check_worst_case",
    "kernel",
]
