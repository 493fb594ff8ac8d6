"""What autofit tries. Each candidate is one change to the best so far."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from rkrl_lab._checks import MAX_NEIGHBORS
from rkrl_lab.agent.estimator import RobustKBRL
from rkrl_lab.data.samples import Samples
from rkrl_lab.data.transitions import Transitions
from rkrl_lab.estimates.score import as_used
from rkrl_lab.search.smoothing import LeaveOneOut, learned_metric

BETAS = (0.1, 0.2, 0.4, 0.8)  # for systems that differ from the data's
GAMMAS = (0.97, 0.997)
SMOOTHER = "smoother"  # more neighbours, where they foretell a left-out row as well


@dataclass(eq=False)
class Candidate:
    """The settings of `base` with some changes, and its row of `search_`."""

    base: RobustKBRL
    row: dict[str, Any]
    changes: dict[str, Any] = field(default_factory=dict)
    completed: Transitions | None = None  # samples in place of the base's

    @property
    def settings(self) -> dict[str, Any]:
        """All as numbers, so that none follows the data anew."""
        return self.base.get_params() | as_used(self.base) | self.changes

    def fit(self) -> RobustKBRL:
        if self.completed:
            return RobustKBRL(**self.settings).fit(self.completed)
        return self.base.refit(**self.settings) if self.changes else self.base

    def changed(self, name: str, **changes: Any) -> "Candidate":
        row = {key: self.row[key] for key in ("round", "metric")} | {"change": name}
        row |= {"metric": name} if "metric" in changes else {}
        return Candidate(self.base, row, self.changes | changes, self.completed)


def proposals(
    best: Callable[[], Candidate],
    metrics: Mapping[str, Any],
    is_noisy: bool,
    thorough: bool,
    completed: Transitions | None,
) -> Iterator[Candidate]:
    """Changes to `best()`, which the caller keeps up to date. `metrics` are a task's own."""
    base, first = best().base, best().settings
    bolder = {"beta": 0, "caution": 0.3 * first["caution"]}
    if base.is_table_:
        yield best().changed("bolder", **bolder)
        yield from (best().changed("horizon", gamma=gamma) for gamma in GAMMAS)
        return

    k, m = first["model_neighbors"], len(base.representatives_)
    most, more = Samples(base.data_).n_states, min(3 * k, MAX_NEIGHBORS)
    pilot = base.refit(metric="standardized", beta=0)
    left_out = LeaveOneOut(pilot)
    if is_noisy:
        name = SMOOTHER if left_out.bears(more) else "more neighbours"
        yield best().changed(name, model_neighbors=more)
        if first["beta"] + first["caution"] > 0.1:
            yield best().changed("bolder", **bolder)
        start = best()
    else:  # a better metric often pays only together with these
        bolder |= {"representatives": min(2 * m, most), "value_bandwidth_scale": 1.5}
        yield (start := best().changed("bolder", **bolder, model_neighbors=more // 2))

    if len(base.data_.state_names) > 1:
        metrics = {**metrics, "learned": learned_metric(pilot, 1)}
        with suppress(ValueError):  # it fits only a nearly linear system
            metrics = {"riccati": pilot.refit(metric="riccati").metric_.matrix} | metrics
        if (weighted := left_out.weighted_metric()) is not None:
            metrics["weighted"] = weighted
        if not is_noisy:
            metrics["mildly learned"] = learned_metric(pilot, 0.5)
        yield from (start.changed(name, metric=metric) for name, metric in metrics.items())

    if completed:
        for name, power in (("learned", 1), ("mildly learned", 0.5)):
            learned = start.changed(name, metric=learned_metric(pilot, power))
            yield replace(learned.changed("completed"), completed=completed)
    if thorough and not is_noisy:
        yield best().changed("more neighbours", model_neighbors=more)
        yield best().changed("finer", representatives=min(6 * m, most), value_neighbors=4)
        yield best().changed("fewer neighbours", model_neighbors=max(1, k // 2))
        yield best().changed("wider values", value_bandwidth_scale=2.5)
        yield best().changed("horizon", gamma=GAMMAS[0])
