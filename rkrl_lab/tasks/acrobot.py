"""Acrobot: swing up a two-link arm that has a motor only at its elbow."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import cos, pi, sin
from typing import ClassVar

import numpy as np
from numba.extending import register_jitable

from rkrl_lab._checks import check_positive
from rkrl_lab._jit import jit
from rkrl_lab._types import Array
from rkrl_lab.tasks.base import Ending, Outcome, Range, Task, View
from rkrl_lab.tasks.runge_kutta import Parameters, rk4
from rkrl_lab.tasks.scenes import AGENT_COLOUR, Scene, Stroke, segments

GRAVITY = 9.8
MAX_SPEED_1 = 4 * pi  # radians per second
MAX_SPEED_2 = 9 * pi
SUBSTEPS = 4  # integration steps for each action
DT = 0.05  # seconds in each of them
# The most energy that a sampled state has, as a multiple of the energy of the arm upside down.
MAX_SAMPLED_ENERGY = 1.8

# These only affect the drawing.
WHIRLING_SPEED = 3 * pi  # of link 2: one and a half turns a second
GOAL_COLOUR = "#2e9e5b"
ELBOW_COLOUR = "#ffffff"


@dataclass(frozen=True)
class Acrobot(Task):
    """Swing a two-link arm up above a line, using a motor at the elbow only.

    Link 1 hangs from a fixed pivot, and link 2 hangs from the elbow at the end of link 1.

    - **State:** (θ₁, θ₂, ω₁, ω₂). θ₁ is the angle of link 1 from straight down, and θ₂ is the
      angle of link 2 from link 1. ω₁ and ω₂ are their speeds.
    - **Actions:** a torque of -1, 0 or +1 at the elbow, for 0.2 seconds.
    - **Reward:** -1 for each step.
    - **Start:** nearly at rest. All four numbers are drawn uniformly between -0.1 and 0.1.
    - **End:** when the tip is more than `link1_length` above the pivot, or after 500 steps.

    Parameters
    ----------
    actuator_noise : float
        At each step, the torque is weakened by a random amount between 0 and this.
    link1_mass, link2_mass : float
        In kilograms.
    link1_length, link2_length : float
        In metres.

    Examples
    --------
    >>> task = rk.Acrobot(link2_length=0.6)
    >>> hanging_and_upright = np.array([[0, 0, 0, 0], [np.pi, 0, 0, 0]])
    >>> task.at_goal(hanging_and_upright)
    array([False,  True])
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
    bounds = ((-pi, pi), (-pi, pi), (-MAX_SPEED_1, MAX_SPEED_1), (-MAX_SPEED_2, MAX_SPEED_2))
    angles = (0, 1)
    action_glyphs = ("◀", "●", "▶")
    plain_names: ClassVar[Mapping[str, str]] = {
        "θ₁": "shoulder angle",
        "θ₂": "elbow angle",
        "ω₁": "shoulder speed",
        "ω₂": "elbow speed",
        "actuator_noise": "motor noise",
        "link1_mass": "inner link's mass",
        "link2_mass": "outer link's mass",
        "link1_length": "inner link's length",
        "link2_length": "outer link's length",
    }
    first_view = View(state=(0.5, 0, 1, 0), action=0, axes=(0, 2))
    n_samples = 60_000

    def __post_init__(self) -> None:
        super().__post_init__()
        check_positive("actuator_noise", self.actuator_noise, or_zero=True)
        for name in ("link1_mass", "link2_mass", "link1_length", "link2_length"):
            check_positive(name, getattr(self, name))

    def advance(self, states: Array, actions: Array, noise: Array) -> Outcome:
        directions = actions - 1  # actions 0, 1 and 2 turn the motor by -1, 0 and +1
        strengths = 1 - self.actuator_noise * noise
        next_states = _integrate(states, directions * strengths, self._parameters())
        rewards = np.full(len(states), -1.0)
        return next_states, rewards, self.at_goal(next_states)

    def _parameters(self) -> Parameters:
        """Return the masses and lengths as a tuple of floats, which compiled code can read."""
        return (
            float(self.link1_mass),
            float(self.link2_mass),
            float(self.link1_length),
            float(self.link2_length),
        )

    def at_goal(self, states: Array) -> Array:
        """Return whether the tip is above the goal line, for each of these states."""
        theta1 = states[:, 0]
        theta2 = states[:, 1]
        elbow_height = -self.link1_length * np.cos(theta1)
        tip_height = elbow_height - self.link2_length * np.cos(theta1 + theta2)
        return tip_height > self.link1_length

    def sample_starts(self, n: int, rng: np.random.Generator) -> Array:
        return rng.uniform(-0.1, 0.1, size=(n, 4))

    def sample_states(self, n: int, rng: np.random.Generator) -> Array:
        """Draw n states whose energies are spread evenly, from rest to enough for the goal.

        Random actions seldom swing the arm high, so their episodes would leave the last part of
        the way to the goal without samples.
        """
        n_drawn = 2 * n + 50  # more than enough, as states at the goal are dropped below

        # In the coordinates of the energy metric, the states with energy E lie on a sphere of
        # radius √E. So draw a direction and an energy, and convert that point back to a state.
        directions = rng.normal(size=(n_drawn, 4))
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)
        max_energy = MAX_SAMPLED_ENERGY * self._energy_upside_down()
        energies = rng.uniform(0, max_energy, size=(n_drawn, 1))
        points = np.sqrt(energies) * directions
        states = points @ np.linalg.inv(energy_metric(self))
        states[:, :2] = _wrap_angle(states[:, :2])

        # Move the states that are already at the goal to the end, and keep the first n.
        order = np.argsort(self.at_goal(states), kind="stable")
        return states[order[:n]]

    def _energy_upside_down(self) -> float:
        """Return the energy that it takes to lift the straight arm from hanging to upright."""
        # The straight arm's potential energy is K[0, 0] (1 - cos θ₁), and here θ₁ = π.
        return 2 * self._stiffness_matrix()[0, 0]

    def _stiffness_matrix(self) -> Array:
        """Return the 2×2 matrix K for which a small swing has potential energy ½ θᵀ K θ."""
        m1, m2, l1, l2 = self._parameters()
        # Link 1 is at the angle θ₁ from straight down, and link 2 is at the angle θ₁ + θ₂.
        link1_term = (m1 / 2 + m2) * l1 * np.array([[1, 0], [0, 0]])
        link2_term = m2 * l2 / 2 * np.array([[1, 1], [1, 1]])
        return GRAVITY * (link1_term + link2_term)

    def _inertia_matrix(self) -> Array:
        """Return the 2×2 matrix M for which a small swing has kinetic energy ½ ωᵀ M ω."""
        m1, m2, l1, l2 = self._parameters()
        link1_term = (1.25 * m1 + m2) * l1**2 * np.array([[1, 0], [0, 0]])
        link2_term = 1.25 * m2 * l2**2 * np.array([[1, 1], [1, 1]])
        coupling_term = m2 * l1 * l2 / 2 * np.array([[2, 1], [1, 0]])
        return link1_term + link2_term + coupling_term

    def agent_settings(self) -> dict[str, object]:
        return {
            "beta": 0.05,
            "model_neighbors": 20,
            "caution": 1.0,
            "balance": False,
            "metric": energy_metric(self),
            "representatives": 1000,
        }

    def metrics(self) -> dict[str, Array]:
        return {"energy": energy_metric(self)}

    def ranges(self) -> dict[str, Range]:
        ranges = super().ranges()
        ranges["actuator_noise"] = (0.0, max(1.0, self.actuator_noise), 0.01)
        return ranges

    def describe(self) -> str:
        return (
            "An arm of two links has a motor at its elbow only, and must swing its tip above the "
            f"line within {self.max_steps} steps. Each step costs 1."
        )

    def costly_steps(self, states: Array) -> tuple[Array, str]:
        """Every step costs the same, but time is wasted while link 2 spins round and round."""
        omega2 = states[:, 3]
        return np.abs(omega2) > WHIRLING_SPEED, "with the outer link whirling"

    def ending(self, state: Array, terminated: bool) -> Ending:
        if terminated:
            return Ending("the tip reached the line", success=True)
        return Ending("time ran out", success=False)

    def scene(self, states: Array) -> Scene:
        m1, m2, l1, l2 = self._parameters()
        theta1 = states[:, 0]
        theta2 = states[:, 1]
        elbow_x = l1 * np.sin(theta1)
        elbow_y = -l1 * np.cos(theta1)
        tip_x = elbow_x + l2 * np.sin(theta1 + theta2)
        tip_y = elbow_y - l2 * np.cos(theta1 + theta2)

        # A heavier link is drawn thicker.
        link1 = Stroke(segments(0, 0, elbow_x, elbow_y), 0.18 * m1**0.5, AGENT_COLOUR)
        link2 = Stroke(segments(elbow_x, elbow_y, tip_x, tip_y), 0.18 * m2**0.5, AGENT_COLOUR)
        elbow = Stroke(segments(elbow_x, elbow_y, elbow_x, elbow_y), 0.12, ELBOW_COLOUR)
        edge = 1.1 * (l1 + l2)
        goal_line = Stroke(segments(-edge, l1, edge, l1), 0.04, GOAL_COLOUR)
        return Scene(
            window=(-edge, edge, -edge, edge),
            fixed=[goal_line],
            moving=[link1, link2, elbow],
            trail=segments(tip_x, tip_y),
            labels=[(-0.85 * edge, l1 + 0.07 * edge, "goal")],
        )


def energy_metric(task: Acrobot) -> Array:
    """Return a metric for Acrobot that measures all four columns in units of energy.

    The result is a 4×4 matrix W, to pass as `RobustKBRL(metric=W)`. For a state s in a small
    swing, ‖s W‖² is the energy of the arm. This puts angles and speeds on a common scale.

    Examples
    --------
    >>> rk.energy_metric(rk.Acrobot()).shape
    (4, 4)
    """
    # The energy is s E sᵀ: potential energy from the angles, and kinetic energy from the speeds.
    E = np.zeros((4, 4))
    E[:2, :2] = task._stiffness_matrix() / 2
    E[2:, 2:] = task._inertia_matrix() / 2
    # The Cholesky factor W satisfies W Wᵀ = E, and so s E sᵀ = ‖s W‖².
    return np.linalg.cholesky(E)


@register_jitable  # both NumPy code and compiled code can call it
def _wrap_angle(angle: Array) -> Array:
    """Return the same angle, between -π and π."""
    return (angle + pi) % (2 * pi) - pi


@jit
def _derivative(state: Array, torque: float, parameters: Parameters, out: Array) -> None:
    """Write d(state)/dt into `out`, by the equations of motion in Sutton and Barto's book.

    The names d1, d2, phi1 and phi2 are theirs. A link of mass m and length l has its centre of
    mass in its middle, and a moment of inertia of m l² about that point.
    """
    m1, m2, l1, l2 = parameters
    theta1 = state[0]
    theta2 = state[1]
    omega1 = state[2]
    omega2 = state[3]

    # About its own joint, a link's moment of inertia is m l² + m (l / 2)² = 1.25 m l².
    inertia1 = 1.25 * m1 * l1**2
    inertia2 = 1.25 * m2 * l2**2
    coupling = m2 * l1 * l2 / 2
    d1 = inertia1 + inertia2 + m2 * l1**2 + 2 * coupling * cos(theta2)
    d2 = inertia2 + coupling * cos(theta2)

    # Torques from gravity, and from the rotation of the links (centrifugal and Coriolis).
    gravity1 = (m1 / 2 + m2) * l1 * GRAVITY * sin(theta1)
    gravity2 = m2 * l2 / 2 * GRAVITY * sin(theta1 + theta2)
    rotation1 = coupling * sin(theta2) * omega2 * (omega2 + 2 * omega1)
    rotation2 = coupling * sin(theta2) * omega1**2
    phi1 = gravity1 - rotation1 + gravity2
    phi2 = gravity2

    acceleration2 = (torque + d2 / d1 * phi1 - rotation2 - phi2) / (inertia2 - d2**2 / d1)
    acceleration1 = -(d2 * acceleration2 + phi1) / d1
    out[0] = omega1
    out[1] = omega2
    out[2] = acceleration1
    out[3] = acceleration2


@jit
def _integrate(states: Array, torques: Array, parameters: Parameters) -> Array:
    """Return the states (n, 4) one step later, under these torques (n,)."""
    next_states = rk4(_derivative, 4, states, torques, parameters, SUBSTEPS, DT)
    for state in next_states:
        state[0] = _wrap_angle(state[0])
        state[1] = _wrap_angle(state[1])
        state[2] = min(max(state[2], -MAX_SPEED_1), MAX_SPEED_1)
        state[3] = min(max(state[3], -MAX_SPEED_2), MAX_SPEED_2)
    return next_states
