"""All that the lab's picture shows, and what picks it."""

from collections.abc import Sequence
from dataclasses import dataclass

from rkrl_lab.rollouts.spaces import System
from rkrl_lab.tasks import Stroke
from rkrl_lab.views.actions import Actions
from rkrl_lab.views.attacks import Attack
from rkrl_lab.views.episodes import Curve, Pairs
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


@dataclass(frozen=True, eq=False)
class Values:
    """What needs no rollout."""

    beta: float
    plane: Slice
    baseline: Surface
    robust: Surface
    lowest: float  # of the values on the slice, at any β
    state_values: tuple[float, float]  # at β = 0 and at β
    attack: Attack
    actions: Actions
    angles: tuple[int, ...]
    landmarks: Sequence[Stroke]  # the task's fixed shapes, if the slice is its map


@dataclass(frozen=True, eq=False)
class Rollouts:
    """As much as is known so far."""

    pairs: Pairs | None
    replays: Sequence[Replay]  # at β = 0 and at β, or none
    is_typical: bool
    is_estimate: bool
    curves: Sequence[Curve]  # against β: in training, and then under the mismatch if any
    doubts: Sequence[str]
    none_because: str
