"""All that the lab's picture shows, and what picks it."""

from collections.abc import Sequence
from dataclasses import dataclass

from rkrl_lab._types import Array
from rkrl_lab.rollouts.spaces import System
from rkrl_lab.tasks import Stroke
from rkrl_lab.views.attacks import Attack
from rkrl_lab.views.episodes import Curve, Pairs
from rkrl_lab.views.names import Actions
from rkrl_lab.views.replays import Replay
from rkrl_lab.views.slices import Slice, Surface


@dataclass(frozen=True, eq=False)
class Focus:
    """Where to look, in a fit."""

    beta: float
    state: tuple[float, ...]
    action: int  # its number
    axes: tuple[int, int]
    system: System | None = None  # to test in, if it is not the one of training
    episode: int | None = None  # to play, if not the typical one
    data_seeds: int = 0  # on so many draws of the data, the two policies are compared again


@dataclass(frozen=True, eq=False)
class ValueView:
    """What needs no rollout."""

    beta: float
    plane: Slice
    baseline: Surface
    robust: Surface
    state_values: Sequence[float]  # at β = 0 and at β
    attack: Attack
    actions: Actions
    angles: tuple[int, ...]
    landmarks: Sequence[Stroke]  # the task's fixed shapes, if the slice is its map


@dataclass(frozen=True, eq=False)
class RolloutView:
    """As much as is known so far."""

    pairs: Pairs | None
    replays: Sequence[Replay]  # at β = 0 and at β, or none
    is_typical: bool
    is_estimate: bool  # from a simulator of a log
    is_held_out: bool  # and of a fit to the rows that the simulator lacks
    curves: Sequence[Curve]  # against β: in training, and then under the mismatch if any
    seeds: Array  # mean returns at β = 0 and at β: a row for each data seed, NaN until scored
    doubts: Sequence[str]
    none_because: str
