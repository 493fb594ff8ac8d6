"""What every noisy problem can do: be logged, score a policy, and pose as an environment.

None of it uses the package's rollouts, so the truth is independent of what it judges.
"""

from functools import cache
from pathlib import Path

import gymnasium
import numpy as np
import pandas as pd

import rkrl_lab as rk

RESULTS = Path(__file__).parents[3] / "docs/results"
TEST_SEED = 2**31  # no log has it


class Problem:
    """A subclass gives `n_actions`, a `grid`, `starts(n, rng)` and `step(states, actions, luck)`.

    `luck` is `draws` rows of numbers from U(0, 1), with a column for each state. `step` returns
    the next states' columns, the rewards, and where the episode ends. `grid` has the knots of
    value iteration for each of the first few columns, and the other columns must not matter.
    """

    horizon, draws, test_episodes = 100, 1, 400
    discount = 0.995  # of value iteration alone: all returns are undiscounted

    @property
    def name(self):
        return type(self).__name__

    def logger(self, states, rng):
        return rng.integers(self.n_actions, size=len(states))

    def advance(self, states, actions, luck):
        columns, rewards, ended = self.step(states.T, actions, luck)
        return np.column_stack(columns).astype(float), rewards, np.full(len(states), ended)

    def play(self, policy, episodes, rng):
        """Rows of (episode, s, a, r, s', terminated), step by step. Luck ignores the policy."""
        states, live = self.starts(episodes, rng).astype(float), np.arange(episodes)
        for _ in range(self.horizon):
            luck = rng.random((self.draws, episodes))[:, live]
            actions = np.asarray(policy(states), dtype=int)
            after, rewards, ended = self.advance(states, actions, luck)
            yield live, states, actions, rewards, after, ended
            if ended.all():
                break
            states, live = after[~ended], live[~ended]

    def log(self, seed, rows=20_000):
        """The logger's episodes, up to the one that completes this many rows."""
        rng, steps, episodes = np.random.default_rng(seed), [], 0
        while (lacking := rows - sum(len(step[0]) for step in steps)) > 0:
            batch = int(np.ceil(lacking / self.horizon))
            played = self.play(lambda states: self.logger(states, rng), batch, rng)
            steps += [(episodes + live, *rest) for live, *rest in played]
            episodes += batch
        episode, *arrays = (np.concatenate(column) for column in zip(*steps, strict=True))
        return rk.Transitions(*arrays, episodes=episode)[episode.argsort(kind="stable")]

    def true_return(self, policy):
        """The mean return of a function from states to actions, such as `agent.predict`."""
        played = self.play(policy, self.test_episodes, np.random.default_rng(TEST_SEED))
        return sum(rewards.sum() for _, _, _, rewards, _, _ in played) / self.test_episodes

    @property
    def optimum(self):
        return _references().optimum[self.name]

    @property
    def span(self):
        """From the logger's return to the optimum."""
        return self.optimum - _references().logger[self.name]

    def regret(self, policy):
        """0 for the optimum, and 1 for no better than the logger."""
        return (self.optimum - self.true_return(policy)) / self.span

    def environment(self):
        return gymnasium.wrappers.TimeLimit(ProblemEnv(self), self.horizon)


class ProblemEnv(gymnasium.Env):
    def __init__(self, problem):
        self.problem = problem
        self.action_space = gymnasium.spaces.Discrete(problem.n_actions)
        self.observation_space = gymnasium.spaces.Box(-np.inf, np.inf, self.reset()[0].shape, float)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.states = self.problem.starts(1, self.np_random).astype(float)
        return self.states[0], {}

    def step(self, action):
        luck = self.np_random.random((self.problem.draws, 1))
        self.states, rewards, ended = self.problem.advance(self.states, np.array([action]), luck)
        return self.states[0], float(rewards[0]), bool(ended[0]), False, {}


@cache
def _references():
    return pd.read_csv(RESULTS / "noisy_references.csv", index_col="problem")
