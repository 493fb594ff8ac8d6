"""A policy's return, from rows that it was not fitted to."""

import copy
import warnings
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from rkrl_lab import _checks
from rkrl_lab._types import Policy
from rkrl_lab.agent.estimator import RobustKBRL
from rkrl_lab.data.samples import Samples
from rkrl_lab.data.transitions import Transitions
from rkrl_lab.estimates.shortcut import remembering
from rkrl_lab.estimates.simulator import LogSimulator
from rkrl_lab.rollouts.evaluation import OWN_ROWS, Evaluation, evaluating, plus_minus
from rkrl_lab.rollouts.intervals import margin
from rkrl_lab.rollouts.policies import Agent, as_policy

PARTS, CUTS = 4, 2  # each cut of the log into parts holds out each part in turn
STEPS = 3000  # simulated in each part
SHARED_ERROR = 0.02  # of the gain over the logger: blur that all parts share, so no spread shows
EXACT = (
    "Each state and action has one outcome, or its outcomes' probabilities. So the table is "
    "taken for the system's law, and no rows are held out."
)
AS_GIVEN = "The policy is run as it is. If it was fitted to this log, the estimate flatters it."


class Estimate(Evaluation):
    """What `estimate` found: an `Evaluation` of all the parts' runs, with a wider margin.

    Attributes
    ----------
    mean, margin : float
        The return, and half the width of a 95% interval that covers the luck of the log. The
        margin is infinite where the log cannot tell, and the mean is then only a guess.
    parts : array
        The estimate from each held-out part of the log.
    horizon : int
        The most steps in an episode.
    logged, logged_margin : float
        The real mean return of the log's own episodes, or NaN if it shows none.
    verdict : str
        "better" or "worse" than that, beyond chance, or else "not shown".
    """

    def __init__(self, runs: Sequence[Evaluation], simulator: LogSimulator, note: str) -> None:
        vars(self).update(vars(Evaluation.pooled(runs)))
        self.parts, self.horizon = np.array([run.mean for run in runs]), simulator.max_steps
        self.note, self.doubts = note, simulator.doubts
        self.guesswork = simulator.guesswork(self) + simulator.miss
        self.logged = float(simulator.logged.mean()) if len(simulator.logged) else np.nan
        self.logged_margin = margin(simulator.logged)

        # The mean of disjoint parts. Their fits share rows, so Student's t gets few degrees.
        spread = stdtrit(PARTS - 1, 0.975) * self.parts.std(ddof=1) / np.sqrt(PARTS)
        spread += SHARED_ERROR * np.nan_to_num(abs(self.mean - self.logged))
        self._chance = margin(self.returns) if simulator.is_exact else float(spread)

    @property
    def margin(self) -> float:
        return self._chance + self.guesswork

    @property
    def verdict(self) -> str:
        gain, chance = self.mean - self.logged, np.hypot(self.margin, self.logged_margin)
        return "better" if gain > chance else "worse" if gain < -chance else "not shown"

    def __repr__(self) -> str:
        value = plus_minus(self.mean, self.margin) if self.margin < np.inf else "no number"
        lines = [f"Estimate({value}, for episodes of up to {self.horizon:,} steps)"]
        if not np.isnan(self.logged):
            verdict = "not shown to be better" if self.verdict == "not shown" else self.verdict
            real = plus_minus(self.logged, self.logged_margin)
            lines.append(f"The log's own episodes earned {real}. This policy is {verdict}.")
        if left := self.unknown.sum():
            lines.append(f"{left} of {len(self.unknown)} runs left the data, and are guesses.")
        return "\n".join(filter(None, [*lines, self.note, *self.doubts]))


def estimate(
    agent: Agent | Policy,
    data: Transitions | LogSimulator,
    seed: int = 0,
    *,
    starts: ArrayLike | None = None,
    max_steps: int | None = None,
) -> Estimate:
    """Estimate a policy's return from a log, with a 95% interval that covers the log's luck.

    The log is cut in four by episode. An agent's settings are fitted to three parts and run in the
    `LogSimulator` of the fourth, for each part in turn. The parts' spread gives the interval.

    Parameters
    ----------
    agent : RobustKBRL, fitted or not; or a policy as for `evaluate`
        A policy is run as it is, so it must not have been fitted to `data`.
    data : Transitions or LogSimulator
    seed : int
    starts, max_steps
        As for `LogSimulator`.

    Returns
    -------
    Estimate
        With `mean`, `margin`, `horizon`, `logged`, `verdict` and `doubts`.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> x, treated = rng.random(2000), rng.integers(2, size=2000)
    >>> data = rk.Transitions(x, treated, rng.normal(treated * (x - 0.5) * 8), x, [True] * 2000)
    >>> score = rk.estimate(rk.RobustKBRL(), data)
    >>> bool(abs(score.mean - 1) < score.margin < 0.3), score.verdict
    (True, 'better')
    """
    _checks.check_count("seed", seed, least=0)
    if not isinstance(data, LogSimulator):
        data = LogSimulator(data, starts, max_steps)
    elif starts is not None or max_steps is not None:
        raise ValueError("A LogSimulator has its own starts and max_steps: give them to it.")
    *_, result = estimating(agent, data, seed)
    assert result
    if OWN_ROWS in result.doubts:
        warnings.warn(OWN_ROWS, stacklevel=2)
    return result


def estimating(
    agent: Agent | Policy, simulator: LogSimulator, seed: int
) -> Iterator[Estimate | None]:
    """`estimate` in short turns, so that a caller can pause. The last gives the result."""
    learner, runs = agent if isinstance(agent, RobustKBRL) else None, []
    if learner and getattr(learner, "data_", None) is not simulator.data:
        learner = copy.copy(learner).fit(simulator.data)
    rng, episodes = np.random.default_rng(seed), max(20, int(STEPS / simulator.typical_length))
    for cut, turn in product(rng.integers(2**32, size=CUTS), range(PARTS)):
        fitting, judging = simulator.split(cut, PARTS, turn)
        policy = remembering(fit_like(learner, fitting.data)) if learner else agent
        for run in evaluating(policy, judging, episodes, int(rng.integers(2**32))):  # noqa: B007
            yield None
        runs.append(run)
        episodes = max(20, int(STEPS / run.steps.mean()))
    note = EXACT if simulator.is_exact else "" if learner else AS_GIVEN
    result = Estimate(runs, simulator, note)
    if not learner and simulator.flatters(as_policy(agent)):
        result.note, result.doubts = "", (*result.doubts, OWN_ROWS)
    yield result


def as_used(agent: RobustKBRL) -> dict[str, Any]:
    """The settings that a fitted agent may have chosen from its data."""
    return {
        name: getattr(agent, f"{name}_")
        for name in ("beta", "model_neighbors", "caution", "balance")
    }


def fit_like(agent: RobustKBRL, data: Transitions) -> RobustKBRL:
    """A twin of a fitted agent, fitted to a part of its log.

    What the agent chose from the data is held. A large K shrinks with the log, so that its
    neighbours reach as far as before.
    """
    twin = copy.copy(agent)
    twin.__dict__.update({k: v for k, v in as_used(agent).items() if getattr(agent, k) is None})
    k, share = twin.model_neighbors or 0, data.weights.sum() / agent.data_.weights.sum()
    twin.model_neighbors = max(int(k * share), min(k, 20))
    if isinstance(count := twin.representatives, int | np.integer):
        twin.representatives = min(int(count), Samples(data).n_states)
    with warnings.catch_warnings(action="ignore"):  # they are for the fit to the whole log to give
        return twin.fit(data)
