"""Acrobot."""

from dataclasses import dataclass
from math import cos, pi, sin

import numpy as np

from rkrl_lab._checks import check_positive
from rkrl_lab._jit import jit
from rkrl_lab._types import Array
from rkrl_lab.tasks.base import Ending, Outcome, Range, Task, View
from rkrl_lab.tasks.runge_kutta import rk4
from rkrl_lab.tasks.scenes import Scene, Stroke, segments

GRAVITY = 9.8
SUBSTEPS, DT = 4, 0.05
MOST_ENERGY = 1.8  # of a sampled swing, in multiples of what turns the arm upside down


@dataclass(frozen=True)
class Acrobot(Task):
    """Swing a two-link arm up, with a motor at the elbow only.

    State: (θ₁, θ₂, ω₁, ω₂), the angles and their speeds; θ₁ = 0 hangs down.
    Actions: torques -1, 0 and +1, weakened by U(0, actuator_noise). Reward: -1 a step.
    Start: U(-0.1, 0.1)⁴. End: the tip a first link's length above the pivot, or 500 steps.
    Masses are in kilograms and lengths in metres. Link 1 hangs from the pivot.

    Examples
    --------
    >>> rk.Acrobot(link2_length=0.6).ranges()["link2_length"][0]
    0.3
    """

    actuator_noise: float = 0.1
    link1_mass: float = 1.0
    link2_mass: float = 1.0
    link1_length: float = 1.0
    link2_length: float = 1.0

    state_names = ("θ₁", "θ₂", "ω₁", "ω₂")
    action_names = ("torque −1", "no torque", "torque +1")
    n_actions = 3
    max_steps = 500
    steps_per_second = 10
    bounds = ((-pi, pi), (-pi, pi), (-4 * pi, 4 * pi), (-9 * pi, 9 * pi))
    angles = (0, 1)
    action_glyphs = ("◀", "●", "▶")
    first_view = View((0.5, 0, 1, 0), 0, (0, 2))
    n_samples = 60_000

    def __post_init__(self) -> None:
        super().__post_init__()
        check_positive("actuator_noise", self.actuator_noise, or_zero=True)
        for name in ("link1_mass", "link2_mass", "link1_length", "link2_length"):
            check_positive(name, getattr(self, name))

    def advance(self, states: Array, actions: Array, noise: Array) -> Outcome:
        torques = (actions - 1) * (1 - self.actuator_noise * noise)
        links = self.link1_mass, self.link2_mass, self.link1_length, self.link2_length
        after = _advance(states, torques, tuple(map(float, links)))
        return after, np.full(len(states), -1.0), self.at_goal(after)

    def at_goal(self, states: Array) -> Array:
        """Whether the tip is above the line, in each of these states."""
        l1, l2 = self.link1_length, self.link2_length
        return -l1 * np.cos(states[:, 0]) - l2 * np.cos(states[:, 0] + states[:, 1]) > l1

    def sample_starts(self, n: int, rng: np.random.Generator) -> Array:
        return rng.uniform(-0.1, 0.1, (n, 4))

    def sample_states(self, n: int, rng: np.random.Generator) -> Array:
        """Swings in random directions, with energies spread evenly from rest to past the goal."""
        directions = rng.normal(size=(2 * n + 50, 4))
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)
        upside_down = 2 * self.small_swing()[0][0, 0]
        energies = rng.uniform(0, MOST_ENERGY * upside_down, (len(directions), 1))
        states = np.sqrt(energies) * directions @ np.linalg.inv(energy_metric(self))
        states[:, :2] = (states[:, :2] + pi) % (2 * pi) - pi
        return states[np.argsort(self.at_goal(states), kind="stable")[:n]]  # none passes the goal

    def agent_settings(self) -> dict[str, object]:
        ball = {"beta": 0.05, "model_neighbors": 20, "caution": 1.0}
        return {**ball, "metric": energy_metric(self), "representatives": 1000}

    def metrics(self) -> dict[str, Array]:
        return {"energy": energy_metric(self)}

    def ranges(self) -> dict[str, Range]:
        return super().ranges() | {"actuator_noise": (0.0, max(1.0, self.actuator_noise), 0.01)}

    def ending(self, state: Array, terminated: bool) -> Ending:
        return Ending("the tip reached the line" if terminated else "time ran out", terminated)

    def small_swing(self) -> tuple[Array, Array]:
        """The stiffness and inertia matrices of the arm near rest."""
        m1, m2, l1, l2 = self.link1_mass, self.link2_mass, self.link1_length, self.link2_length
        upper, both = np.array([[1, 0], [0, 0]]), np.ones((2, 2))
        stiffness = GRAVITY * ((m1 / 2 + m2) * l1 * upper + m2 * l2 / 2 * both)
        inertia = (1.25 * m1 + m2) * l1**2 * upper + 1.25 * m2 * l2**2 * both
        return stiffness, inertia + m2 * l1 * l2 / 2 * np.array([[2, 1], [1, 0]])

    def scene(self, states: Array) -> Scene:
        first, second = states[:, 0], states[:, 0] + states[:, 1]
        l1, l2 = self.link1_length, self.link2_length
        elbow = l1 * np.sin(first), -l1 * np.cos(first)
        tip = elbow[0] + l2 * np.sin(second), elbow[1] - l2 * np.cos(second)
        reach = 1.1 * (l1 + l2)
        goal = Stroke(segments(-reach, l1, reach, l1), 0.04, "#2e9e5b")
        arm = [
            Stroke(segments(0, 0, *elbow), 0.18 * self.link1_mass**0.5, "#1d6fa5"),
            Stroke(segments(*elbow, *tip), 0.18 * self.link2_mass**0.5, "#c2410c"),
            Stroke(segments(*elbow, *elbow), 0.12, "#ffffff"),
        ]
        return Scene((-reach, reach, -reach, reach), [goal], arm, segments(*tip))


def energy_metric(task: Acrobot) -> Array:
    """The metric in which a small swing's squared distance from rest is its energy.

    It is the 4×4 matrix W, for `RobustKBRL(metric=W)`, such that ‖s W‖² is the energy of s.

    Examples
    --------
    >>> rk.energy_metric(rk.Acrobot()).shape
    (4, 4)
    """
    energy = np.zeros((4, 4))
    energy[:2, :2], energy[2:, 2:] = task.small_swing()
    return np.linalg.cholesky(energy / 2)


@jit
def _slope(s: Array, torque: float, links: tuple[float, ...], out: Array) -> None:
    """Sutton and Barto's equations. A link's mass is centred, and its inertia is m l²."""
    m1, m2, l1, l2 = links
    theta1, theta2, omega1, omega2 = s[0], s[1], s[2], s[3]
    inertia1, inertia2, coupling = 1.25 * m1 * l1**2, 1.25 * m2 * l2**2, m2 * l1 * l2 / 2
    d1 = inertia1 + inertia2 + m2 * l1**2 + 2 * coupling * cos(theta2)
    d2 = inertia2 + coupling * cos(theta2)
    swing = coupling * sin(theta2)
    phi2 = m2 * l2 / 2 * GRAVITY * sin(theta1 + theta2)
    phi1 = (
        (m1 / 2 + m2) * l1 * GRAVITY * sin(theta1) - swing * omega2 * (omega2 + 2 * omega1) + phi2
    )
    alpha2 = (torque + d2 / d1 * phi1 - swing * omega1**2 - phi2) / (inertia2 - d2**2 / d1)
    out[0], out[1], out[2], out[3] = omega1, omega2, -(d2 * alpha2 + phi1) / d1, alpha2


@jit
def _advance(states: Array, torques: Array, links: tuple[float, ...]) -> Array:
    after = rk4(_slope, 4, states, torques, links, SUBSTEPS, DT)
    for s in after:
        s[0], s[1] = (s[0] + pi) % (2 * pi) - pi, (s[1] + pi) % (2 * pi) - pi
        s[2], s[3] = min(max(s[2], -4 * pi), 4 * pi), min(max(s[3], -9 * pi), 9 * pi)
    return after
