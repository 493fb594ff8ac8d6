"""Metrics and a K that suit a first fit's targets, z = r + γ v(s'). They need no rollouts."""

import numpy as np
from scipy.spatial import cKDTree

from rkrl_lab._types import Array
from rkrl_lab.agent.estimator import RobustKBRL

PROBES = 1000  # states at which a slope or an error is measured
STRETCH = 4  # the step by which a column's weight is changed


def learned_metric(pilot: RobustKBRL, power: float) -> Array:
    """A matrix that stretches the directions in which the value changes.

    Neighbours then have like values, so an average over them shows what the action did and not
    where they happened to lie. Each slope counts by its direction alone, or the cliffs round a
    goal would drown the rest. `power` 1 stretches hard, and 0.5 mildly.
    """
    scaling, states = np.diag(pilot.metric_.matrix), pilot.data_.states
    states = states[np.lexsort(states.T)[:: 1 + len(states) // PROBES]]
    steps = np.diag(np.divide(0.3, scaling, np.zeros(len(scaling)), where=scaling > 0))
    slopes = np.transpose([pilot.value(states + h) - pilot.value(states - h) for h in steps])
    slopes /= np.linalg.norm(slopes, axis=1, keepdims=True) + 1e-300
    weights, axes = np.linalg.eigh(slopes.T @ slopes)
    return scaling[:, None] * axes * (weights / (weights.max() or 1) + 0.02) ** power


class LeaveOneOut:
    """How well a row's neighbours of the same action predict its target."""

    def __init__(self, pilot: RobustKBRL) -> None:
        data, self.pilot = pilot.data_, pilot
        rows = np.random.default_rng(0).permutation(np.flatnonzero(data.weights))[: 20 * PROBES]
        self.share, self.states = len(rows) / np.count_nonzero(data.weights), data.states[rows]
        ended = data.terminated[rows]
        ahead = pilot.value(np.where(ended[:, None], self.states, data.next_states[rows]))
        self.targets = data.rewards[rows] + pilot.gamma * ~ended * ahead
        actions = data.action_numbers[rows]
        self.by_action = [np.flatnonzero(actions == action) for action in np.unique(actions)]

    def errors(self, metric: Array, k: float, probes: int = PROBES) -> Array:
        """Squared errors at some rows. A rare action has as many of them as a common one."""
        errors = [np.zeros(1)]
        for rows in self.by_action:
            points, z = self.states[rows] @ metric, self.targets[rows]
            asked, count = (
                1 + probes // len(self.by_action),
                min(1 + int(k * self.share), len(z) - 1),
            )
            if count:
                near = cKDTree(points, balanced_tree=False).query(points[:asked], count + 1)[1]
                errors.append(((z[near].sum(axis=1) - z[:asked]) / count - z[:asked]) ** 2)
        return np.concatenate(errors)

    def weighted_metric(self) -> Array | None:
        """The pilot's metric, with each column stretched or shrunk while that clearly helps."""
        metric, k = self.pilot.metric_.matrix, min(self.pilot.model_neighbors_, 20)
        least = self.errors(metric, k)
        for column in np.eye(len(metric))[:20]:
            for factor in (1 / STRETCH, STRETCH):
                for _ in range(2):
                    changed = metric * factor**column
                    if not _clearly_less(errors := self.errors(changed, k), least):
                        break
                    metric, least = changed, errors
        return None if metric is self.pilot.metric_.matrix else metric

    def bears(self, k: int) -> bool:
        """Whether this larger K predicts as well as the pilot's, which was capped to be safe."""
        sizes = self.pilot.model_neighbors_, k
        now, wider = (self.errors(self.pilot.metric_.matrix, size, 2 * PROBES) for size in sizes)
        return not _clearly_less(now, wider)


def _clearly_less(errors: Array, others: Array) -> bool:
    gains = others - errors
    return bool(gains.mean() > gains.std() / np.sqrt(len(gains)))
