"""What the adversary does from one state: at the first step, and step after step."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rkrl_lab._types import Array
from rkrl_lab.agent.estimator import RobustKBRL
from rkrl_lab.agent.queries import FixedStates, WorstCase
from rkrl_lab.views.slices import coverage, frozen

PATH_STEPS = 15
SIDES = ("nominal", "worst")


@dataclass(frozen=True, eq=False)
class Attack:
    state: Array
    action: int  # its number
    in_data: bool
    case: WorstCase | None  # None if a table never took this action in this state
    starts: Array  # of the case's samples
    ends: Array
    nominal_path: Array
    worst_path: Array


def attack(agent: RobustKBRL, state: Array, action: int, angles: Sequence[int] = ()) -> Attack:
    probe, data = FixedStates(agent, state), agent.data_
    in_data = bool(coverage(probe.gap, agent.is_table_)[0] > 0.5)
    case = _case(agent, probe, action)
    if case is None:
        return Attack(state, action, in_data, None, *frozen(*[state[None]] * 4))
    starts = state + wrapped(data.states[case.samples] - state, angles)
    ends = starts + wrapped(data.next_states[case.samples] - starts, angles)
    paths = _paths(agent, state, case, angles)
    return Attack(state, action, in_data, case, *frozen(starts, ends, *paths))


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
        probe = FixedStates(agent, np.array([paths[side][-1] for side in going]))
        found = [_case(agent, probe, action, k) for k, action in enumerate(probe.actions(agent))]
        cases = {side: case for side, case in zip(going, found, strict=True) if case}
    return [np.array(path) for path in paths.values()]


def _step(
    agent: RobustKBRL, state: Array, case: WorstCase, weights: Array, angles: Sequence[int]
) -> tuple[Array, bool]:
    """The move from the samples' nominal centre to their mean next state, and whether it ends.

    Going to that mean itself would drift to wherever the samples are dense. A table's states
    cannot be averaged, so there it goes to the likeliest.
    """
    data, rows = agent.data_, case.samples
    if agent.is_table_:
        likeliest = rows[weights.argmax()]
        return data.next_states[likeliest], data.terminated[likeliest]
    starts, ends = wrapped(np.array([data.states[rows], data.next_states[rows]]) - state, angles)
    after = wrapped(state + (weights @ ends - case.nominal @ starts), angles)
    return after, bool(weights @ data.terminated[rows] > 0.5)


def _case(agent: RobustKBRL, probe: FixedStates, action: int, at: int = 0) -> WorstCase | None:
    try:
        return probe.worst_case(agent, action, at)
    except ValueError:
        return None
