"""Scoring a policy, on starts and noise that every other policy meets too."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import gymnasium
import numpy as np
from scipy.special import stdtrit

from rkrl_lab import _checks
from rkrl_lab._types import Array
from rkrl_lab.data.columns import as_states
from rkrl_lab.experiments.gym_episodes import Policy, action_range, as_policy, play
from rkrl_lab.tasks import Task

NOISE_BLOCK = 1000  # steps drawn at once
ENDLESS = 100_000  # steps after which an environment is taken to have no time limit


@dataclass(frozen=True, repr=False)
class Evaluation:
    returns: Array  # undiscounted, one an episode
    steps: Array
    trace: list[Array] = field(default_factory=list)  # the states of the first episode

    @property
    def mean(self) -> float:
        return float(self.returns.mean())

    @property
    def margin(self) -> float:
        """Half the width of the mean's 95% interval over episodes, by Student's t."""
        n = len(self.returns)
        return float(stdtrit(n - 1, 0.975) * self.returns.std(ddof=1) / n**0.5) if n > 1 else np.inf

    def __repr__(self) -> str:
        return f"Evaluation(mean {self.mean:.1f} ± {self.margin:.1f}, {len(self.returns)} episodes)"


def evaluate(
    agent: Any,
    system: Task | gymnasium.Env,
    episodes: int = 50,
    seed: int = 1,
    *,
    max_steps: int | None = None,
    start: Any = None,
) -> Evaluation:
    """Run an agent, or any function from a batch of states to actions, in a task or environment.

    Starts and noise depend on (seed, episode, step) alone. `max_steps` replaces a task's time
    limit or shortens an environment's. `start` fixes a task's first state.
    """
    return deque(evaluating(agent, system, episodes, seed, max_steps, start), maxlen=1).pop()


def evaluating(
    agent: Any,
    system: Task | gymnasium.Env,
    episodes: int,
    seed: int,
    max_steps: int | None = None,
    start: Any = None,
) -> Iterator[Evaluation]:
    """`evaluate` in small parts, so that a caller can pause. The last item is complete."""
    _checks.check_count("episodes", episodes)
    _checks.check_count("seed", seed, least=0)
    if max_steps is not None:
        _checks.check_count("max_steps", max_steps)
    result = Evaluation(np.zeros(episodes), np.zeros(episodes, dtype=int))
    if isinstance(system, Task):
        return _in_task(as_policy(agent), system, seed, max_steps, start, result)
    action_range(system)
    if start is not None:
        raise ValueError("start is for tasks: an environment chooses its own first state.")
    return _in_env(as_policy(agent), system, seed, max_steps, result)


def _in_task(
    policy: Policy, task: Task, seed: int, max_steps: int | None, start: Any, result: Evaluation
) -> Iterator[Evaluation]:
    running = np.arange(len(result.returns))
    streams = [np.random.default_rng([seed, episode]) for episode in range(len(running))]
    states = np.concatenate([task.sample_starts(1, rng) for rng in streams])
    if start is not None:
        states[:] = as_states("start", start, states.shape[1])
    result.trace.append(states[0].copy())
    for step in range(max_steps or task.max_steps):
        if step % NOISE_BLOCK == 0:
            noise = np.stack([task.noise(NOISE_BLOCK, rng) for rng in streams], axis=1)
        actions = task.check_actions(policy(states.copy()), len(states))
        states, rewards, ended = task.advance(states, actions, noise[step % NOISE_BLOCK][running])
        result.returns[running] += rewards
        result.steps[running] += 1
        if running[0] == 0:
            result.trace.append(states[0].copy())
        yield result
        if ended.any():
            states, running = states[~ended], running[~ended]
            if not len(running):
                return


def _in_env(
    policy: Policy, env: gymnasium.Env, seed: int, max_steps: int | None, result: Evaluation
) -> Iterator[Evaluation]:
    limit = max_steps or (env.spec and env.spec.max_episode_steps)
    for episode in range(len(result.returns)):
        for step in islice(play(env, policy, seed, episode), max_steps):
            if episode == 0:
                result.trace[-1:] = step.state, step.next_state
            result.returns[episode] += step.reward
            result.steps[episode] += 1
            if not limit and result.steps[episode] > ENDLESS:
                raise ValueError(f"An episode ran past {ENDLESS:,} steps: pass max_steps.")
        yield result  # never within an episode: the environment may have other users
