"""The owner of all that a panel keeps between one picture and the next."""

import dataclasses
import warnings
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from rkrl_lab.agent.estimator import RobustKBRL
from rkrl_lab.data.transitions import Transitions
from rkrl_lab.rollouts.collection import collect
from rkrl_lab.search.run import Search
from rkrl_lab.tasks import View
from rkrl_lab.views.caches import Memo
from rkrl_lab.views.fits import Fits
from rkrl_lab.views.grids import Grid, check_shape
from rkrl_lab.views.names import describe_actions
from rkrl_lab.views.problems import Problem, own_copy
from rkrl_lab.views.slices import rounded

CHOSEN = ("beta", "model_neighbors", "caution")  # unless they are given


@dataclasses.dataclass(frozen=True, eq=False)
class Opening:
    """A problem at its own settings."""

    problem: Problem
    data: Transitions
    representatives: int
    is_table: bool
    parameters: dict[str, Any]  # the agent's, with what it chose from the data in place of None
    view: View
    action_names: list[str]


class Workbench:
    """Every answer depends on the arguments alone. What is kept only makes it faster."""

    def __init__(self) -> None:
        self._named, self._data = Memo[Problem](4), Memo[Transitions](2)
        self._distinct = Memo[int](8)
        self._plain_fits, self._fits = Memo[RobustKBRL](1), Memo[Fits](1)
        self._openings, self._tuned = Memo[Opening](4), Memo[Problem](1)
        self._searches = Memo[Search](1)
        self._last: Fits | None = None

    def named(self, name: str) -> Problem:
        return self._named.get(lambda: Problem(name), name)

    def data(self, problem: Problem, n_samples: int, seed: int) -> Transitions:
        if problem.log is not None:
            return problem.log
        assert problem.system is not None
        make = partial(collect, problem.system, n_samples, seed=seed)
        return self._data.get(make, problem, n_samples, seed)

    def distinct_states(self, problem: Problem, n_samples: int, seed: int) -> int:
        def count() -> int:
            return len(pd.DataFrame(self.data(problem, n_samples, seed).states).drop_duplicates())

        return self._distinct.get(count, problem, n_samples, seed)

    def opening(self, problem: Problem) -> Opening:
        return self._openings.get(lambda: self._open(problem), problem)

    def _open(self, problem: Problem) -> Opening:
        data, agent = self.data(problem, problem.n_samples, 0), problem.agent
        if problem.grid is not None:
            check_shape(problem.grid, data)
        given = agent.get_params()
        is_plain = isinstance(agent.representatives, int) and None not in map(given.get, CHOSEN)
        if is_plain and not problem.is_fitted:
            distinct = self.distinct_states(problem, problem.n_samples, 0)
            count, is_table = min(given["representatives"], distinct), False
        else:  # only a fit can say
            if not problem.is_fitted:
                agent = self._plain_fits.get(lambda: _fit(problem.agent, {}, data), problem, data)
            count, is_table = len(agent.representatives_), agent.is_table_
            given |= {name: getattr(agent, f"{name}_") for name in CHOSEN}
        plane = Grid(agent, problem.grid) if problem.grid and is_table else None
        names = describe_actions(data, problem.task, plane).names
        view = _first_view(problem, data, is_table)
        return Opening(problem, data, count, is_table, given, view, names)

    def tuning(self, problem: Problem) -> Iterator[str]:
        """Autofit in short turns, each of which says how far it is. It goes on where it stopped."""
        search = self._searches.get(lambda: _search(problem), problem)
        try:
            for _ in search:
                yield f"{search.stage}, {search.done:.0%}"
        except (Exception, KeyboardInterrupt):
            self._searches = Memo[Search](1)
            raise

    def tuned(self, problem: Problem) -> Problem:
        def make() -> Problem:
            for _ in self.tuning(problem):
                pass
            search = self._searches.get(lambda: _search(problem), problem)
            return Problem(search.result(), problem.system, problem.grid)

        return self._tuned.get(make, problem)

    def fits(
        self, problem: Problem, n_samples: int, seed: int, parameters: Mapping[str, Any]
    ) -> Fits:
        """The fit at these parameters and any β, which shares what it can with the last one."""
        data = self.data(problem, n_samples, seed)
        parameters = {**parameters, "beta": 0}  # the quickest solve; the others then run together

        def make() -> Fits:
            given = self.opening(problem).parameters | {"beta": 0}
            last = self._last
            last = last if last and last.problem is problem and last.agent.data_ is data else None
            earlier = last.agent if last else self._plain_fits.find(problem, data)
            is_as_given = all(np.array_equal(given[k], v) for k, v in parameters.items())
            if problem.is_fitted and is_as_given:
                agent = problem.agent
            elif earlier or problem.is_fitted:
                agent = (earlier or problem.agent).refit(**parameters)
            else:
                agent = _fit(problem.agent, parameters, data)
            return Fits(agent, problem, last.plane if last else None)

        key = [np.asarray(x).tobytes() if np.ndim(x) else x for x in parameters.values()]
        self._last = self._fits.get(make, problem, data, *key)
        return self._last


def _search(problem: Problem) -> Search:
    system = own_copy(problem.system)  # rollouts take turns with the search
    if problem.log is not None:
        return Search(problem.log, 0, None if system is None else [system])
    assert system is not None
    return Search(system, 0)


def _first_view(problem: Problem, data: Transitions, is_table: bool) -> View:
    """The task's own, or the data's middle in few digits. In a table, it is a logged row."""
    task, axes = problem.task, (0, min(1, len(data.state_names) - 1))
    if task and task.first_view and len(data.action_labels) == task.n_actions:
        return task.first_view
    middle, spreads = np.quantile(data.states, 0.5, axis=0, method="lower"), data.states.std(axis=0)
    if is_table:
        row = np.argmin(np.where(data.weights > 0, abs(data.states - middle).sum(axis=1), np.inf))
        return View(tuple(data.states[row]), int(data.action_numbers[row]), axes)
    precisions = spreads / 10 * (middle % 1 != 0)  # a whole number may be a state's name
    return View(tuple(map(rounded, middle, precisions)), 0, axes)


def _fit(agent: RobustKBRL, parameters: Mapping[str, Any], data: Transitions) -> RobustKBRL:
    with warnings.catch_warnings(action="ignore"):  # the panel shows the same doubts
        return RobustKBRL(**agent.get_params()).set_params(**parameters).fit(data)
