"""Notebooks 06 and 07. Made-up returns stand in for the agents, so that a check is instant."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rkrl_lab._types import Array
from rkrl_lab.exercises.judge import Answer, Verdict, judge

BETAS = [0.05, 0.1, 0.2, 0.5, 1.0, 2.0]


def _made_up(world: int, gains: Sequence[float]) -> Answer:
    """run(beta, seeds), where a seed's luck is large and shared by every β."""
    rng = np.random.default_rng(world)
    returns = 30 * rng.normal(size=200) + 4 * rng.normal(size=(7, 200)) + np.c_[[0, *gains]]
    return lambda beta, seeds: returns[[0, *BETAS].index(beta), list(seeds)]


def _gain(
    run: Answer, beta: float, seeds: Any, paired: bool = True, ddof: int = 1
) -> tuple[float, float]:
    robust, plain = run(beta, seeds), run(0, seeds)
    variance = (robust - plain).var(ddof=ddof) if paired else robust.var(ddof=1) + plain.var(ddof=1)
    return (robust - plain).mean(), 2 * np.sqrt(variance / len(plain))


def check_fair_comparison(answer: Answer) -> Verdict:
    """fair_comparison(run, betas, tuning_seeds, fresh_seeds) -> beta, gain, margin"""

    def right(*case: Any, **how: Any) -> Array:
        run, betas, tuning, fresh = case
        best = betas[np.argmax([run(beta, tuning).mean() for beta in betas])]
        return np.array([best, *_gain(run, best, fresh, **how)])

    cases = [(_made_up(world, [0] * 6), BETAS, range(100, 104), range(9)) for world in range(4)]
    mistakes: dict[str, Answer] = {
        "You report on the seeds that chose β, which flatters it. Report on the fresh ones.": (
            lambda *case: right(*case[:3], case[2])
        ),
        "You chose β on the fresh seeds, so they are no longer fresh.": (
            lambda *case: right(*case[:2], case[3], case[3])
        ),
        "Subtract seed by seed first: pairing cancels the luck of the data.": lambda *c: right(
            *c, paired=False
        ),
        "Use the sample standard deviation, with ddof=1.": lambda *case: right(*case, ddof=0),
        "The margin is two standard errors, not one.": lambda *case: right(*case) / [1, 1, 2],
        "A standard error is the standard deviation over √n.": lambda *case: (
            right(*case) * [1, 1, 3]
        ),
    }
    return judge(answer, right, cases, mistakes)


def check_useful_betas(answer: Answer) -> Verdict:
    """useful_betas(run, betas, seeds) -> the list of those that beat β = 0"""

    def rule(useful: Answer, paired: bool = True) -> Answer:
        return lambda run, betas, seeds: [b for b in betas if useful(*_gain(run, b, seeds, paired))]

    worlds = [2, 9, 12, 9, 1, -20], [0, 1, 1, 1, -9, -9], [9, 9, 1, 9, 9, 9]
    cases = [(_made_up(world, gains), BETAS, range(12)) for world, gains in enumerate(worlds)]
    mistakes = {
        "A gain smaller than its margin may be luck.": rule(lambda gain, margin: gain > 0),
        "A clear loss is not useful: mind the sign.": rule(lambda gain, margin: abs(gain) > margin),
        "Subtract seed by seed first: pairing cancels the luck of the data.": rule(
            np.greater, False
        ),
    }
    return judge(answer, rule(np.greater), cases, mistakes)
