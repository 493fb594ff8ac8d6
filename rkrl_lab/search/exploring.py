"""Gathering samples from an environment: at random first, and then under a policy."""

from collections import defaultdict

import gymnasium
import numpy as np
from scipy.spatial import cKDTree

from rkrl_lab._types import Array, Policy
from rkrl_lab.agent.estimator import RobustKBRL
from rkrl_lab.data.samples import Samples
from rkrl_lab.data.transitions import Transitions
from rkrl_lab.estimates.simulator import LogSimulator
from rkrl_lab.rollouts.collection import collect
from rkrl_lab.rollouts.spaces import action_range
from rkrl_lab.search.judging import Budget, Turns, horizon
from rkrl_lab.solver.table_choice import is_table

HOLDS = (1, 4, 20)  # steps for which a random action lasts
SLIPS = 0.15  # the share of a policy's steps that start a short burst of one random action
PART = 2000  # steps between pauses
COMPLETED_ROWS = 36_000
RARE_ENDINGS = 50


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
        """Try each hold, and go on with the one that spread furthest. A table is searched."""
        share = steps // (3 * len(HOLDS))
        trials = []
        for hold in HOLDS:
            trials.append((yield from self._gather(share, None, hold)))
        self.is_table = is_table(Samples(Transitions.concat(trials)))[0]
        rest = steps - share * len(HOLDS)
        if self.is_table:
            more = yield from self._gather(rest, self._towards_the_new)
        else:
            cell = np.concatenate([trial.states for trial in trials]).std(axis=0) / 2 + 1e-300
            covered = [len(np.unique(trial.states // cell, axis=0)) for trial in trials]
            more = yield from self._gather(rest, None, HOLDS[int(np.argmax(covered))])
        return Transitions.concat([*trials, more])

    def follow(self, agent: RobustKBRL, steps: int) -> Turns[Transitions]:
        """The agent's own episodes, with bursts of other actions to learn what those do."""
        burst: list[int] = []

        def act(states: Array) -> Array | list[int]:
            self.last = None
            if self.is_table and not self.to_new[states.tobytes()].all():
                return self._towards_the_new(states)
            if not burst and self.rng.random() < SLIPS:
                burst.extend([self.rng.choice(self.actions)] * self.rng.integers(1, 3))
            return [burst.pop()] if burst else agent.predict(states)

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
            parts.append(
                collect(self.env, count, policy, seed, hold=hold, max_steps=self.max_steps)
            )
            self.budget.spent += count
            yield
        return Transitions.concat(parts)


def completed(simulator: LogSimulator, rng: np.random.Generator) -> Turns[Transitions]:
    """Every action from some of the logged states, as the paper has it, by the simulator.

    Actions then share their neighbours, so chance in where those lie favours none of them.
    """
    data, n = simulator.data, simulator.n_actions
    chosen = _spread_out(data, COMPLETED_ROWS // n, rng)
    parts = []
    for rows in np.array_split(chosen, 1 + len(chosen) * n // (2 * PART)):
        states, actions = data.states[rows].repeat(n, axis=0), np.tile(np.arange(n), len(rows))
        luck = rng.random(len(rows)).repeat(n)
        after, rewards, ended, unknown = simulator.simulate(states, actions, luck)
        known = ~unknown.reshape(-1, n).any(axis=1).repeat(n)
        columns = states, data.action_labels[actions], rewards, after, ended
        parts.append([column[known] for column in columns])
        yield
    states, actions, rewards, after, ended = map(np.concatenate, zip(*parts, strict=True))
    if not len(states):
        return data
    return Transitions(states, actions, rewards, after, ended, data.state_names)


def _spread_out(data: Transitions, count: int, rng: np.random.Generator) -> Array:
    """Row numbers, drawn more often where states are sparse. A rare goal is never lost."""
    points = data.states / (data.states.std(axis=0) + 1e-300)
    spacing = cKDTree(points[::20]).query(points, [3])[0][:, 0]
    wait = rng.exponential(size=len(data)) / (spacing + 1e-9) ** 1.5
    wait[rng.permutation(np.flatnonzero(data.terminated))[:RARE_ENDINGS]] = 0
    return wait.argsort()[:count]
