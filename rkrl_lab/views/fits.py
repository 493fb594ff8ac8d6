"""One fit at every β, with what has been worked out from it."""

import time
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import partial

import gymnasium
import numpy as np

from rkrl_lab._types import Array
from rkrl_lab.agent.estimator import RobustKBRL
from rkrl_lab.estimates.score import fit_like
from rkrl_lab.estimates.simulator import LogSimulator
from rkrl_lab.rollouts.evaluation import Evaluation
from rkrl_lab.rollouts.mismatch import field_values
from rkrl_lab.rollouts.spaces import System
from rkrl_lab.views import episodes
from rkrl_lab.views.attacks import Attack, attack
from rkrl_lab.views.caches import Job, Memo
from rkrl_lab.views.episodes import CURVE_BETAS, EPISODES, Curve, Mismatches, Pairs, scoring
from rkrl_lab.views.grids import Grid
from rkrl_lab.views.names import Actions, describe_actions, state_name
from rkrl_lab.views.overview import Focus, RolloutView, ValueView
from rkrl_lab.views.problems import Problem
from rkrl_lab.views.replays import Footage, Replay, filming, replay
from rkrl_lab.views.slices import Slice, Surface, known_values, rounded

SOLVERS = ThreadPoolExecutor(2)  # the solver releases the GIL
KEPT_SAMPLES = 4_000_000  # each agent that acts holds a target for every sample
PATIENCE = 0.06  # seconds of scoring, after which an episode is played before the rest are done
Points = Mapping[float, tuple[float, System | None]]  # of a curve: the β and the system at each x


class Fits:
    """`values` works at once. `rollouts` gives only what the slow steps have found so far.

    Each slow step is short, and yields whether there is now more to see.
    """

    def __init__(self, agent: RobustKBRL, problem: Problem, plane: Slice | None = None) -> None:
        self.agent, self.problem, self.plane = agent, problem, plane
        self._agents = Memo[Future[RobustKBRL]](min(48, 6 + KEPT_SAMPLES // len(agent.data_)))
        self._surfaces, self._attacks = Memo[Surface](48), Memo[Attack](48)
        self._actions, self._doubts = Memo[Actions](1), Memo[list[str]](48)
        self._scorings, self._films = Memo[Job[Evaluation]](6), Memo[Job[Footage]](4)
        self._replays, self._early_episode = Memo[Replay](4), Memo[int](1)
        self._means, self._seeds = Memo[tuple[float, ...]](200), Memo[Future[list[float]]](200)
        self._half = Memo[RobustKBRL](1)

    def at(self, beta: float) -> RobustKBRL:
        return self.agent if beta == self.agent.beta_ else self._solving(beta).result()

    def prepare(self, *betas: float) -> None:
        """Start to solve at these, on the other core."""
        for beta in betas:
            if beta != self.agent.beta_:
                self._solving(beta)

    def _solving(self, beta: float) -> Future[RobustKBRL]:
        return self._agents.get(lambda: SOLVERS.submit(self.agent.refit, beta=beta), beta)

    def values(self, focus: Focus) -> ValueView:
        state, task, beta = np.array(focus.state), self.problem.task, focus.beta
        self.prepare(beta, 0)
        if not (self.plane and self.plane.serves(self.agent, focus.axes, state)):
            grid = self.problem.grid
            self.plane = Grid(self.agent, grid) if grid else Slice(self.agent, focus.axes, state)
        plane, angles = self.plane, self.problem.angles
        baseline, agent = self._surface(plane, self.at(0)), self.at(beta)
        make_attack = partial(attack, agent, plane, state, focus.action, angles)
        scene = task.scene(state[None]) if task and task.scene_is_map else None
        return ValueView(
            beta,
            plane,
            baseline,
            self._surface(plane, agent),
            [known_values(each, state[None])[0] for each in (self.at(0), agent) if plane.is_line],
            self._attacks.get(make_attack, beta, focus.state, focus.action, focus.axes),
            self._actions.get(partial(describe_actions, plane.data, task, plane), focus.axes),
            angles,
            scene.fixed if scene and focus.axes == (0, 1) else [],
        )

    def state_at(self, focus: Focus, x: float, y: float) -> Array | str:
        """The state at a point of the slice, in few digits. In a table, the nearest logged one."""
        plane = self.values(focus).plane
        spans = np.ptp(plane.limits, axis=1)
        if not plane.is_table:
            return plane.states_at(*map(rounded, (x, y), spans / 200))[0]
        cells = plane.states_at(plane.x, plane.y)[plane.coverage.ravel() > 0]
        states = cells if len(cells) else self.agent.representatives_
        gaps = abs(np.column_stack(plane.project(states)) - (x, y)) / spans
        state = states[gaps[:, : 2 - plane.is_line].sum(axis=1).argmin()]
        return state if plane.data.state_labels is None else state_name(plane.data, state)

    def _surface(self, plane: Slice, agent: RobustKBRL) -> Surface:
        return self._surfaces.get(lambda: plane.surface(agent), plane, agent.beta_)

    def rollouts(self, focus: Focus) -> RolloutView:
        sides = [self._scorings.find(beta, focus.system) for beta in (0, focus.beta)]
        started = [side for side in sides if side]
        pairs, doubts = None, list(self._doubts.find(focus.beta) or [])
        if sum(side.done for side in started) == 2:
            pairs = Pairs([side.result for side in started])
            doubts += pairs.runs[1].doubts
        jobs = [self._seeds.find(k, focus.beta, focus.system) for k in range(focus.data_seeds)]
        seeds = np.array([job.result() if job and job.done() else [np.nan] * 2 for job in jobs])
        system = self.problem.system
        return RolloutView(
            pairs,
            self._both_replays(focus, started) if len(started) == 2 else [],
            is_typical=focus.episode is None and pairs is not None,
            is_estimate=system is None or isinstance(system, LogSimulator),
            is_held_out=self.problem.fitting_half is not None,
            curves=[self._curve(points) for points in _beta_curves(focus)],
            seeds=seeds,
            doubts=doubts,
            none_because=self.problem.no_rollouts,
        )

    def score(self, focus: Focus) -> Iterator[bool]:
        """Both policies' episodes, and the report's doubts about a log or an environment."""
        if self.problem.trained is None:
            yield True
        else:
            sides = self._both_scorings(focus)
            early = time.perf_counter() + PATIENCE
            while not all(side.done for side in sides):
                for side in sides:
                    side.step()
                if play_now := time.perf_counter() > early:
                    runs, early = [side.result for side in sides], np.inf
                    self._early_episode.get(Pairs(runs).typical, *sides)
                yield play_now or all(side.done for side in sides)
        is_own = self.problem.task is None or isinstance(self.problem.task, LogSimulator)
        if is_own and self._doubts.find(focus.beta) is None:
            yield bool(self._doubts.get(lambda: self.at(focus.beta).report().doubts, focus.beta))

    def film(self, focus: Focus) -> Iterator[bool]:
        """After `score`, an environment's own pictures. They play while the rest are made."""
        if not self.problem.renders:
            return
        env, sides = self._system(focus.system), self._both_scorings(focus)
        assert isinstance(env, gymnasium.Env)
        episode = self._episode(focus, sides) or 0
        films = [
            self._films.get(partial(filming, env, s.result, episode), s, episode) for s in sides
        ]
        rounds = 0
        while not all(film.done for film in films):
            rounds += 1
            for film in films * 4:
                film.step()
            yield rounds.bit_count() == 1 or all(film.done for film in films)

    def trace_curves(self, focus: Focus) -> Iterator[bool]:
        """The return against β, and then the gain on each data seed."""
        if self.problem.trained is None:
            return
        yield from self._trace(_beta_curves(focus)[::-1])
        task, system = self._system(None), self._system(focus.system)
        for seed in range(focus.data_seeds):  # on the other core, or a fit would hold up a slider
            work = partial(episodes.seed_returns, self.at(focus.beta), task, system, seed)
            job = self._seeds.get(partial(SOLVERS.submit, work), seed, focus.beta, focus.system)
            while wait([job], PATIENCE / 4).not_done:
                yield False
            yield True

    def mismatches(self, beta: float, field: str) -> Mismatches:
        both = self._mismatch_curves(beta, field)
        curves, trained = [*map(self._curve, both)], getattr(self.problem.task, field)
        is_complete = all(curve.is_complete for curve in curves)
        return Mismatches(beta, field, trained, [*both[0]], curves, is_complete)

    def trace_mismatches(self, beta: float, field: str) -> Iterator[bool]:
        return self._trace(self._mismatch_curves(beta, field))

    def _mismatch_curves(self, beta: float, field: str) -> list[Points]:
        assert self.problem.task
        values = field_values(self.problem.task, field)
        return [{x: (b, self.problem.mismatched(field, x)) for x in values} for b in (0, beta)]

    def _curve(self, points: Points) -> Curve:
        rows = [(x, *score) for x in sorted(points) if (score := self._means.find(*points[x]))]
        x, means, margins = np.reshape(rows, (-1, 3)).T
        return Curve(x, means, margins, len(rows) == len(points))

    def _trace(self, curves: list[Points]) -> Iterator[bool]:
        for beta, system in (point for points in curves for point in points.values()):
            if not self._means.find(beta, system):
                job = self._scorings.find(beta, system)
                job = job or scoring(self._player(beta), self._system(system), traces=1)
                while not job.done:
                    job.step()
                    yield False
                self._means.get(partial(tuple, [job.result.mean, job.result.margin]), beta, system)
                yield True

    def _system(self, system: System | None) -> System:
        system = self.problem.trained if system is None else system
        assert system is not None
        return system

    def _both_scorings(self, focus: Focus) -> list[Job[Evaluation]]:
        def start(beta: float) -> Job[Evaluation]:
            return scoring(self._player(beta), self._system(focus.system), traces=EPISODES)

        return [self._scorings.get(partial(start, b), b, focus.system) for b in (0, focus.beta)]

    def _player(self, beta: float) -> RobustKBRL:
        """The agent that is scored. It must not have seen the rows that simulate its world."""
        if (half := self.problem.fitting_half) is None:
            return self.at(beta)
        return self._half.get(lambda: fit_like(self.at(0), half)).refit(beta=beta)

    def _episode(self, focus: Focus, sides: list[Job[Evaluation]]) -> int | None:
        if focus.episode is not None:
            return focus.episode
        if all(side.done for side in sides):
            return Pairs([side.result for side in sides]).typical()
        return self._early_episode.find(*sides)

    def _both_replays(self, focus: Focus, sides: list[Job[Evaluation]]) -> list[Replay]:
        episode, replays = self._episode(focus, sides), []
        for beta, side in zip((0, focus.beta), sides, strict=True):
            film = self._films.find(side, episode)
            footage = film.result if film else None
            if episode is None or not side.result.traces[episode]:
                return []
            if self.problem.renders and not (footage and footage.pictures):
                return []
            agent, system = self.at(beta), self._system(focus.system)
            make = partial(replay, agent, system, side.result, episode, footage)
            progress = len(side.result.traces[episode]), side.done, footage and footage.steps
            replays.append(self._replays.get(make, side, episode, progress))
        return replays


def _beta_curves(focus: Focus) -> list[Points]:
    """In training, and under the mismatch if any. The last also passes through the β on show."""
    tested: Points = {beta: (beta, focus.system) for beta in (focus.beta, *CURVE_BETAS)}
    trained: Points = {beta: (beta, None) for beta in CURVE_BETAS}
    return [tested] if focus.system is None else [trained, tested]
