"""One round of the search: fit candidates to fixed samples, and score each on the same episodes."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from rkrl_lab.agent.estimator import RobustKBRL
from rkrl_lab.data.samples import Samples
from rkrl_lab.data.transitions import Transitions
from rkrl_lab.rollouts.evaluation import Evaluation
from rkrl_lab.search.judging import Judge, Turns, horizon, worst
from rkrl_lab.search.recipes import (
    BALANCED,
    COARSE,
    FINE,
    LADDERS,
    SMOOTH,
    Recipe,
    learned_metric,
    nudged,
    settings_in_turn,
)
from rkrl_lab.solver.newton import ConvergenceError
from rkrl_lab.solver.riccati import linear_model
from rkrl_lab.solver.table_choice import is_table

EPISODES, TABLE_EPISODES = 24, 500  # a table's steps are cheap, and its returns often 0 or 1
MOVES = 40
KEPT = 6  # fits that stay in memory


@dataclass(eq=False)
class Trial:
    round: int
    recipe: Recipe
    agent: RobustKBRL
    estimate: float = np.nan
    left_data: float = np.nan
    length: float = 0  # of an episode
    race: float = np.nan
    race_episodes: int = 0


class Round:
    """`samples` and `metrics` are the choices by name. The first samples are the whole log."""

    def __init__(
        self,
        number: int,
        samples: Mapping[str, Transitions],
        metrics: Mapping[str, str | ArrayLike],
        judge: Judge,
        rng: np.random.Generator,
    ) -> None:
        self.number, self.samples, self.metrics = number, samples, dict(metrics)
        self.judge, self.rng = judge, rng
        self.episode_seed, self.k_means_seed = rng.integers(2**32, size=2).tolist()
        self.trials: list[Trial] = []
        self._latest: dict[str, RobustKBRL] = {}
        self._distinct = {name: Samples(data).n_states for name, data in samples.items()}
        self._tried: list[Recipe] = []
        self.is_table, self.work = False, 0.0

    def ranking(self) -> list[Trial]:
        return sorted(self.trials, key=lambda trial: -trial.estimate)

    def tells_apart(self) -> bool:
        """False if every smoothed fit scored the same, short of perfect."""
        estimates = {trial.estimate for trial in self.trials if not np.isnan(trial.estimate)}
        return self.is_table or len(estimates) > 1 or self._is_settled()

    def run(self, first: Sequence[Recipe], work: float) -> Turns[None]:
        """Try `first` and the usual starts. Then climb from the best, until `work` is done."""
        logged = next(iter(self.samples))
        samples = Samples(self.samples[logged])
        if is_table(samples)[0]:
            self.is_table = True
            for beta in LADDERS["beta"]:
                yield from self.attempt(Recipe(logged, "table", {"beta": beta, "gamma": 0.99}))
            for gamma in LADDERS["gamma"]:
                yield from self.attempt(self.ranking()[0].recipe.changed(gamma=gamma))
            return

        with suppress(ValueError):  # it fits only a nearly linear system, and then wins ties
            linear_model(samples)
            self.metrics = {"riccati": "riccati"} | self.metrics
        pilot = self.fit(self._possible(Recipe(logged, "standardized", BALANCED)))
        learned = f"learned {self.number}" if self.number else "learned"
        self.metrics |= {learned: learned_metric(pilot, 1)}
        self.metrics |= {f"mildly {learned}": learned_metric(pilot, 0.5)}
        yield

        main = "completed" if "completed" in self.samples else logged
        starts = [Recipe(main, name, BALANCED) for name in self.metrics]
        for recipe in [*first, *starts, Recipe(main, learned, SMOOTH)]:
            yield from self.attempt(recipe)
        spare = len(self.samples) - 1
        for count, recipe in enumerate(self._further()):
            # Until some candidate stands out, the other samples get their turn too.
            if count >= (3 if self.tells_apart() else 3 + spare) and self.work > work:
                break
            yield from self.attempt(recipe)

    def _further(self) -> Iterator[Recipe]:
        """What to try next, each in the light of all before it."""
        one, other = (trial.recipe for trial in (self.ranking() * 2)[:2])
        for settings in (COARSE, SMOOTH, FINE):
            yield one._replace(settings=settings)
        for name in reversed([name for name in self.samples if name != one.samples]):
            yield self.ranking()[0].recipe._replace(samples=name)
        yield other._replace(settings=SMOOTH)
        yield other._replace(settings=FINE)

        names = settings_in_turn(3 * self.number)
        for move in range(MOVES):
            leader = self.ranking()[0]
            if move % 4 == 1:
                name = f"{leader.recipe.metric.partition(', ')[0]}, nudged {self.number}.{move}"
                self.metrics[name] = nudged(leader.agent.metric_.matrix, self.rng)
                yield leader.recipe._replace(metric=name)
            elif (name := next(names)) != "caution" or leader.recipe.samples != "completed":
                fresh = [new for new in leader.recipe.neighbours(name) if new not in self._tried]
                yield from (fresh[k] for k in self.rng.permutation(len(fresh))[:1])

    def attempt(self, recipe: Recipe) -> Turns[None]:
        recipe = self._possible(recipe)
        if recipe in self._tried or self._is_settled():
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
        results = yield from self.judge.play(agent, episodes, self.episode_seed)
        self.work += _work(agent.data_, results)
        result = worst(results)
        found = result.mean, result.unknown.mean(), result.steps.mean()
        self.trials.append(Trial(self.number, recipe, agent, *found))
        for beaten in self.ranking()[KEPT:]:
            beaten.agent = RobustKBRL()

    def _is_settled(self) -> bool:
        """Whether three candidates already collect the log's best reward at every step."""
        best = max(0, *(data.rewards.max() for data in self.samples.values()))
        perfect = best * max(horizon(s, self.judge.max_steps) for s in self.judge.systems)
        return sum(trial.estimate == perfect != 0 for trial in self.trials) >= 3

    def _possible(self, recipe: Recipe) -> Recipe:
        most = self._distinct[recipe.samples]
        is_too_many = recipe.settings.get("representatives", 0) > most
        return recipe.changed(representatives=most) if is_too_many else recipe

    def fit(self, recipe: Recipe) -> RobustKBRL:
        name, metric = recipe.samples, self.metrics.get(recipe.metric, "standardized")
        agent = RobustKBRL(metric=metric, random_state=self.k_means_seed)
        agent.set_params(**recipe.settings)
        if name in self._latest:
            self._latest[name] = self._latest[name].refit(**agent.get_params())
        else:
            with warnings.catch_warnings(action="ignore"):  # about a fit that may not win
                self._latest[name] = agent.fit(self.samples[name])
        return self._latest[name]


def _work(data: Transitions, results: Sequence[Evaluation]) -> float:
    """Roughly the seconds that a trial takes, from counts alone, so that the seed decides all."""
    searches = len(data) / 10 + sum(r.steps.sum() + 8 * r.steps.max() for r in results)
    return float(searches * (data.states.shape[1] + 2) / 120_000)
