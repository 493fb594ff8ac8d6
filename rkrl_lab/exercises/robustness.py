"""Notebooks 01 and 02."""

from typing import Any

import numpy as np

from rkrl_lab._types import Array
from rkrl_lab.exercises.judge import Answer, Verdict, judge
from rkrl_lab.solver.adversary import worst_case_l1
from rkrl_lab.theory.cliff import Cliff


def check_worst_case(answer: Answer) -> Verdict:
    """worst_case(p, z, beta) -> q"""

    def moved(p: Array, z: Array, taken: Array) -> Array:
        return p - taken + (z == z.min()) * taken.sum()

    rng, p, z = np.random.default_rng(0), np.array([0.5, 0.2, 0.3]), np.array([6.0, 0, 10])
    cases = [(p, z, 0.2), (p, z, 1.0), (p, z, 2.0), (p, z, 0.0), (np.array([0.4, 0, 0.6]), z, 0.2)]
    cases += [(rng.dirichlet(np.ones(k)), rng.normal(size=k), k / 5) for k in range(1, 9)]
    mistakes: dict[str, Answer] = {
        "Moved mass counts twice in the L1 distance, as it leaves and as it lands: move β/2.": (
            lambda p, z, beta: worst_case_l1(p, z, min(2 * beta, 2))
        ),
        "That is the best case. The adversary moves mass onto the lowest z.": (
            lambda p, z, beta: worst_case_l1(p, -z, beta)
        ),
        "An outcome cannot give more than it has. Take the rest from the next highest z.": (
            lambda p, z, beta: moved(p, z, (z == z.max()) * beta / 2)
        ),
        "Once the highest z is drained there may be budget left. Go on to the next highest.": (
            lambda p, z, beta: moved(p, z, (z == z.max()) * np.minimum(p, beta / 2))
        ),
        "Mass costs most where z is highest: drain that outcome first.": (
            lambda p, z, beta: worst_case_l1(p, np.where(z > z.min(), -z, -z.max() - 1), beta)
        ),
        "The adversary may use an outcome whose nominal probability is 0.": (
            lambda p, z, beta: worst_case_l1(p, np.where(p > 0, z, z.max()), beta)
        ),
        "Put the probabilities back in the order of the outcomes.": (
            lambda p, z, beta: worst_case_l1(p, z, beta)[z.argsort()]
        ),
        "Return the distribution q, not its value.": lambda p, z, beta: (
            worst_case_l1(p, z, beta) @ z
        ),
    }
    return judge(answer, worst_case_l1, cases, mistakes, names=("p", "z", "beta"))


def check_robust_backup(answer: Answer) -> Verdict:
    """robust_backup(v, p, reward, next_state, gamma, beta) -> the new v"""

    def q(v: Array, *rest: Any, **changes: Any) -> Array:
        return Cliff(*rest[:4])._replace(**changes).robust_q(v, rest[4])

    def blind_to_rewards(
        v: Array, p: Array, r: Array, after: Array, gamma: float, beta: float
    ) -> Array:
        return (worst_case_l1(p, v[after], beta) * (r + gamma * v[after])).sum(axis=2).max(axis=1)

    rng, shape = np.random.default_rng(0), (5, 3, 4)
    model = (
        rng.dirichlet(np.ones(4), shape[:2]),
        rng.normal(size=shape),
        rng.integers(5, size=shape),
    )
    cases = [
        (rng.normal(size=5), *model, gamma, beta)
        for gamma, beta in ((0.9, 0.5), (0.6, 1.7), (0.8, 0))
    ]
    mistakes: dict[str, Answer] = {
        "That is the ordinary backup. Weigh z by the worst case, not by p.": (
            lambda *case: q(*case[:-1], 0).max(axis=1)
        ),
        "The next state's value needs its discount γ.": lambda *case: q(*case, gamma=1).max(axis=1),
        "The adversary minimises, but the agent takes the best action.": lambda *case: q(*case).min(
            axis=1
        ),
        "Those are the action values. Take the largest for each state.": q,
        "The adversary ranks outcomes by z, reward included, not by v alone.": blind_to_rewards,
    }
    return judge(answer, lambda *case: q(*case).max(axis=1), cases, mistakes)
