"""One round of the search: fit candidates to fixed samples, and score each on the same episodes."""

import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from rkrl_lab._types import Array
from rkrl_lab.agent.estimator import RobustKBRL
from rkrl_lab.agent.metrics import linear_model
from rkrl_lab.agent.samples import Samples
from rkrl_lab.data.transitions import Transitions
from rkrl_lab.experiments.search.judging import Judge, Turns, worst
from rkrl_lab.experiments.search.recipes import (
    BALANCED,
    FINE,
    LADDERS,
    SMOOTH,
    Recipe,
    learned_metric,
    settings_in_turn,
)
from rkrl_lab.solver.newton import ConvergenceError

EPISODES, TABLE_EPISODES = 24, 500  # a table's steps are cheap, and its returns often 0 or 1
KEPT = 5  # fits that stay in memory


@dataclass(eq=False)
class Trial:
    round: int
    recipe: Recipe
    agent: RobustKBRL
    estimate: float = np.nan
    left_data: float = np.nan
    race: float = np.nan
    race_episodes: int = 0


class Round:
    """`samples` and `metrics` are the choices by name. The first samples are the whole log."""

    def __init__(
        self,
        number: int,
        samples: Mapping[str, Transitions],
        metrics: Mapping[str, str | Array],
        judge: Judge,
        rng: np.random.Generator,
    ) -> None:
        self.number, self.samples, self.metrics = number, samples, dict(metrics)
        self.judge, self.rng = judge, rng
        self.episode_seed, self.k_means_seed = rng.integers(2**32, size=2).tolist()
        self.trials: list[Trial] = []
        self._latest: dict[str, RobustKBRL] = {}
        self._distinct: dict[str, int] = {}
        self._tried: list[Recipe] = []
        self.is_table = False

    def ranking(self) -> list[Trial]:
        return sorted(self.trials, key=lambda trial: -trial.estimate)

    def run(self, first: Sequence[Recipe], trials: int, turns: int) -> Turns[None]:
        """Try `first` and the usual starts, then climb, up to so many trials or judge's turns."""
        logged, stop = next(iter(self.samples)), self.judge.turns + turns
        samples = Samples(self.samples[logged])
        if samples.look_like_a_table:
            self.is_table = True
            for beta in LADDERS["beta"]:
                yield from self.attempt(Recipe(logged, "table", {"beta": beta, "gamma": 0.99}))
            for gamma in LADDERS["gamma"]:
                yield from self.attempt(self.ranking()[0].recipe.changed(gamma=gamma))
            return

        pilot = self.fit(Recipe(logged, "standardized", BALANCED))
        learned = f"learned in round {self.number}"
        self.metrics[learned] = learned_metric(pilot, 1)
        self.metrics[f"mildly {learned}"] = learned_metric(pilot, 0.5)
        with suppress(ValueError):
            linear_model(samples)
            self.metrics["riccati"] = "riccati"
        yield

        main = "completed" if "completed" in self.samples else logged
        starts = [Recipe(main, "standardized", FINE), Recipe(main, learned, SMOOTH)]
        starts += [Recipe(main, name, BALANCED) for name in self.metrics]
        for recipe in [*first, *starts]:
            yield from self.attempt(recipe)
        leader = self.ranking()[0].recipe
        for name in self.samples:
            yield from self.attempt(leader._replace(samples=name))
        for settings in (FINE, SMOOTH):
            yield from self.attempt(self.ranking()[0].recipe._replace(settings=settings))

        names = settings_in_turn(3 * self.number)
        for _ in range(4 * trials):
            if len(self.trials) >= trials or self.judge.turns > stop:
                break
            moves = self.ranking()[0].recipe.neighbours(next(names))
            if fresh := [move for move in moves if move not in self._tried]:
                yield from self.attempt(fresh[self.rng.integers(len(fresh))])

    def attempt(self, recipe: Recipe) -> Turns[None]:
        if recipe in self._tried:
            return
        self._tried.append(recipe)
        try:
            agent = self.fit(recipe)
        except (ValueError, ConvergenceError):  # these settings do not suit these samples
            if self.is_table and not self.trials:
                raise
            return
        yield
        episodes = TABLE_EPISODES if self.is_table else EPISODES
        result = worst((yield from self.judge.play(agent, episodes, self.episode_seed)))
        self.trials.append(Trial(self.number, recipe, agent, result.mean, result.unknown.mean()))
        for beaten in self.ranking()[KEPT:]:
            beaten.agent = RobustKBRL()

    def fit(self, recipe: Recipe) -> RobustKBRL:
        settings, name = dict(recipe.settings), recipe.samples
        if name not in self._latest:
            self._distinct[name] = len(Samples(self.samples[name]).visits)
        if "representatives" in settings:
            settings["representatives"] = min(settings["representatives"], self._distinct[name])
        metric = self.metrics.get(recipe.metric, "standardized")
        agent = RobustKBRL(metric=metric, random_state=self.k_means_seed).set_params(**settings)
        if name in self._latest:
            self._latest[name] = self._latest[name].refit(**agent.get_params())
        else:
            with warnings.catch_warnings(action="ignore"):  # only the winner's doubts matter
                self._latest[name] = agent.fit(self.samples[name])
        return self._latest[name]
