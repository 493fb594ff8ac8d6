"""A task that is learned from a log."""

import copy
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from rkrl_lab import _checks
from rkrl_lab._types import Array
from rkrl_lab.data.columns import as_named
from rkrl_lab.data.samples import Samples
from rkrl_lab.data.transitions import Transitions
from rkrl_lab.estimates.episodes import Episodes
from rkrl_lab.estimates.steps import Outcome, SmoothSteps, TableSteps
from rkrl_lab.tasks import Task

DEFAULT_STEPS = 500
FEW_STARTS = 25
NO_STARTS = (
    "The rows do not form episodes, so the log does not say where one starts. "
    "Runs start from any logged state: pass starts= for an estimate of a real episode."
)
BROKEN_EPISODES = (
    "Logged episodes break off at uneven lengths. If rows are missing, some runs start in "
    "mid-episode: pass starts= to say where they should."
)


class LogSimulator(Task):
    """A task learned from a log, on which `evaluate` and `sweep` estimate a policy's return.

    In a table, a step is one of the logged outcomes of that state and action. Otherwise it is
    the outcome of a sample nearby, corrected by a linear fit. A run that goes where the log has
    no samples has *left the data*: it stops, is counted in `Evaluation.unknown`, and gets the
    worst return that the log's rewards allow.

    Parameters
    ----------
    data : Transitions
        The order of its rows does not matter.
    starts : array (n, d), optional
        First states. By default, those of the log's own episodes.
    max_steps : int, optional
        By default the length at which the log's episodes were cut off, or 500 if it shows none.

    Attributes
    ----------
    doubts : tuple of str
        Why this log may not support an estimate. Each `Evaluation` repeats them.
    starts : array (n, d)

    Examples
    --------
    >>> data = rk.Transitions([0, 1], ["go", "go"], [-1, 5], [1, 2], [False, True])
    >>> simulator = rk.LogSimulator(data)
    >>> rk.evaluate(lambda states: ["go"] * len(states), simulator).mean
    4.0
    >>> rk.evaluate(lambda states: ["go"] * len(states), simulator, 3, start=[7]).unknown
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
        self.data, samples = data, Samples(data)
        self._steps = TableSteps(samples) if samples.look_like_a_table else SmoothSteps(samples)
        doubts = list(self._steps.doubts())

        episodes = Episodes(samples)
        weights = episodes.start_weights()
        first = np.flatnonzero(weights)
        cuts = episodes.cut_lengths(first)
        is_timed = len(cuts) > 1 and np.mean(cuts == cuts.max()) > 0.5 and cuts.max() > 1
        if starts is not None:
            self.starts = as_named("starts", starts, data.state_names)
            self._chances: Array = np.ones(len(self.starts))
        elif len(first):
            self.starts, self._chances = samples.states()[first], weights[first]
            if not is_timed and len(cuts) > max(2, len(first) / 4):
                doubts.append(BROKEN_EPISODES)
        else:
            self.starts = samples.states()
            self._chances = np.bincount(episodes.origin, samples.weights)
            doubts.append(NO_STARTS)
        if not len(self.starts):
            raise ValueError("starts must hold at least one state.")

        rewards = data.rewards[samples.rows]
        self._worst_reward = rewards.min(initial=0)
        vars(self).update(  # what other tasks declare in their class
            state_names=data.state_names,
            action_names=tuple(map(str, data.action_labels.tolist())),
            n_actions=samples.n_actions,
            bounds=tuple(zip(data.states.min(axis=0), data.states.max(axis=0), strict=True)),
            max_steps=max_steps or (int(cuts.max()) if is_timed else DEFAULT_STEPS),
            unknown_reward=float(rewards[episodes.goes_on].min(initial=0)),
            doubts=tuple(doubts),
        )

    @property
    def action_labels(self) -> Array:
        return self.data.action_labels

    def sample_starts(self, n: int, rng: np.random.Generator) -> Array:
        return rng.choice(self.starts, n, p=self._chances / self._chances.sum())

    def simulate(self, states: Array, actions: Array, noise: Array) -> Outcome:
        after, rewards, ended, unknown = self._steps(states, actions, noise)
        after[unknown], rewards[unknown] = states[unknown], self._worst_reward
        return after, rewards, ended & ~unknown, unknown

    def advance(self, states: Array, actions: Array, noise: Array) -> tuple[Array, Array, Array]:
        return self.simulate(states, actions, noise)[:3]

    def halves(self, rng: np.random.Generator) -> tuple[Self, Self]:
        """One simulator to choose a policy on and one to score it on, with different starts.

        A few starts are easy to suit by luck, so the first has many, made by moving each of its
        own along the line between two others. A table, or a log with under 10, is not divided.
        """
        choosing, scoring = copy.copy(self), copy.copy(self)
        if len(self.starts) >= 10 and isinstance(self._steps, SmoothSteps):
            choosing.starts, choosing._chances = self.starts[::2], self._chances[::2]
            scoring.starts, scoring._chances = self.starts[1::2], self._chances[1::2]
            if len(choosing.starts) < FEW_STARTS:
                own, one, other = (choosing.sample_starts(500, rng) for _ in range(3))
                choosing.starts = self._steps.shape.keep(own + (one - other) / 2)
                choosing._chances = np.ones(500)
        return choosing, scoring

    def __repr__(self) -> str:
        size = f"{len(self.data):,} samples, {len(self.starts):,} starts, {self.max_steps:,} steps"
        return "\n".join([f"LogSimulator({size})", *self.doubts])
