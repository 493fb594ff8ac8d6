"""A task that is learned from a log."""

import copy
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from rkrl_lab import _checks
from rkrl_lab._types import Array, Policy
from rkrl_lab.data.samples import Samples
from rkrl_lab.data.transitions import Transitions
from rkrl_lab.estimates.endings import Endings
from rkrl_lab.estimates.episodes import Episodes
from rkrl_lab.estimates.parts import FEW_EPISODES, hold_out, is_a_law, share_rows
from rkrl_lab.estimates.replay import replay_logger
from rkrl_lab.estimates.space import Space
from rkrl_lab.estimates.steps import Outcome, Steps
from rkrl_lab.offline.table_choice import table_or_smooth
from rkrl_lab.rollouts.evaluation import OWN_ROWS, Evaluation, plus_minus
from rkrl_lab.rollouts.intervals import margin
from rkrl_lab.tasks import Task

TOLERANCE = 0.05  # of a run's steps may lie beyond the samples: noise has tails
NO_EPISODES = (
    "The log does not show its episodes, so runs start from any logged state. Name them with "
    "episodes= in Transitions, or episode= in from_csv and from_frame, with the rows in time "
    "order. Or pass starts= and max_steps=."
)
SIMULATED = (
    "Simulated from a log. It flatters a policy that was fitted to that log, and its margin "
    "leaves out the log's luck: rk.estimate allows for both."
)


class LogSimulator(Task):
    """A task learned from a log, in which `evaluate` runs a policy. See also `estimate`.

    In a table, a step is one of the logged outcomes of that state and action. Otherwise it is
    the outcome of a sample nearby, corrected by a plane. Where the log has no samples a step is
    a guess. A run that rests on guesses has *left the data*: `Evaluation.unknown` flags it, and
    it widens the margin.

    Parameters
    ----------
    data : Transitions
    starts : array (n, d), optional
        First states. By default those of `data.episodes`, or else any logged state.
    max_steps : int, optional
        By default the length of the longest episode if it was cut off, and otherwise 500.

    Attributes
    ----------
    doubts : tuple of str
        Why this log may not support an estimate. Each `Evaluation` repeats them.
    starts : array (n, d)
    logged : array
        The real return of each whole episode in the log.

    Examples
    --------
    >>> rows = ["home", "road", "home"], ["go", "go", "stay"], [-1, 5, 0], ["road", "road", "home"]
    >>> simulator = rk.LogSimulator(rk.Transitions(*rows, [0, 1, 1], episodes=[1, 1, 2]))
    >>> rk.evaluate(lambda states: ["go"] * len(states), simulator).mean
    4.0
    >>> rk.evaluate(lambda states: np.where(states == "home", "go", "stay"), simulator, 3).unknown
    array([ True,  True,  True])
    """

    steps_per_second = 20
    __eq__, __hash__ = object.__eq__, object.__hash__  # a dataclass would compare no fields

    def __init__(
        self, data: Transitions, starts: ArrayLike | None = None, max_steps: int | None = None
    ) -> None:
        if not isinstance(data, Transitions):
            raise TypeError(
                f"data must be Transitions, not {type(data).__name__}. "
                "For a table, use Transitions.from_frame."
            )
        if max_steps is not None:
            _checks.check_count("max_steps", max_steps)
        self.data, self.episodes, samples = data, Episodes(data), Samples(data)
        self.space = Space(
            samples, data.state_labels is not None or table_or_smooth(samples).is_table
        )
        self.is_exact = self.space.is_table and is_a_law(samples)
        self.has_luck = not self.is_exact if self.space.is_table else self.space.is_noisy
        self._endings = None  # a rule of the physics, so the parts of a log share it
        if not (self.space.is_table or self.has_luck) and 0 < samples.continues.mean() < 1:
            endings = Endings(samples, self.space)
            self.has_luck = not endings.follow_a_rule
            self._endings = None if self.has_luck else endings
        self.tolerance = 0.0 if self.space.is_table else TOLERANCE
        self._whole, self._has_own_starts = self, starts is not None
        if starts is None:
            self._start_at(self.episodes.first)
        else:
            try:
                self.starts = data.read_states(starts)
            except ValueError as error:
                raise ValueError(f"starts must be states like the log's: {error}") from None
            self._chances: Array = np.arange(1, len(self.starts) + 1)
            if not len(self.starts) or (data.state_labels is not None and self.starts.min() < 0):
                raise ValueError("starts must hold at least one state, and no unknown name.")
        vars(self).update(  # what other tasks declare in their class
            state_names=data.state_names,
            state_labels=data.state_labels,
            action_names=tuple(map(str, data.action_labels.tolist())),
            n_actions=samples.n_actions,
            bounds=tuple(zip(data.states.min(axis=0), data.states.max(axis=0), strict=True)),
        )
        self._last(max_steps or self.episodes.horizon())

    def _last(self, steps: int) -> None:
        vars(self).update(max_steps=steps)
        self.logged = self.episodes.returns(steps)
        self.typical_length = min(steps, 1 / max(self.data.terminated.mean(), 1e-9))

    def lasting(self, steps: int) -> Self:
        """The same, with another time limit."""
        other = copy.copy(self)
        vars(other).pop("miss", None)
        other._whole = other
        other._last(steps)
        return other

    def _start_at(self, rows: Array) -> None:
        self.starts, self._chances = self.data.states[rows], self.data.weights[rows].cumsum()

    @cached_property
    def _steps(self) -> Steps:
        moves = ~self.data.terminated  # the endings, if they follow a rule, come after
        data = self.data[moves] if self._endings and moves.any() else self.data
        return Steps(data, self.space)

    @property
    def action_labels(self) -> Array:
        return self.space.labels

    def sample_starts(self, n: int, rng: np.random.Generator) -> Array:
        return self.starts[self._chances.searchsorted(rng.random(n) * self._chances[-1])]

    def simulate(self, states: Array, actions: Array, noise: Array) -> Outcome:
        outcome = self._steps(states, actions, noise)
        if self._endings:
            outcome = self._endings.apply(outcome, states, actions, noise)
        after, rewards, ended, gap = outcome
        return after, rewards, ended, gap > self.space.reach

    def advance(self, states: Array, actions: Array, noise: Array) -> tuple[Array, Array, Array]:
        return self.simulate(states, actions, noise)[:3]

    def split(self, seed: int, parts: int = 2, turn: int = 0) -> tuple[Self, Self]:
        """Cut the log into random parts, and give simulators of all but one, and of that one.

        Fit to the `data` of the first, and run in the second. A table that `is_exact` is both.
        """
        if self.is_exact:
            return self, self
        rows, weights = self.episodes.rows, self.data.weights[self.episodes.rows]
        held, by_episode = hold_out(self.episodes, seed, parts, turn)
        rest, part = (self._part(rows, some, by_episode) for some in (weights - held, held))
        return rest, part

    def _part(self, rows: Array, weights: Array, with_its_starts: bool) -> Self:
        part, data = copy.copy(self), self.data[rows[weights > 0]]
        vars(part).pop("_steps", None)
        part.data, data.weights = data, weights[weights > 0].astype(float)
        if with_its_starts and not self._has_own_starts:
            part._start_at(np.flatnonzero(np.isin(rows[weights > 0], self.episodes.first)))
        return part

    @cached_property
    def miss(self) -> float:
        """By how much more than chance the simulated logger misses its real return."""
        if self._whole is not self:
            return self._whole.miss
        if len(self.logged) < FEW_EPISODES:
            return 0.0
        replayed = replay_logger(self.episodes, self.space, self.simulate, self.max_steps)
        miss = abs(replayed.mean() - self.logged.mean())
        allowed = margin(replayed) + margin(self.logged) + TOLERANCE * abs(self.logged).mean()
        return float(miss) if miss > allowed else 0.0

    @property
    def doubts(self) -> tuple[str, ...]:
        doubts = [] if self.episodes.known or self._has_own_starts else [NO_EPISODES]
        if self.miss:
            real = plus_minus(self.logged.mean(), margin(self.logged))
            doubts.append(
                f"The simulator misses the log's own return, {real}, by {self.miss:.3g}. Perhaps "
                "the state lacks a column, or the samples are too far apart."
            )
        return tuple(doubts)

    def review(self, policy: Policy, result: Evaluation) -> None:
        """Add what a result from this log is worth."""
        result.note, result.doubts = SIMULATED, self.doubts
        if self.flatters(policy):
            result.doubts += (OWN_ROWS,)
        result.guesswork = self.guesswork(result)

    def stake(self, result: Evaluation) -> float:
        """A run that left the data might have earned any return that is seen here, or nothing."""
        return float(np.ptp(np.r_[0, result.returns, self.logged]))

    def guesswork(self, result: Evaluation) -> float:
        """How far the runs that left the data could move the mean."""
        left = float(result.unknown.mean())
        return np.inf if left > 0.5 else left * self.stake(result)

    def flatters(self, policy: object) -> bool:
        """Whether the policy is known to have been fitted to rows of this log, or these are."""
        fitted = getattr(getattr(policy, "__self__", policy), "data_", policy)
        if self.is_exact or not isinstance(fitted, Transitions):
            return False
        return share_rows(self.data, fitted, self.space.is_table)

    def __repr__(self) -> str:
        size = f"{len(self.data):,} samples, {len(self.starts):,} starts, {self.max_steps:,} steps"
        return "\n".join([f"LogSimulator({size})", *self.doubts])
