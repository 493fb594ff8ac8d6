"""What the adversary does from one state: at the first step, and step after step."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rkrl_lab._types import Array
from rkrl_lab.agent.estimator import RobustKBRL
from rkrl_lab.agent.probe import Probe, WorstCase
from rkrl_lab.views.slices import coverage, frozen

PATH_STEPS = 15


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
    probe, data = Probe(agent, state), agent.data_
    in_data = bool(coverage(probe.gap, agent.is_table_)[0] > 0.5)
    case = _case(agent, probe, action)
    if case is None:
        return Attack(state, action, in_data, None, *frozen(*[state[None]] * 4))
    starts = state + wrapped(data.states[case.samples] - state, angles)
    ends = starts + wrapped(data.next_states[case.samples] - starts, angles)
    paths = [_path(agent, state, case, side, angles) for side in ("nominal", "worst")]
    return Attack(state, action, in_data, case, *frozen(starts, ends, *paths))


def wrapped(values: Array, angles: Sequence[int]) -> Array:
    """A copy whose angle columns lie within ±π."""
    values = np.array(values, dtype=float)
    for column in angles:
        values[..., column] = (values[..., column] + np.pi) % (2 * np.pi) - np.pi
    return values


def _path(
    agent: RobustKBRL, state: Array, first: WorstCase, side: str, angles: Sequence[int]
) -> Array:
    """Each step runs from the samples' nominal centre to their mean next state on one side.

    Going to that mean itself would drift to wherever the samples are dense. A table's states
    cannot be averaged, so there it goes to the likeliest.
    """
    data, path = agent.data_, [state]
    case: WorstCase | None = first
    while case is not None:
        weights, outcomes = getattr(case, side), data.next_states[case.samples]
        if agent.is_table_:
            weights = np.arange(len(weights)) == weights.argmax()
            state = outcomes[weights][0]
        else:
            off_centre = case.nominal @ wrapped(data.states[case.samples] - state, angles)
            step = weights @ wrapped(outcomes - state, angles) - off_centre
            state = wrapped(state + step, angles)
        path.append(state)
        if len(path) > PATH_STEPS or weights @ data.terminated[case.samples] > 0.5:
            break
        probe = Probe(agent, state)
        case = _case(agent, probe, int(probe.actions(agent)[0]))
    return np.array(path)


def _case(agent: RobustKBRL, probe: Probe, action: int) -> WorstCase | None:
    try:
        return probe.worst_case(agent, action)
    except ValueError:
        return None
