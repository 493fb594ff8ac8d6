"""The comparison of the two policies, in words."""

from collections.abc import Iterator

import numpy as np

from rkrl_lab.drawing.ticks import number
from rkrl_lab.plots.surfaces import beta_text
from rkrl_lab.rollouts.intervals import paired_verdict
from rkrl_lab.views.episodes import Pairs
from rkrl_lab.views.overview import RolloutView

COMPARED = {"better": "is better than", "tie": "ties with", "worse": "is worse than"}


def with_margin(mean: float, margin: float, sign: str = "") -> str:
    """To the margin's first digit, or its second if that is a 1 or a 2."""
    precision = min(margin / 3, abs(mean) / 10 or np.inf) if margin > 1e-9 * abs(mean) else None
    precision = precision and max(precision, margin / 100)
    margin = margin if precision else 0
    return f"{sign if mean > 0 else ''}{number(mean, precision)} ± {number(margin, precision)}"


def verdict_words(rollouts: RolloutView, beta: float) -> str:
    if not rollouts.pairs:
        return "Scoring…"
    (baseline, robust), name = rollouts.pairs.runs, beta_text(beta)
    verdict, gain, margin = rollouts.pairs.verdict
    precision = min(margin, abs(gain) or np.inf) / 3 if margin > 1e-9 * abs(robust.mean) else None
    means = " against ".join(number(run.mean, precision) for run in (robust, baseline))
    means = f"mean return {means}"
    if np.inf in (robust.margin, baseline.margin):
        words = "The log cannot tell these policies' returns: most runs rest on guessed steps."
    elif beta == 0:
        words = "Both sides are β = 0. Raise β to compare."
    elif rollouts.is_estimate:  # these episodes say nothing of the log's own luck
        rows = "on held-out rows" if rollouts.is_held_out else "in a log's simulator"
        words = f"Estimated {rows}, {name} has {means}: too rough to name a winner."
    else:
        words = f"{name} {COMPARED[verdict]} β = 0: {means} ({with_margin(gain, margin, '+')})."
    if len(seeds := rollouts.seeds):
        if np.isnan(seeds).any():
            return f"On this data seed, {words} Scoring {len(seeds)} seeds…"
        verdict, gain, margin = paired_verdict(seeds[:, 1], seeds[:, 0])
        overall = f"{name} {COMPARED[verdict]} β = 0 ({with_margin(gain, margin, '+')})"
        return f"Over {len(seeds)} data seeds, {overall}. On this seed alone, {words}"
    return " ".join([words, *_counts(rollouts.pairs)])


def _counts(pairs: Pairs) -> Iterator[str]:
    """How the episodes ended, where that tells something. "Terminated" would not: goal or hole?"""
    successes = [[end.success for end in run.endings] for run in pairs.runs]
    flags = {"Left the data": np.array([run.unknown for run in pairs.runs])}
    if any(success is not None for side in successes for success in side):
        flags = {"Succeeded": np.array(successes, bool)} | flags
    elif not (cut := np.array([run.cut for run in pairs.runs])).all():
        flags["Ran out of time"] = cut
    for what, (baseline, robust) in flags.items():
        if baseline.any() or robust.any() or what == "Succeeded":
            yield f"{what}: {robust.sum()} of {len(robust)}, against {baseline.sum()}."
