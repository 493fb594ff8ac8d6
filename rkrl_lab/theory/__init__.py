"""Small problems that can be solved exactly, and the paper's theorem.

`mdp.py` solves a finite Markov decision process (MDP). `bound.py` uses it to compute both sides
of the theorem, which limits how much a robust policy can lose. The other files hold the examples
of the course.
"""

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
