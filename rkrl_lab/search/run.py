"""autofit's plan: gather samples, try changes to the default agent, race the best, and score."""

import copy
import warnings
from collections.abc import Iterator
from itertools import chain

import gymnasium
import numpy as np
import pandas as pd

from rkrl_lab import _checks
from rkrl_lab.agent.estimator import RobustKBRL
from rkrl_lab.data.transitions import Transitions
from rkrl_lab.estimates.score import estimating
from rkrl_lab.estimates.simulator import LogSimulator
from rkrl_lab.rollouts.collection import collect
from rkrl_lab.rollouts.evaluation import Evaluation
from rkrl_lab.rollouts.spaces import System
from rkrl_lab.search.candidates import BETAS, SMOOTHER, Candidate, proposals
from rkrl_lab.search.exploring import Explorer, completed
from rkrl_lab.search.judging import Budget, Judge, Turns, clearly_better, horizon
from rkrl_lab.search.sources import Source, Systems, checked_systems
from rkrl_lab.solver.newton import ConvergenceError
from rkrl_lab.tasks import Task
from rkrl_lab.tasks.defaults import default_agent

STEPS = 150_000
EXPLORING, FOLLOWING, RACING, SCORING = 0.3, 0.1, 0.4, 0.1  # shares; following comes twice
TRIAL_STEPS, TRIAL_EPISODES = 3000, 24  # a candidate's first test has at least so many of each
FINALISTS = 3
SHOWN = ["beta", "gamma", "caution", "representatives", "value_bandwidth_scale"]
SHOWN += ["model_neighbors", "value_neighbors"]


class Search:
    """`autofit` in short turns, for a caller that must stay responsive: iterate over it.

    Between turns, `done` is the share of the work behind it, `stage` says what it is doing, and
    `result()` gives the best agent so far, once `best` is not None.
    """

    propose = staticmethod(proposals)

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
        self.source, self.max_steps, self.budget = source, max_steps, Budget(steps)
        self.rng = np.random.default_rng(seed)
        self.systems = checked_systems(source, systems)
        own = [source] if isinstance(source, gymnasium.Env) else []
        cost = max(Judge(some, max_steps, self.budget).cost for some in (self.systems, own))
        least = max(1000, 20 * cost) if cost else 0
        if steps < least:
            raise ValueError(
                f"steps={steps:,} is too few: episodes this long take {least:,}. "
                "Raise steps, or lower max_steps."
            )
        self.stage, self.done, self.has_luck = "starting", 0.0, False
        self.tried: list[Candidate] = []
        self.best: Candidate | None = None
        self.score: Evaluation | None = None
        self._turns = self._run()

    def __iter__(self) -> Iterator[None]:
        return self._turns

    def result(self) -> RobustKBRL:
        if self.best is None:
            raise ValueError("No candidate has been judged yet.")
        table = pd.DataFrame(
            {key: c.row[key] for key in ("round", "change", "metric")}
            | {"samples": "completed" if c.completed else "logged"}
            | {name: value for name, value in c.settings.items() if name in SHOWN}
            | {key: c.row.get(key, np.nan) for key in ("estimate", "left_data", "race")}
            | {"race_episodes": c.row.get("race_episodes", 0), "chosen": c is self.best}
            for c in self.tried
        )
        table.attrs["steps"] = self.budget.spent
        agent = copy.copy(self.best.fit())
        agent.__dict__.update(search_=table, score_=self.score)
        return agent

    def doubts(self) -> list[str]:
        """Why the choice or its score may mean little."""
        if self.score is None or self.best is None:
            return []
        doubts = list(self.score.doubts)
        if (left := self.score.unknown.mean()) > 0.25:
            doubts.append(f"{left:.0%} of the best agent's runs left the data, and are guesses.")
        data = self.best.base.data_
        if np.ptp(data.rewards) == 0 and not data.terminated.any():
            doubts.append(
                "Every candidate scored the same, so the search chose nothing: "
                "the samples never reach a reward or an ending."
            )
        return doubts

    def _run(self) -> Turns[None]:
        source = self.source
        if isinstance(source, Transitions):
            source = LogSimulator(source, max_steps=self.max_steps)
        elif isinstance(source, LogSimulator) and self.max_steps:
            source = source.lasting(self.max_steps)
        if isinstance(source, LogSimulator):
            data = source.data
        else:
            data = yield from self._gather(source)
        field, episodes = yield from self._tune(data, source, thorough=True, until=0.55)

        self.stage = "racing the best"
        judge = self._judge(source)
        yield from self._race(field, judge, (10 if judge.cost else 3) * episodes)

        self.stage, self.done = "scoring the winner", 0.7
        agent = self.result()
        if isinstance(source, LogSimulator) and not self.systems:
            for score in estimating(agent, source, self._seed()):
                self.score = score
                yield
        else:
            judge = Judge(self.systems or [source], self.max_steps, self.budget)
            policies, steps = [agent.predict] * len(judge.systems), int(SCORING * self.budget.total)
            (runs,) = yield from judge.play([policies], 2 * episodes, self._seed(), steps)
            self.score = min(runs, key=lambda run: run.mean)
        self.done = 1.0

    def _gather(self, system: System) -> Turns[Transitions]:
        """Samples at random, and then twice more under the best policy so far."""
        self.stage, steps = "exploring", self.budget.total
        if isinstance(system, Task):
            data = collect(system, seed=self._seed())
        else:
            explorer = Explorer(system, self.max_steps, self.budget, self.rng)
            data = yield from explorer.explore(int(EXPLORING * steps))
        for until in (0.15, 0.3):
            yield from self._tune(data, system, thorough=False, until=until)
            self.stage, agent = "gathering under the best policy", self.result()
            if isinstance(system, Task):
                count = max(1, system.n_samples // 2)
                more = collect(system, count, agent, self._seed(), max_steps=self.max_steps)
            else:
                more = yield from explorer.follow(agent, int(FOLLOWING * steps))
            data = Transitions.concat([data, more])
        return data

    def _tune(
        self, data: Transitions, source: System, thorough: bool, until: float
    ) -> Turns[tuple[list[Candidate], int]]:
        """Climb from the default agent. The result is that and all tried, and their episodes."""
        self.stage, seed = "trying settings", self._seed()
        limit = horizon(source, self.max_steps)
        log = source if isinstance(source, LogSimulator) else LogSimulator(data, None, limit)
        model = source if isinstance(source, Task) else log
        judge, self.has_luck = self._judge(model), log.has_luck
        if judge.cost:  # real steps are kept for the race
            judge = self._judge(model, with_systems=False)
        episodes = max(TRIAL_EPISODES, int(TRIAL_STEPS / log.typical_length))
        episodes //= 2 if judge.held_out else 1
        row = {"round": self.best.row["round"] + 1 if self.best else 0, "change": "default"}
        with warnings.catch_warnings(action="ignore"):
            agent = default_agent(model).fit(data)
        metric = agent.metric if isinstance(agent.metric, str) else "the task's"
        field: list[Candidate] = []

        def best() -> Candidate:
            return max(field, key=lambda candidate: candidate.row["estimate"])

        can_complete = thorough and model is not source and not (log.has_luck or agent.is_table_)
        more = (yield from completed(log, self.rng)) if can_complete else None
        changes = self.propose(best, model.metrics(), log.has_luck, thorough, more)
        wary = (best().changed("warier", beta=beta) for beta in BETAS if self.systems)
        for candidate in chain([Candidate(agent, row | {"metric": metric})], changes, wary):
            try:
                policies = judge.policies(candidate)
            except (ValueError, ConvergenceError):  # this change does not suit these samples
                if not candidate.changes:
                    raise
                continue
            (runs,) = yield from judge.play([policies], episodes, seed)
            candidate.row["estimate"] = judge.worth(runs).mean()
            candidate.row["left_data"] = np.mean([run.unknown.mean() for run in runs])
            field.append(candidate)
            self.tried.append(candidate)
            self.best = best()
            self.done += (until - self.done) / 8
            if 0 < data.rewards.max() * limit <= candidate.row["estimate"]:
                break  # the best reward at every step
        return field, episodes

    def _race(self, field: list[Candidate], judge: Judge, episodes: int) -> Turns[None]:
        """Play new episodes. Under noise, only a clearly better finalist takes the place."""
        default, *others = field
        ahead = [c for c in others if c.row["estimate"] > default.row["estimate"]]
        ranked = sorted(ahead, key=lambda candidate: -candidate.row["estimate"])
        # The simulator cannot judge a change of system, nor samples of its own making.
        always = (SMOOTHER, "warier", "completed") if judge.cost else (SMOOTHER,)
        untested = [c for c in others if c.row["change"] in always]
        field = list(dict.fromkeys([default, *ranked[:FINALISTS], *untested]))
        self.best, steps = default, int(RACING * self.budget.total)
        field = field[: steps // judge.cost if judge.cost else None]
        if len(field) == 1:
            return
        entrants = list(map(judge.policies, field))
        results = yield from judge.play(entrants, episodes, self._seed(), steps)
        returns = dict(zip(field, map(judge.worth, results), strict=True))
        for candidate, played in returns.items():
            candidate.row |= {"race": played.mean(), "race_episodes": len(played)}

        holder = next((c for c in field if c.row["change"] == SMOOTHER), default)
        if self.has_luck:
            field = [c for c in field if clearly_better(returns[c], returns[holder])]
        self.best = max(field, key=lambda candidate: candidate.row["race"], default=holder)

    def _judge(self, source: System, with_systems: bool = True) -> Judge:
        if self.systems and with_systems:
            return Judge(self.systems, self.max_steps, self.budget)
        # With no noise to learn by heart, a log can judge the very agent that it would give.
        if isinstance(source, LogSimulator) and source.has_luck:
            return Judge(source.split(self._seed()), self.max_steps, self.budget, held_out=True)
        return Judge([source], self.max_steps, self.budget)

    def _seed(self) -> int:
        return int(self.rng.integers(2**32))
