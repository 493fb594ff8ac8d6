"""What a task must say about itself, and the defaults for the rest."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rkrl_lab._types import Array
from rkrl_lab.data.columns import as_states
from rkrl_lab.data.state_labels import positions
from rkrl_lab.tasks import checks, walks
from rkrl_lab.tasks.dynamics import Outcome
from rkrl_lab.tasks.scenes import Scene

Range = tuple[float, float, float]  # low, high and step


class View(NamedTuple):
    """Where the lab first looks: a state, an action's number, and the two columns to plot.

    Examples
    --------
    >>> rk.PuddleWorld.first_view
    View(state=(0.3, 0.6), action=2, axes=(0, 1))
    """

    state: tuple[float, ...]
    action: int
    axes: tuple[int, int]


class Ending(NamedTuple):
    """Why an episode ended, and whether that is a success (None if the task cannot say).

    Examples
    --------
    >>> rk.PuddleWorld().ending(np.array([1.0, 1.0]), terminated=True)
    Ending(reason='it reached the goal', success=True)
    """

    reason: str
    success: bool | None


def default_ending(terminated: bool) -> Ending:
    return Ending("it reached a terminal state" if terminated else "time ran out", None)


@dataclass(frozen=True)
class Task(ABC):
    """A simulator of batches of states. Subclass it as a frozen dataclass.

    Its fields are its physical parameters, so `dataclasses.replace` gives a mismatched system.
    A subclass defines `advance`, `sample_starts` and the first six attributes below. All else
    has a default. See docs/your-task.md.

    Attributes
    ----------
    state_names, action_names : tuple of str
        One name a column of a state, and one an action. Actions are numbered from 0.
    n_actions, max_steps : int
        The number of actions, and the time limit of an episode.
    steps_per_second : int
        The speed of playback.
    bounds : tuple of (low, high)
        One pair a column. They may be infinite.
    angles : tuple of int
        The columns that wrap round at ±π.
    action_glyphs : tuple of str, optional
        One symbol an action, for pictures of a policy.
    first_view : View, optional
        Where the lab opens.
    scene_is_map : bool
        Whether the scene's x and y are the state's first two columns.
    n_samples : int
        How many transitions `collect` gathers by default.

    Examples
    --------
    >>> from dataclasses import dataclass
    >>> @dataclass(frozen=True)
    ... class Walk(rk.Task):
    ...     stride: float = 0.25
    ...     state_names, action_names, n_actions = ("x",), ("left", "right"), 2
    ...     max_steps, steps_per_second, bounds = 20, 5, ((-5, 5),)
    ...
    ...     def advance(self, states, actions, noise):
    ...         x = states[:, 0] + self.stride * (2 * actions - 1)
    ...         return x[:, None], -np.ones(len(x)), x >= 1
    ...
    ...     def sample_starts(self, n, rng):
    ...         return np.zeros((n, 1))
    >>> rk.evaluate(lambda states: np.ones(len(states)), Walk()).mean
    -4.0
    """

    state_names: ClassVar[tuple[str, ...]]
    action_names: ClassVar[tuple[str, ...]]
    n_actions: ClassVar[int]
    max_steps: ClassVar[int]
    steps_per_second: ClassVar[int]
    bounds: ClassVar[tuple[tuple[float, float], ...]]

    angles: ClassVar[tuple[int, ...]] = ()
    action_glyphs: ClassVar[tuple[str, ...] | None] = None
    first_view: ClassVar[View | None] = None
    scene_is_map: ClassVar[bool] = False
    n_samples: ClassVar[int] = 18_000
    state_labels: ClassVar[Array | None] = None  # if its one column is a position among names

    def __post_init__(self) -> None:
        checks.check_declaration(self)

    @abstractmethod
    def advance(self, states: Array, actions: Array, noise: Array) -> Outcome:
        """The physics: one step from states (n, d), under integer actions (n,) and n rows of noise.

        It returns next_states (n, d), rewards (n,) and terminated (n,).
        """

    @abstractmethod
    def sample_starts(self, n: int, rng: np.random.Generator) -> Array:
        """n first states, of shape (n, d)."""

    def noise(self, n: int, rng: np.random.Generator) -> Array:
        """All the randomness of n steps, one row a step: by default one number from U(0, 1).

        It depends on neither the state nor the fields, so that all policies meet the same luck.
        """
        return rng.random(n)

    def sample_states(self, n: int, rng: np.random.Generator) -> Array:
        """The n states from which `collect` tries every action: by default, from random play."""
        return walks.explored_states(self, n, rng)

    def agent_settings(self) -> dict[str, object]:
        """The keywords of `RobustKBRL` for `default_agent`. What they omit follows the data."""
        return {}

    def metrics(self) -> dict[str, Array]:
        """The task's own metrics by name, each a d×k matrix W for the distance ‖(s - t) W‖."""
        return {}

    def ranges(self) -> dict[str, Range]:
        """(low, high, step) for each field that a test system may change.

        By default a number runs from half to three times its value, and 0 runs up to 1.
        An int field takes whole steps, and from 0 runs up to 5.
        """
        ranges: dict[str, Range] = {}
        for name, kind in checks.numeric_fields(self).items():
            value = getattr(self, name)
            size = abs(value)
            if kind is bool or size == np.inf:
                continue
            low, high, step = (size / 2, 3 * size, size / 10) if size else (0.0, 1.0, 0.01)
            if kind is int:
                low, high, step = int(np.ceil(low)), int(high) if size else 5, 1
            ranges[name] = (-high, -low, step) if value < 0 else (low, high, step)
        return ranges

    def ending(self, state: Array, terminated: bool) -> Ending:
        """Why an episode ended in this state. If not `terminated`, its time ran out."""
        return default_ending(terminated)

    def scene(self, states: Array) -> Scene | None:
        """The mechanism in each of these states. With None, the lab draws their path."""
        return None

    def aftermath(self, state: Array) -> Array:
        """States to show after an episode terminates in this one. They count for nothing."""
        return np.empty((0, len(state)))

    def simulate(
        self, states: Array, actions: Array, noise: Array
    ) -> tuple[Array, Array, Array, Array]:
        """`advance`, checked, and then a flag for each step whose outcome the task cannot know."""
        return *checks.advance(self, states, actions, noise), np.zeros(len(states), dtype=bool)

    @property
    def action_labels(self) -> Array:
        """What each action is called in data: by default, its number."""
        return np.arange(self.n_actions)

    def observe(self, states: Array) -> Array:
        """A copy of these states as a policy is shown them: by name, if they are names."""
        labels = self.state_labels
        return states.copy() if labels is None else labels[states.astype(int)]

    def step(self, states: ArrayLike, actions: ArrayLike, rng: np.random.Generator) -> Outcome:
        """`advance` with fresh noise, from states (n, d) or (d,), by actions' numbers or names.

        Examples
        --------
        >>> rk.PuddleWorld().step([0.2, 0.75], "up", np.random.default_rng(0))[1]
        array([-41.])
        """
        if self.state_labels is not None:
            states = positions("states", np.atleast_1d(states), self.state_labels)
        batch = as_states("states", states, len(self.state_names))
        numbers = self.check_actions(actions, len(batch))
        return self.simulate(batch, numbers, checks.noise(self, len(batch), rng))[:3]

    def check_actions(self, actions: ArrayLike, n: int) -> Array:
        """The numbers of n actions, each given by its label or its name."""
        given = np.atleast_1d(actions)
        if given.shape != (n,):
            raise ValueError(f"actions must have one entry for each of {n} states: {given.shape}.")
        labels, chosen = self.action_labels.tolist(), given.tolist()
        number_of = {name: number for number, name in enumerate(self.action_names)}
        number_of |= {label: number for number, label in enumerate(labels)}
        numbers = [number_of.get(action, -1) for action in chosen]
        if -1 in numbers:
            row = numbers.index(-1)
            raise ValueError(
                f"actions, row {row}, is {chosen[row]!r}: "
                f"expected one of {labels} or of {list(self.action_names)}."
            )
        return np.array(numbers, dtype=np.int64)
