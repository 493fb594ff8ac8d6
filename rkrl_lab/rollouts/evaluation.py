"""Scoring a policy, on starts and noise that every other policy meets too."""

import copy
import warnings
from collections.abc import Iterator, Sequence
from typing import Protocol, runtime_checkable

import gymnasium
import numpy as np
from numpy.typing import ArrayLike

from rkrl_lab import _checks
from rkrl_lab._types import Array, Policy
from rkrl_lab.data.columns import as_states
from rkrl_lab.rollouts import intervals
from rkrl_lab.rollouts.gym_episodes import chooser, independent_copies, most_copies, play
from rkrl_lab.rollouts.independence import policy_is_stateless
from rkrl_lab.rollouts.policies import Agent, as_policy, ask, ask_first
from rkrl_lab.rollouts.spaces import DEFAULT_MAX_STEPS, System, action_range, own_time_limit
from rkrl_lab.tasks import Ending, Task, checks
from rkrl_lab.tasks.base import default_ending

MAX_EPISODES = 1_000_000
EPISODES_AT_ONCE = 1000
NOISE_BLOCK = 1000  # steps drawn at once
LEFT_THE_DATA = Ending("it left the data", None)
OWN_ROWS = (
    "This policy was fitted to the rows that it is scored on, which flatters it: it has learned "
    "their noise. rk.estimate(agent, data) scores it on rows that it never saw."
)


@runtime_checkable
class Learned(Protocol):
    """A task that is learned from data, and says what its results are worth."""

    tolerance: float  # the share of a run's steps that may be guesses

    def review(self, policy: Policy, result: "Evaluation") -> None: ...


class Evaluation:
    """What `evaluate` found. Each array and `endings` has one entry an episode.

    Attributes
    ----------
    returns, steps : arrays
        Undiscounted returns, and lengths.
    mean, margin : float
        The mean return, and half the width of its 95% interval by Student's t. In a
        `LogSimulator` the margin also allows for the runs that left the data.
    terminated, cut, unknown : boolean arrays
        Whether it reached a terminal state, ran out of time, or left a `LogSimulator`'s data.
    endings : list of Ending
        Each with its `reason` in words, and `success` (None where the system cannot say).
    traces, actions : lists of lists
        The states and actions of the first few episodes. `trace` is `traces[0]`.
    doubts : tuple of str
        Why an estimate may be wrong.

    Examples
    --------
    >>> result = rk.evaluate(lambda states: np.zeros(len(states)), rk.DoublePole(), episodes=3)
    >>> result.terminated
    array([ True,  True,  True])
    >>> result.endings[0].reason
    'the short pole fell'
    """

    def __init__(self, episodes: int, traces: int = 1) -> None:
        self.returns, self.steps = np.zeros(episodes), np.zeros(episodes, dtype=int)
        self.terminated, self.cut, self.unknown = np.zeros((3, episodes), dtype=bool)
        self.endings = [Ending("it is still running", None)] * episodes
        self.traces: list[list[Array]] = [[] for _ in range(min(traces, episodes))]
        self.actions: list[list[int]] = [[] for _ in self.traces]
        self.doubts: tuple[str, ...] = ()
        self.guesswork = 0.0  # how far the runs that left the data could move the mean
        self._capped, self.note = False, ""

    @staticmethod
    def pooled(runs: Sequence["Evaluation"]) -> "Evaluation":
        """The episodes of several as one, with the first's traces and doubts."""
        pool = copy.copy(runs[0])
        for name in ("returns", "steps", "terminated", "cut", "unknown"):
            setattr(pool, name, np.concatenate([getattr(run, name) for run in runs]))
        pool.endings = [ending for run in runs for ending in run.endings]
        return pool

    @property
    def finished(self) -> Array:
        return self.terminated | self.cut | self.unknown

    @property
    def trace(self) -> list[Array]:
        return self.traces[0]

    @property
    def mean(self) -> float:
        return float(self.returns.mean())

    @property
    def margin(self) -> float:
        return intervals.margin(self.returns) + self.guesswork

    def __repr__(self) -> str:
        parts = [f"mean {plus_minus(self.mean, self.margin)}", f"{len(self.returns)} episodes"]
        if self._capped and (cut := (self.cut & (self.steps == DEFAULT_MAX_STEPS)).sum()):
            parts.append(f"{cut} cut at the default max_steps={DEFAULT_MAX_STEPS}")
        if self.unknown.any():
            parts.append(f"{self.unknown.sum()} left the data")
        lines = [f"Evaluation({', '.join(parts)})", self.note, *self.doubts]
        return "\n".join(filter(None, lines))


def plus_minus(mean: float, margin: float) -> str:
    size = max(abs(mean), margin if margin < np.inf else 0)
    digits = 2 - int(np.floor(np.log10(size))) if 0 < size < 1 else 1
    return f"{mean:.{digits}f} ± {margin:.{digits}f}"


def evaluate(
    agent: Agent | Policy,
    system: System,
    episodes: int = 50,
    seed: int = 1,
    *,
    max_steps: int | None = None,
    start: ArrayLike | None = None,
    traces: int = 1,
) -> Evaluation:
    """Run a policy in a task or a Gymnasium environment.

    Parameters
    ----------
    agent : a fitted agent, or a function
        A function takes states of shape (n, d) and returns n actions. Discrete observations come
        as integers. A task takes its actions by number or by name.
    system : Task or gymnasium.Env
    episodes : int
        At most 1,000,000.
    seed : int
        Starts and noise depend on the seed, the episode and the step alone, so two policies'
        returns are paired.
    max_steps : int, optional
        Replaces a task's time limit, or shortens an environment's. An environment with no
        `TimeLimit` is cut at 1,000 steps by default.
    start : array of shape (d,), optional
        A task's first state.
    traces : int
        The number of episodes whose states and actions are kept.

    Returns
    -------
    Evaluation

    Examples
    --------
    >>> up_then_right = lambda states: np.where(states[:, 1] < 0.97, "up", "right")
    >>> rk.evaluate(up_then_right, rk.PuddleWorld(puddle_radius=0), episodes=4).terminated
    array([ True,  True,  True,  True])
    """
    for result in evaluating(agent, system, episodes, seed, max_steps, start, traces):  # noqa: B007
        pass
    if OWN_ROWS in result.doubts:
        warnings.warn(OWN_ROWS, stacklevel=2)
    return result


def evaluating(
    agent: Agent | Policy,
    system: System,
    episodes: int,
    seed: int,
    max_steps: int | None = None,
    start: ArrayLike | None = None,
    traces: int = 1,
) -> Iterator[Evaluation]:
    """`evaluate` in short turns, so that a caller can pause. Each yields the result so far."""
    _checks.check_count("episodes", episodes)
    _checks.check_limit("episodes", episodes, MAX_EPISODES)
    _checks.check_count("seed", seed, least=0)
    _checks.check_count("traces", traces)
    if max_steps is not None:
        _checks.check_count("max_steps", max_steps)
    policy, result = as_policy(agent), Evaluation(episodes, traces)
    if isinstance(system, Task):
        return _in_task(policy, system, seed, max_steps or system.max_steps, start, result)
    action_range(system)
    if start is not None:
        raise ValueError("start is for tasks: an environment chooses its own first state.")
    if max_steps is None and own_time_limit(system) is None:
        max_steps, result._capped = DEFAULT_MAX_STEPS, True
    return _in_env(policy, system, seed, max_steps, result)


def _in_task(
    policy: Policy, task: Task, seed: int, limit: int, start: ArrayLike | None, result: Evaluation
) -> Iterator[Evaluation]:
    learned = task if isinstance(task, Learned) else None
    episodes, tolerance = len(result.returns), learned.tolerance if learned else 0
    guesses = np.zeros(episodes)
    for first in range(0, episodes, EPISODES_AT_ONCE):
        running = np.arange(first, min(first + EPISODES_AT_ONCE, episodes))
        streams = [np.random.default_rng([seed, episode]) for episode in running.tolist()]
        states = np.concatenate([checks.starts(task, 1, rng) for rng in streams])
        if start is not None:
            states[:] = as_states("start", start, states.shape[1])
        for trace, state in zip(result.traces[first:], states, strict=False):
            trace.append(state.copy())
        for step in range(limit):
            if step % NOISE_BLOCK == 0:
                noise = np.stack([checks.noise(task, NOISE_BLOCK, rng) for rng in streams], axis=1)
            chosen = (ask if step else ask_first)(policy, task.observe(states))
            actions = task.check_actions(chosen, len(states))
            luck = noise[step % NOISE_BLOCK][running - first]
            states, rewards, ended, is_guess = task.simulate(states, actions, luck)
            guesses[running] += is_guess
            result.returns[running] += rewards
            result.steps[running] += 1
            for row in range(running.searchsorted(len(result.traces))):
                result.traces[running[row]].append(states[row].copy())
                result.actions[running[row]].append(int(actions[row]))
            over = ended | (step == limit - 1)
            if over.any():
                unknown = guesses[running[over]] > tolerance * (step + 1)
                _finish(task, running[over], states[over], ended[over], unknown, result)
                states, running = states[~over], running[~over]
            yield result
            if not len(running):
                break
    if learned:
        learned.review(policy, result)


def _finish(
    task: Task, episodes: Array, states: Array, ended: Array, unknown: Array, result: Evaluation
) -> None:
    result.terminated[episodes], result.unknown[episodes] = ended & ~unknown, unknown
    result.cut[episodes] = ~(ended | unknown)
    for episode, state, terminated, left in zip(episodes, states, ended, unknown, strict=True):
        ending = LEFT_THE_DATA if left else task.ending(state, bool(terminated))
        if not (isinstance(ending, tuple) and len(ending) == 2):
            raise TypeError(f"{type(task).__name__}.ending must return (reason, success).")
        reason, success = ending
        result.endings[episode] = Ending(reason, None if success is None else bool(success))


def _in_env(
    policy: Policy, env: gymnasium.Env, seed: int, limit: int | None, result: Evaluation
) -> Iterator[Evaluation]:
    episodes = len(result.returns)
    snapshot = independent_copies(env) if policy_is_stateless(policy) else None
    envs = [env]
    if snapshot:
        envs = [snapshot.copy() for _ in range(min(episodes, most_copies(snapshot)))]
    for step in play(envs, chooser(policy), seed, range(episodes), limit):
        episode = step.episode
        result.returns[episode] += step.reward
        result.steps[episode] += 1
        if episode < len(result.traces):
            result.traces[episode][-1:] = step.state, step.next_state
            result.actions[episode].append(step.action)
        if step.is_last:
            result.terminated[episode], result.cut[episode] = step.terminated, not step.terminated
            result.endings[episode] = default_ending(step.terminated)
        if snapshot or step.is_last:  # no pause within an episode of the user's own environment
            yield result
