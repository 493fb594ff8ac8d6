"""What the adversary does from one state: at the first step, and step after step."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rkrl_lab._types import Array
from rkrl_lab.agent.estimator import RobustKBRL
from rkrl_lab.agent.queries import FixedStates, WorstCase
from rkrl_lab.views.slices import Slice, coverage, frozen

PATH_STEPS = 15
SIDES = ("nominal", "worst")


@dataclass(frozen=True, eq=False)
class Attack:
    state: Array
    action: int  # its number
    in_data: bool
    case: WorstCase | None = None  # if the log has samples of this state and action
    moves: Sequence[Array] = ()  # where the case's samples start, and where they end
    paths: Sequence[Array] = ()  # nominal and worst. A table has none: its states have no mean.


def attack(
    agent: RobustKBRL, plane: Slice, state: Array, action: int, angles: Sequence[int]
) -> Attack:
    here, data = FixedStates(agent, state), agent.data_
    in_data = bool(coverage(here.gap, plane.is_table)[0] > 0.5)
    case = _case(agent, here, action) if in_data or not plane.is_table else None
    if case is None:
        return Attack(state, action, in_data)
    if plane.is_grid:
        case = _with_each_end(case, plane)
    starts = state + wrapped(data.states[case.samples] - state, angles)
    ends = starts + wrapped(data.next_states[case.samples] - starts, angles)
    paths = [] if plane.is_table else _paths(agent, state, case, angles)
    return Attack(state, action, in_data, case, frozen(starts, ends), frozen(*paths))


def _with_each_end(case: WorstCase, plane: Slice) -> WorstCase:
    """A fit merges rows that end with the same reward, but two holes need an arrow each."""
    data, parts = plane.data, []
    for position, row in enumerate(case.samples):
        rows = np.array([row])
        if data.terminated[row]:
            rows = np.flatnonzero(data.terminated & (data.rewards == data.rewards[row]))
            rows = rows[(data.actions[rows] == data.actions[row]) & (data.weights[rows] > 0)]
            rows = rows[(data.states[rows] == data.states[row]).all(axis=1)]
        _, first, which = np.unique(data.next_states[rows], True, True, axis=0)
        shares = np.bincount(which, data.weights[rows]) / data.weights[rows].sum()
        parts.append((np.full(len(first), position), rows[first], shares))
    old, samples, shares = map(np.concatenate, zip(*parts, strict=True))
    nominal, worst = case.nominal[old] * shares, case.worst[old] * shares
    return replace(case, samples=samples, targets=case.targets[old], nominal=nominal, worst=worst)


def wrapped(values: Array, angles: Sequence[int]) -> Array:
    """A copy whose angle columns lie within ±π."""
    values = np.array(values, dtype=float)
    for column in angles:
        values[..., column] = (values[..., column] + np.pi) % (2 * np.pi) - np.pi
    return values


def _paths(agent: RobustKBRL, state: Array, first: WorstCase, angles: Sequence[int]) -> list[Array]:
    """Both sides step together, so that one search serves them."""
    paths, cases = {side: [state] for side in SIDES}, dict.fromkeys(SIDES, first)
    for _ in range(PATH_STEPS):
        going = []
        for side, case in cases.items():
            after, ends = _step(agent, paths[side][-1], case, getattr(case, side), angles)
            paths[side].append(after)
            going += [] if ends else [side]
        if not going:
            break
        here = FixedStates(agent, np.array([paths[side][-1] for side in going]))
        found = [_case(agent, here, action, k) for k, action in enumerate(here.actions(agent))]
        cases = {side: case for side, case in zip(going, found, strict=True) if case}
    return [np.array(path) for path in paths.values()]


def _step(
    agent: RobustKBRL, state: Array, case: WorstCase, weights: Array, angles: Sequence[int]
) -> tuple[Array, bool]:
    """The move from the samples' nominal centre to their mean next state, and whether it ends.

    Going to that mean itself would drift to wherever the samples are dense.
    """
    data, rows = agent.data_, case.samples
    starts, ends = wrapped(np.array([data.states[rows], data.next_states[rows]]) - state, angles)
    after = wrapped(state + (weights @ ends - case.nominal @ starts), angles)
    return after, bool(weights @ data.terminated[rows] > 0.5)


def _case(agent: RobustKBRL, here: FixedStates, action: int, position: int = 0) -> WorstCase | None:
    try:
        return here.worst_case(agent, action, position)
    except ValueError:
        return None
