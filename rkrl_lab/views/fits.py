"""One fit at every β, with what has been worked out from it."""

import dataclasses
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial

import gymnasium
import numpy as np

from rkrl_lab._types import Array
from rkrl_lab.agent.estimator import RobustKBRL
from rkrl_lab.agent.queries import FixedStates
from rkrl_lab.estimates.simulator import LogSimulator
from rkrl_lab.rollouts.mismatch import field_values
from rkrl_lab.rollouts.spaces import System
from rkrl_lab.views.actions import describe_actions
from rkrl_lab.views.attacks import Attack, attack
from rkrl_lab.views.episodes import (
    CURVE_BETAS,
    EPISODES,
    Mismatches,
    Pairs,
    Scores,
    Scoring,
    curve,
    typical_episode,
)
from rkrl_lab.views.memo import Memo
from rkrl_lab.views.overview import Focus, Rollouts, Values
from rkrl_lab.views.problems import Problem
from rkrl_lab.views.replays import Filming, Replay, replay
from rkrl_lab.views.slices import Slice, Surface, rounded

SOLVERS = ThreadPoolExecutor(2)  # the solver releases the GIL
KEPT_SAMPLES = 4_000_000  # each agent that acts holds a target for every sample
PATIENCE = 0.06  # seconds of scoring, after which an episode is played before the rest are done


class Fits:
    """`values` works at once. `rollouts` gives only what the slow steps have found so far.

    Each slow step is short, and yields whether there is now more to see.
    """

    def __init__(self, agent: RobustKBRL, problem: Problem, plane: Slice | None = None) -> None:
        self.agent, self.problem, self.plane = agent, problem, plane
        self.actions = describe_actions(agent.data_, problem.task)
        self._agents = Memo[Future[RobustKBRL]](min(48, 6 + KEPT_SAMPLES // len(agent.data_)))
        self._surfaces, self._attacks = Memo[Surface](48), Memo[Attack](48)
        self._lowest, self._doubts = Memo[float](1), Memo[list[str]](48)
        self._scorings, self._films = Memo[Scoring](6), Memo[Filming](4)
        self._replays, self._early_episode = Memo[Replay](4), Memo[int](1)
        self._curves = Memo[Scores](6)

    def at(self, beta: float) -> RobustKBRL:
        if beta == self.agent.beta:
            return self.agent
        return self._solving(beta).result()

    def prepare(self, *betas: float) -> None:
        """Start to solve at these, on the other core."""
        for beta in betas:
            if beta != self.agent.beta:
                self._solving(beta)

    def _solving(self, beta: float) -> Future[RobustKBRL]:
        return self._agents.get(lambda: SOLVERS.submit(self.agent.refit, beta=beta), beta)

    def values(self, focus: Focus) -> Values:
        state, task, beta = np.array(focus.state), self.problem.task, focus.beta
        self.prepare(beta, 0, 2)
        if not (self.plane and self.plane.serves(self.agent, focus.axes, state)):
            self.plane = Slice(self.agent, focus.axes, state, self.plane)
        plane = self.plane
        baseline, agent = self._surface(plane, self.at(0)), self.at(beta)
        make_attack = partial(attack, agent, state, focus.action, self.problem.angles)
        attacked = self._attacks.get(make_attack, beta, focus.state, focus.action)
        robust = self._surface(plane, agent)
        # Values fall as β rises, so β = 0 and β = 2 bracket every surface that a drag can show.
        lowest = self._lowest.get(lambda: np.fmin.reduce(plane.values(self.at(2)), None), plane)
        here = FixedStates(self.agent, state)
        scene = task.scene(state[None]) if task and task.scene_is_map else None
        return Values(
            beta,
            plane,
            baseline,
            robust,
            lowest,
            (here.value(self.at(0))[0], here.value(agent)[0]),
            attacked,
            self.actions,
            self.problem.angles,
            scene.fixed if scene and focus.axes == (0, 1) else [],
        )

    def state_at(self, focus: Focus, x: float, y: float) -> Array:
        """The state at a point of the slice, in few digits. In a table, the nearest one."""
        plane = self.values(focus).plane
        if plane.is_table:
            cells = plane.states_at(plane.x, plane.y)[plane.coverage.ravel() > 0]
            states = cells if len(cells) else self.agent.representatives_
            gaps = abs(states - plane.states_at(x, y))[:, plane.axes] / np.ptp(plane.limits, axis=1)
            return states[gaps[:, : 2 - plane.is_line].sum(axis=1).argmin()]
        return plane.states_at(*map(rounded, (x, y), np.ptp(plane.limits, axis=1) / 200))[0]

    def _surface(self, plane: Slice, agent: RobustKBRL) -> Surface:
        return self._surfaces.get(lambda: plane.surface(agent), plane, float(agent.beta))

    def rollouts(self, focus: Focus) -> Rollouts:
        sides = [self._scorings.find(beta, focus.system) for beta in (0, focus.beta)]
        started = [side for side in sides if side]
        pairs, doubts = None, list(self._doubts.find(focus.beta) or [])
        if sum(side.done for side in started) == 2:
            pairs = Pairs([side.result for side in started])
            doubts += pairs.runs[1].doubts
        curves = [curve(self._curves.find(system) or {}) for system in self._curve_systems(focus)]
        replays = self._both_replays(focus, started) if len(started) == 2 else []
        is_typical = focus.episode is None and pairs is not None
        system = self.problem.system if focus.system is None else focus.system
        is_estimate = system is None or isinstance(system, LogSimulator)
        return Rollouts(
            pairs, replays, is_typical, is_estimate, curves, doubts, self.problem.no_rollouts
        )

    def score(self, focus: Focus) -> Iterator[bool]:
        """Both policies' episodes, and the report's doubts about a log or an environment."""
        if self.problem.trained is None:
            yield True
        else:
            sides = [self._scoring(beta, focus.system) for beta in (0, focus.beta)]
            early = time.perf_counter() + PATIENCE
            while not all(side.done for side in sides):
                for side in sides:
                    side.step()
                if play_now := time.perf_counter() > early:
                    runs, early = [side.result for side in sides], np.inf
                    self._early_episode.get(partial(typical_episode, runs), *sides)
                yield play_now or all(side.done for side in sides)
        is_own = self.problem.task is None or isinstance(self.problem.task, LogSimulator)
        if is_own and self._doubts.find(focus.beta) is None:
            yield bool(self._doubts.get(lambda: self.at(focus.beta).report().doubts, focus.beta))

    def film(self, focus: Focus) -> Iterator[bool]:
        """After `score`, an environment's own pictures. They play while the rest are made."""
        if not self.problem.renders:
            return
        env, betas = self._system(focus.system), (0, focus.beta)
        assert isinstance(env, gymnasium.Env)
        sides = [self._scoring(beta, focus.system) for beta in betas]
        episode = self._episode(focus, sides) or 0
        films = [
            self._films.get(partial(Filming, env, s.result, episode), s, episode) for s in sides
        ]
        rounds = 0
        while not all(film.done for film in films):
            rounds += 1
            for film in films * 4:
                film.step()
            yield rounds.bit_count() == 1 or all(film.done for film in films)

    def trace_curves(self, focus: Focus) -> Iterator[bool]:
        if self.problem.trained is None:
            return
        for beta in CURVE_BETAS:
            for system in self._curve_systems(focus):
                scores = self._curves.get(dict, system)
                if beta not in scores:
                    scoring = self._scorings.find(beta, system)
                    scoring = scoring or Scoring(self.at(beta), self._system(system), traces=1)
                    yield from _add_score(scores, beta, scoring)

    def mismatches(self, beta: float, field: str) -> Mismatches:
        task = self.problem.task
        assert task is not None
        values = field_values(task, field)
        curves = [curve(self._curves.find(each, field) or {}) for each in (0, beta)]
        is_complete = all(len(each.x) == len(values) for each in curves)
        trained = getattr(task, field)
        return Mismatches(beta, field, trained, (values[0], values[-1]), curves, is_complete)

    def trace_mismatches(self, beta: float, field: str) -> Iterator[bool]:
        task = self.problem.task
        assert task is not None
        for value in field_values(task, field):
            for each in (0, beta):
                scores = self._curves.get(dict, each, field)
                if value not in scores:
                    system = dataclasses.replace(task, **{field: value})
                    yield from _add_score(scores, value, Scoring(self.at(each), system, traces=1))

    def _curve_systems(self, focus: Focus) -> list[System | None]:
        return [None] if focus.system is None else [None, focus.system]

    def _system(self, system: System | None) -> System:
        system = self.problem.trained if system is None else system
        assert system is not None
        return system

    def _scoring(self, beta: float, system: System | None) -> Scoring:
        return self._scorings.get(
            lambda: Scoring(self.at(beta), self._system(system), EPISODES), beta, system
        )

    def _episode(self, focus: Focus, sides: list[Scoring]) -> int | None:
        if focus.episode is not None:
            return focus.episode
        if all(side.done for side in sides):
            return typical_episode([side.result for side in sides])
        return self._early_episode.find(*sides)

    def _both_replays(self, focus: Focus, sides: list[Scoring]) -> list[Replay]:
        episode, replays = self._episode(focus, sides), []
        for beta, side in zip((0, focus.beta), sides, strict=True):
            film = self._films.find(side, episode)
            if episode is None or not side.result.traces[episode]:
                return []
            if self.problem.renders and not (film and film.pictures):
                return []
            agent, system = self.at(beta), self._system(focus.system)
            make = partial(replay, agent, system, side.result, episode, film)
            progress = len(side.result.traces[episode]), side.done, film.steps if film else 0
            replays.append(self._replays.get(make, side, episode, progress))
        return replays


def _add_score(scores: Scores, x: float, scoring: Scoring) -> Iterator[bool]:
    while not scoring.done:
        scoring.step()
        yield False
    scores[x] = scoring.result.mean, scoring.result.margin
    yield True
