"""Gathering samples from an environment: at random first, and then under a policy."""

from collections import defaultdict

import gymnasium
import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import cKDTree

from rkrl_lab._types import Array, Policy
from rkrl_lab.agent.estimator import RobustKBRL
from rkrl_lab.data.transitions import Transitions
from rkrl_lab.estimates.shortcut import remembering
from rkrl_lab.estimates.simulator import LogSimulator
from rkrl_lab.rollouts.collection import collect
from rkrl_lab.rollouts.spaces import action_range
from rkrl_lab.search.judging import Budget, Turns, horizon

HOLDS = (1, 4, 20)  # steps for which a random action lasts
SLIPS = 0.15  # the share of a policy's steps that start a short burst of one random action
PART = 2000  # steps between pauses
COMPLETED_ROWS = 36_000


class Explorer:
    def __init__(
        self, env: gymnasium.Env, max_steps: int | None, budget: Budget, rng: np.random.Generator
    ) -> None:
        self.env, self.max_steps, self.budget, self.rng = env, max_steps, budget, rng
        self.actions = action_range(env)
        self.part = max(PART, 2 * horizon(env, max_steps))
        self.is_table = False
        # In a table, for each state and action: about how many steps lead on to something new.
        self.to_new: dict[bytes, Array] = defaultdict(lambda: np.zeros(len(self.actions)))
        self.last: tuple[Array, int] | None = None

    def explore(self, steps: int) -> Turns[Transitions]:
        """Random actions, which are held for as long as spreads furthest. A table is searched."""
        share = steps // (3 * len(HOLDS))
        logs = [(yield from self._gather(share, None))]
        space = LogSimulator(logs[0]).space
        self.is_table = space.is_table
        if self.is_table or (space.is_noisy and np.ptp(logs[0].rewards)):  # noise spreads enough
            policy = self._towards_the_new if self.is_table else None
            return Transitions.concat([*logs, (yield from self._gather(steps - share, policy))])
        for hold in HOLDS[1:]:
            logs.append((yield from self._gather(share, None, hold)))
        cell = np.concatenate([log.states for log in logs]).std(axis=0) / 2 + 1e-300
        covered = [len(np.unique(log.states // cell, axis=0)) for log in logs]
        rest = yield from self._gather(steps - share * len(HOLDS), None, HOLDS[np.argmax(covered)])
        return Transitions.concat([*logs, rest])

    def follow(self, agent: RobustKBRL, steps: int) -> Turns[Transitions]:
        """The agent's own episodes, with bursts of other actions to learn what those do."""
        burst: list[int] = []
        policy = remembering(agent)

        def act(states: Array) -> ArrayLike:
            self.last = None
            if self.is_table and not self.to_new[states.tobytes()].all():
                return self._towards_the_new(states)
            if not burst and self.rng.random() < SLIPS:
                burst.extend([self.rng.choice(self.actions)] * self.rng.integers(1, 3))
            return [burst.pop()] if burst else policy(states)

        return self._gather(steps, act)

    def _towards_the_new(self, states: Array) -> list[int]:
        """An untried action, or one that leads to some. Random steps seldom get past a trap."""
        here = self.to_new[states.tobytes()]
        if self.last:
            there, taken = self.last
            there[taken] = max(there[taken], 1 + here.min())
        number = int((here + self.rng.random(len(here))).argmin())
        here[number] += 1
        self.last = here, number
        return [self.actions[number]]

    def _gather(self, steps: int, policy: Policy | None, hold: int = 1) -> Turns[Transitions]:
        parts = []
        for done in range(0, steps, self.part):
            count, seed = min(self.part, steps - done), int(self.rng.integers(2**32))
            parts += [collect(self.env, count, policy, seed, hold=hold, max_steps=self.max_steps)]
            self.budget.spent += count
            yield
        return Transitions.concat(parts)


def completed(simulator: LogSimulator, rng: np.random.Generator) -> Turns[Transitions]:
    """Every action from some of the logged states, as the paper has it, by the simulator.

    Actions then share their neighbours, so chance in where those lie favours none of them.
    States are drawn more often where they are sparse, and a rare goal is never lost.
    """
    data, n = simulator.data, simulator.n_actions
    points = data.states / simulator.space.unit
    spacing = cKDTree(points[::20]).query(points, [3])[0][:, 0]
    wait = rng.exponential(size=len(data)) / (spacing + 1e-9) ** 1.5
    wait[rng.permutation(np.flatnonzero(data.terminated))[:50]] = 0
    states, parts = data.states[wait.argsort()[: COMPLETED_ROWS // n]].repeat(n, axis=0), []
    actions = np.arange(len(states)) % n
    for rows in np.array_split(np.arange(len(states)), 1 + len(states) // PART):
        parts.append(simulator.advance(states[rows], actions[rows], rng.random(len(rows))))
        yield
    after, rewards, ended = map(np.concatenate, zip(*parts, strict=True))
    return Transitions(states, data.action_labels[actions], rewards, after, ended, data.state_names)
