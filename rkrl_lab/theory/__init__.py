"""Finite MDPs, solved exactly, and the theorem that bounds a robust policy's loss."""

from rkrl_lab.theory.bound import (
    BoundCheck,
    best_approximation,
    check_bound,
    nonrobust_weights,
    robust_weights,
    smoothness,
)
from rkrl_lab.theory.cliff import cliff_example
from rkrl_lab.theory.examples import chain_example, three_state_example
from rkrl_lab.theory.line import LineMDP
from rkrl_lab.theory.mdp import MDP
from rkrl_lab.theory.wall import wall_example

__all__ = [
    "MDP",
    "BoundCheck",
    "LineMDP",
    "best_approximation",
    "chain_example",
    "check_bound",
    "cliff_example",
    "nonrobust_weights",
    "robust_weights",
    "smoothness",
    "three_state_example",
    "wall_example",
]
