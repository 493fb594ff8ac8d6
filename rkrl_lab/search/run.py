"""autofit's plan: gather and tune in rounds, race the best, and score the winner afresh."""

import copy
from collections.abc import Iterator, Mapping, Sequence

import gymnasium
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rkrl_lab import _checks
from rkrl_lab.agent.estimator import RobustKBRL
from rkrl_lab.data.transitions import Transitions
from rkrl_lab.estimates.score import estimating
from rkrl_lab.estimates.simulator import LogSimulator
from rkrl_lab.rollouts.collection import collect
from rkrl_lab.rollouts.evaluation import Evaluation
from rkrl_lab.rollouts.spaces import System, action_range, state_width
from rkrl_lab.search.exploring import Explorer, completed
from rkrl_lab.search.judging import Budget, Judge, Turns, horizon, worst
from rkrl_lab.search.recipes import LADDERS, recipe_of
from rkrl_lab.search.tuning import KEPT, Round, Trial
from rkrl_lab.tasks import Task
from rkrl_lab.tasks.defaults import default_agent

Source = Transitions | System
Systems = Mapping[str, System] | Sequence[System]

STEPS = 150_000
EXPLORING, FOLLOWING = 0.3, 0.08  # shares of the steps: at random, and in each later round
LOG_WORK, ROUND_WORK = 6, (1, 3, 9)  # in the units of `Round.work`
HEATS = (24, 40, 48)  # episodes of about 120 steps: up to twice as many short ones, or half
FINAL_EPISODES = 50


class Search:
    """`autofit` in short turns, for a caller that must stay responsive: iterate over it.

    Between turns, `done` is the share of the work behind it, `stage` says what it is doing, and
    `result()` gives the best agent so far, once `best` is not None.
    """

    def __init__(
        self,
        source: Source,
        seed: int = 0,
        systems: Systems | None = None,
        *,
        max_steps: int | None = None,
        steps: int = STEPS,
    ) -> None:
        _checks.check_count("seed", seed, least=0)
        _checks.check_count("steps", steps)
        if max_steps is not None:
            _checks.check_count("max_steps", max_steps)
        if not isinstance(source, Transitions | Task | gymnasium.Env):
            raise TypeError(
                "source must be Transitions, a task or a Gymnasium environment, not "
                f"{type(source).__name__}. For a file or a table, use Transitions.from_csv or "
                "Transitions.from_frame."
            )
        self.source, self.max_steps, self.budget = source, max_steps, Budget(steps)
        self.rng = np.random.default_rng(seed)
        self.systems = _as_list(systems)
        own = [source] if isinstance(source, gymnasium.Env) else []
        _check_alike(source, self.systems)
        cost = max(self._judge(self.systems).cost, self._judge(own).cost)
        least = max(1000, 20 * cost) if cost else 0
        if steps < least:
            raise ValueError(
                f"steps={steps:,} is too few: episodes this long take {least:,}. "
                "Raise steps, or lower max_steps."
            )
        self.stage, self.done = "starting", 0.0
        self.rounds: list[Round] = []
        self.winner: Trial | None = None
        self.score: Evaluation | None = None
        self._turns = self._run()

    def __iter__(self) -> Iterator[None]:
        return self._turns

    @property
    def best(self) -> Trial | None:
        leaders = [trial for round_ in self.rounds for trial in round_.ranking()[:1]]
        return self.winner or (leaders[-1] if leaders else None)

    def result(self) -> RobustKBRL:
        if (best := self.best) is None:
            raise ValueError("No candidate has been judged yet.")
        rows = [
            {"round": trial.round, "samples": trial.recipe.samples, "metric": trial.recipe.metric}
            | {**trial.recipe.settings, "estimate": trial.estimate, "left_data": trial.left_data}
            | {"race": trial.race, "race_episodes": trial.race_episodes, "chosen": trial is best}
            for round_ in self.rounds
            for trial in round_.trials
        ]
        agent = copy.copy(best.agent)
        table = pd.DataFrame(rows)
        table.attrs["steps"] = self.budget.spent
        vars(agent).update(search_=table, score_=self.score)
        return agent

    def doubts(self) -> list[str]:
        """Why the choice or its score may mean little."""
        if self.score is None:
            return []
        doubts, left = list(self.score.doubts), self.score.unknown
        if not self.rounds[-1].tells_apart():
            doubts.append(
                "Every candidate scored the same, so the search chose nothing. Perhaps the "
                "samples never reach a reward or an ending."
            )
        if left.mean() > 0.25:
            doubts.append(
                f"{left.sum()} of {len(left)} runs of the best agent left the data, and count as "
                "the worst case: the log cannot say how good this policy is."
            )
        return doubts

    def _run(self) -> Turns[None]:
        source = self.source
        if isinstance(source, Transitions):
            source = LogSimulator(source, max_steps=self.max_steps)
            yield
        choosing = scoring = source
        if isinstance(source, LogSimulator):
            yield from self._tune({"logged": source.data}, choosing, LOG_WORK, 0.8)
        elif isinstance(source, Task):
            yield from self._learn_in_task(source)
        else:
            yield from self._learn_in_environment(source)

        self.stage = "racing the best"
        judge = self._judge(self.systems or [choosing])
        for_score = min(FINAL_EPISODES * judge.cost, self.budget.left // 4)
        yield from self._race(judge, self.budget.left - for_score)

        self.stage, self.done = "scoring the winner", 0.95
        if isinstance(source, LogSimulator) and not self.systems:
            self.score, self.done = (yield from estimating(self.result(), source, self._seed())), 1
            return
        judge = self._judge(self.systems or [scoring])
        episodes = judge.affords(FINAL_EPISODES, self.budget.left)
        self.score = worst((yield from judge.play(self.result(), episodes, self._seed())))
        self.done = 1.0

    def _learn_in_task(self, task: Task) -> Turns[None]:
        data = collect(task, seed=self._seed())
        for number, work in enumerate(ROUND_WORK):
            if number:
                self.stage, count = "gathering under the best policy", max(1, task.n_samples // 2)
                more = collect(task, count, self.result(), self._seed(), max_steps=self.max_steps)
                data = Transitions.concat([data, more])
                yield
            yield from self._tune({"logged": data}, task, work, 0.8 / len(ROUND_WORK))

    def _learn_in_environment(self, env: gymnasium.Env) -> Turns[None]:
        explorer, steps = Explorer(env, self.max_steps, self.budget, self.rng), self.budget.total
        self.stage = "exploring"
        logs = [(yield from explorer.explore(int(EXPLORING * steps)))]
        for number, work in enumerate(ROUND_WORK):
            self.done += 0.3 / len(ROUND_WORK)
            if number and self.rounds[-1].tells_apart():
                self.stage = "gathering under the best policy"
                logs.append((yield from explorer.follow(self.result(), int(FOLLOWING * steps))))
            elif number:  # no policy is worth following yet
                self.stage = "exploring"
                logs.append((yield from explorer.explore(int(FOLLOWING * steps))))
            samples = {"logged": Transitions.concat(logs)}
            simulator = LogSimulator(samples["logged"], max_steps=horizon(env, self.max_steps))
            if not explorer.is_table:
                samples["completed"] = yield from completed(simulator, self.rng)
                if number:
                    samples["followed"] = Transitions.concat(logs[1:])
            yield from self._tune(samples, simulator, work, 0.5 / len(ROUND_WORK))

    def _tune(
        self, samples: dict[str, Transitions], model: Task, work: float, share: float
    ) -> Turns[None]:
        """Add a round, judged on `systems` if their steps are free, and otherwise on `model`."""
        judge = self._judge(self.systems)
        if judge.cost or not self.systems:
            judge = self._judge([model])
        metrics: dict[str, str | ArrayLike] = {"standardized": "standardized", **model.metrics()}
        first = []
        if not self.rounds and model.agent_settings():
            own = default_agent(model)
            first, metrics["the task's"] = [recipe_of(own, "logged", "the task's")], own.metric
        elif self.rounds and not self.rounds[-1].is_table:  # the leader runs on the new samples
            first = [self.rounds[-1].ranking()[0].recipe]
            metrics[first[0].metric] = self.rounds[-1].metrics[first[0].metric]
        self.rounds.append(round_ := Round(len(self.rounds), samples, metrics, judge, self.rng))
        self.stage, before = "trying settings", self.done
        for _ in round_.run(first, work):
            self.done = before + share * min(1, round_.work / work)
            yield
        self.done = before + share

    def _race(self, judge: Judge, steps: int) -> Turns[None]:
        last = self.rounds[-1]
        field = last.ranking()[: 4 if sum(len(r.trials) for r in self.rounds) < 18 else KEPT]
        if not last.is_table:
            field += [round_.ranking()[0] for round_ in self.rounds[:-1]]
        elif not self.systems:  # a table's trials played more episodes than a race would
            field = field[:1]
        if self.systems and judge.cost:  # no trial has met these systems, where β may pay
            for beta in LADDERS["beta"][2:]:
                recipe = field[0].recipe.changed(beta=beta)
                if recipe not in [trial.recipe for trial in field]:
                    field.append(Trial(last.number, recipe, field[0].agent.refit(beta=beta)))
                    yield
        agents = [trial.agent for trial in field]
        heats = [int(n * np.clip(120 / field[0].length, 0.5, 2)) for n in HEATS]
        winner, returns = yield from judge.race(agents, heats, steps, self._seed())
        for trial, played in zip(field, returns, strict=True):
            if played.size:
                trial.race, trial.race_episodes = played.mean(axis=1).min(), played.shape[1]
            if np.isnan(trial.estimate):
                last.trials.append(trial)
        self.winner = field[winner]

    def _judge(self, systems: Sequence[System]) -> Judge:
        return Judge(systems, self.max_steps, self.budget)

    def _seed(self) -> int:
        return int(self.rng.integers(2**32))


def _as_list(systems: Systems | None) -> list[System]:
    if systems is None:
        return []
    if not isinstance(systems, Mapping | list | tuple) or not systems:
        raise ValueError("systems must be a dict or list of one or more tasks or environments.")
    return list(systems.values() if isinstance(systems, Mapping) else systems)


def _check_alike(source: Source, systems: Sequence[System]) -> None:
    """Refuse now a system that would otherwise fail only at the end of the search."""

    def describe(thing: Source) -> tuple[int, list[object]]:
        if isinstance(thing, Transitions | Task):
            return len(thing.state_names), thing.action_labels.tolist()
        actions = action_range(thing)
        return state_width(thing), list(actions)

    width, actions = describe(source)
    for system in systems:
        if isinstance(system, Transitions):
            raise TypeError("To test on a log, put rk.LogSimulator(log) in systems.")
        columns, labels = describe(system)
        names = system.action_names if isinstance(system, Task) else ()
        if columns != width or not set(actions) <= {*labels, *names}:
            raise ValueError(
                f"The source has {width} columns and the actions {actions}, but one of the "
                f"systems has {columns} and {labels}."
            )
