"""Notebooks 08 and 09. Made-up returns stand in for the agents, so that a check is instant."""

from collections.abc import Callable, Sequence

import numpy as np

from rkrl_lab._types import Array
from rkrl_lab.exercises.judge import Answer, Verdict, judge

Run = Callable[[float, Sequence[int]], Array]
BETAS = [0.05, 0.1, 0.2, 0.5, 1.0, 2.0]
SLIPS = {
    "ddof": "Use the sample standard deviation, with ddof=1.",
    "unpaired": "Subtract seed by seed first: pairing cancels the luck of the data.",
}


def check_fair_comparison(answer: Answer) -> Verdict:
    """Check ``fair_comparison(run, betas, tuning_seeds, fresh_seeds)``: a β, its gain and margin.

    >>> bool(rk.exercises.check_fair_comparison(lambda run, betas, *seeds: (betas[0], 0, 0)))
    False
    """

    def right(
        run: Run, betas: list[float], tuning: range, fresh: range, slip: str = ""
    ) -> tuple[float, ...]:
        choosing = fresh if slip == "peeks" else tuning
        best = max(betas, key=lambda beta: run(beta, choosing).mean())
        return best, *_gain(run, best, tuning if slip == "reuses" else fresh, slip)

    rng, cases = np.random.default_rng(0), []
    for _ in range(30):
        tuning, fresh = range(100, rng.integers(103, 108)), range(rng.integers(3, 13))
        cases.append((_made_up(rng), _some_betas(rng), tuning, fresh))
    slips = {
        "reuses": "You report on the seeds that chose β, which flatters it. Use the fresh ones.",
        "peeks": "You chose β on the fresh seeds, so they are no longer fresh.",
        **SLIPS,
        "one error": "The margin is two standard errors, not one.",
        "no root": "A standard error is the standard deviation over √n.",
    }
    return judge(answer, "fair_comparison", right, cases, slips)


def check_useful_betas(answer: Answer) -> Verdict:
    """Check ``useful_betas(run, betas, seeds)``, which lists those that beat β = 0.

    >>> bool(rk.exercises.check_useful_betas(lambda run, betas, seeds: betas))
    False
    """

    def right(run: Run, betas: list[float], seeds: range, slip: str = "") -> list[float]:
        gain, margin = np.transpose([_gain(run, beta, seeds, slip) for beta in betas])
        slipped = {"any gain": gain > 0, "size": abs(gain) > margin, "equal": gain >= margin}
        useful = np.compress(slipped.get(slip, gain > margin), betas).tolist()
        return sorted(useful) if slip == "sorted" else useful

    rng = np.random.default_rng(0)
    cases = [
        (_made_up(rng, tie=True), _some_betas(rng), range(50, rng.integers(53, 62)))
        for _ in range(120)
    ]
    slips = {
        "any gain": "A gain smaller than its margin may be luck.",
        "size": "A clear loss is not useful: mind the sign.",
        "equal": "A β that changes nothing has a gain and a margin of 0. The gain must exceed it.",
        "sorted": "Keep the betas in the order given.",
    }
    return judge(answer, "useful_betas", right, cases, slips | SLIPS)


def _made_up(rng: np.random.Generator, tie: bool = False) -> Run:
    """run(beta, seeds), where a seed's luck is large and shared by every β."""
    luck = rng.choice([-200, 0, 900]) + 30 * rng.normal(size=200)
    returns = {beta: luck + rng.normal(1, 4) + 4 * rng.normal(size=200) for beta in BETAS}
    returns[0] = returns[BETAS[0]] if tie and rng.random() < 0.3 else luck

    def run(beta: float, seeds: Sequence[int]) -> Array:
        return returns[beta][list(seeds)]

    return run


def _some_betas(rng: np.random.Generator) -> list[float]:
    return rng.permutation(BETAS)[: rng.integers(2, 7)].tolist()


def _gain(run: Run, beta: float, seeds: range, slip: str) -> tuple[float, float]:
    robust, plain = run(beta, seeds), run(0, seeds)
    variance = (robust - plain).var(ddof=0 if slip == "ddof" else 1)
    if slip == "unpaired":
        variance = robust.var(ddof=1) + plain.var(ddof=1)
    error = np.sqrt(variance / (1 if slip == "no root" else len(seeds)))
    return (robust - plain).mean(), error * (1 if slip == "one error" else 2)
