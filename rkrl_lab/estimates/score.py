"""A policy's return, from rows that it was not fitted to."""

import copy
import warnings
from collections.abc import Generator, Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from rkrl_lab import _checks
from rkrl_lab._types import Policy
from rkrl_lab.agent.estimator import RobustKBRL
from rkrl_lab.data.samples import Samples
from rkrl_lab.data.transitions import Transitions
from rkrl_lab.estimates.simulator import LogSimulator
from rkrl_lab.rollouts.evaluation import OWN_ROWS, Evaluation, evaluating, plus_minus
from rkrl_lab.rollouts.intervals import margin
from rkrl_lab.rollouts.policies import Agent, as_policy

HALVINGS = 4
STEPS = 4000  # simulated in each half
EXACT = (
    "Each state and action has one outcome, or its outcomes' probabilities. So the table is "
    "taken for the system's law, and no rows are held out."
)
AS_GIVEN = "The policy is run as it is. If it was fitted to this log, the estimate flatters it."


class Estimate(Evaluation):
    """What `estimate` found: an `Evaluation` of all the halves' runs, with a wider margin.

    Attributes
    ----------
    mean, margin : float
        The return, and half the width of a 95% interval that covers the luck of the log. The
        margin is infinite where the log cannot tell, and the mean is then only a guess.
    halves : array
        The estimate from each half of the log.
    horizon : int
        The most steps in an episode.
    logged, logged_margin : float
        The real mean return of the log's own episodes, or NaN if it shows none.
    verdict : str
        "better" or "worse" than that, beyond chance, or else "not shown".
    """

    def __init__(self, runs: Sequence[Evaluation], simulator: LogSimulator, note: str) -> None:
        super().__init__(0)
        for name in ("returns", "steps", "terminated", "cut", "unknown"):
            setattr(self, name, np.concatenate([getattr(run, name) for run in runs]))
        self.endings = [ending for run in runs for ending in run.endings]
        self.traces, self.actions = runs[0].traces, runs[0].actions
        self.halves, self.horizon = np.array([run.mean for run in runs]), simulator.max_steps
        self.note, self.doubts = note, simulator.doubts
        self.guesswork = simulator.guesswork(self) + simulator.miss
        self.logged = float(simulator.logged.mean()) if len(simulator.logged) else np.nan
        self.logged_margin, self._is_exact = margin(simulator.logged), simulator.is_exact

    @property
    def margin(self) -> float:
        if self._is_exact:
            return super().margin
        # Two halves fall either side of the whole, as far as the whole does from the truth.
        spread = stdtrit(len(self.halves) // 2, 0.975) * self.halves.std(ddof=1)
        return float(spread + self.guesswork)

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
            effect = (
                "widens the margin" if self.margin < np.inf else "leaves the log unable to tell"
            )
            lines.append(f"{left} of {len(self.unknown)} runs left the data, which {effect}.")
        return "\n".join(filter(None, [*lines, self.note, *self.doubts]))


def estimate(
    agent: RobustKBRL | Agent | Policy,
    data: Transitions | LogSimulator,
    seed: int = 0,
    *,
    starts: ArrayLike | None = None,
    max_steps: int | None = None,
) -> Estimate:
    """Estimate a policy's return from a log, with a 95% interval that covers the log's luck.

    The log is cut in two by episode. An agent's settings are fitted to one half and run in the
    `LogSimulator` of the other, both ways round, for several halvings.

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
    turns = estimating(agent, data, seed)
    try:
        while True:
            next(turns)
    except StopIteration as stop:
        result: Estimate = stop.value
    if OWN_ROWS in result.doubts:
        warnings.warn(OWN_ROWS, stacklevel=2)
    return result


def estimating(
    agent: RobustKBRL | Agent | Policy, simulator: LogSimulator, seed: int
) -> Generator[None, None, Estimate]:
    """`estimate` in short turns, so that a caller can pause."""
    learner, runs = agent if isinstance(agent, RobustKBRL) else None, []
    seeds = np.random.default_rng(seed).integers(2**32, size=(HALVINGS, 3)).tolist()
    episodes = max(10, int(STEPS / simulator.typical_length))
    for halving, *run_seeds in seeds:
        parts = simulator.split(halving)
        for fitting, judging, run_seed in zip(parts, parts[::-1], run_seeds, strict=True):
            policy = fit_like(learner, fitting.data) if learner else agent
            for run in evaluating(policy, judging, episodes, run_seed):  # noqa: B007
                yield
            runs.append(run)
            episodes = max(10, int(STEPS / run.steps.mean()))
    note = EXACT if simulator.is_exact else "" if learner else AS_GIVEN
    result = Estimate(runs, simulator, note)
    if not learner and simulator.flatters(as_policy(agent)):
        result.note, result.doubts = "", (*result.doubts, OWN_ROWS)
    return result


def fit_like(agent: RobustKBRL, data: Transitions) -> RobustKBRL:
    """An agent with the same settings, fitted to a part of a log."""
    twin = copy.copy(agent)
    if isinstance(count := twin.representatives, int | np.integer):
        twin.representatives = min(int(count), Samples(data).n_states)
    with warnings.catch_warnings(action="ignore"):  # they are for the fit to the whole log to give
        return twin.fit(data)
