"""Notebook 16: an agent learns in a calm puddle world, and is scored in wetter, windy ones."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from rkrl_lab._checks import check_count
from rkrl_lab._types import Array
from rkrl_lab.agent.estimator import RobustKBRL
from rkrl_lab.data.transitions import Transitions
from rkrl_lab.exercises.judge import Answer, Refusal, Verdict, attempt
from rkrl_lab.rollouts.collection import collect
from rkrl_lab.rollouts.evaluation import evaluate
from rkrl_lab.rollouts.intervals import margin
from rkrl_lab.tasks import PuddleWorld
from rkrl_lab.tasks.defaults import default_agent

ROUNDS, SAMPLES, EPISODES = 12, 8000, 2
RADII = np.linspace(0.1, 0.25, 6)  # one world a round from each of these five spans
WIND = 0.015
FULL_MARKS = 0.2  # the share of the ordinary agent's cost to save


@dataclass(frozen=True)
class WindyPuddles(PuddleWorld):
    """Puddle world, where a steady wind adds to every step of 0.05.

    >>> gale = rk.exercises.WindyPuddles(wind_x=0.5)
    >>> gale.step([0, 0], 0, np.random.default_rng(0))[0][:, 0].round(1)
    array([0.5])
    """

    wind_x: float = 0.0
    wind_y: float = 0.0

    def advance(self, states: Array, actions: Array, noise: Array) -> tuple[Array, Array, Array]:
        return super().advance(states, actions, noise + np.array([self.wind_x, self.wind_y]))


def check_make_agent(answer: Answer, seed: int = 0) -> Verdict:
    """Score ``make_agent(data)``, which returns a fitted `RobustKBRL` or one of a subclass.

    The seed draws twelve data sets, each with five worlds of its own. The verdict's `score` is
    0 for the cost of the default agent at β = 0, and rises evenly to 1 for a fifth less.

    >>> rk.exercises.check_make_agent(lambda data: rk.RobustKBRL(), seed=7).score
    0.0
    """
    check_count("seed", seed, least=0)
    rng, returns = np.random.default_rng(seed), []
    for _ in range(ROUNDS):
        luck = int(rng.integers(2**31))
        # Radii and directions are spread evenly, so that no seed is much easier than another.
        radii = rng.uniform(RADII[:-1], RADII[1:])
        turns = 2 * np.pi * (rng.permutation(len(radii)) + rng.random()) / len(radii)
        worlds = list(map(WindyPuddles, radii, WIND * np.cos(turns), WIND * np.sin(turns)))
        data = collect(PuddleWorld(), SAMPLES, seed=luck)
        both = attempt(answer, "make_agent", (data,), partial(_returns, worlds=worlds, luck=luck))
        if isinstance(both, Verdict):
            return both
        returns.append(both)
    own, ordinary = np.transpose(returns)
    saved = float(1 - own.mean() / ordinary.mean())
    score = min(max(saved / FULL_MARKS, 0.0), 1.0)
    heading = {0.0: "✗ No points yet.", 1.0: "✓ Full marks."}.get(score)
    message = (
        f"{heading or f'{int(100 * score)}% of the points.'} Your agent returns {own.mean():.1f} "
        f"and the ordinary one {ordinary.mean():.1f}: a gain of {(own - ordinary).mean():z.1f} ± "
        f"{margin(own - ordinary):.1f}.\nIt saves {saved:z.1%} of the cost, and {FULL_MARKS:.0%} "
        "earns all the points."
    )
    return Verdict(score == 1, message, score=score)


def _returns(agent: object, data: Transitions, worlds: list[WindyPuddles], luck: int) -> Array:
    """The mean returns of the agent and of the ordinary one."""
    if not isinstance(agent, RobustKBRL):
        raise Refusal(f"Return a fitted rk.RobustKBRL, not {type(agent).__name__}.")
    pair = agent, default_agent(PuddleWorld()).set_params(beta=0).fit(data)
    return np.mean([[evaluate(a, w, EPISODES, luck).mean for a in pair] for w in worlds], axis=0)
