"""The double pole: balance two poles of different lengths on one cart."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import cos, inf, pi, radians, sin
from typing import ClassVar

import numpy as np

from rkrl_lab._checks import check_positive
from rkrl_lab._jit import jit
from rkrl_lab._types import Array
from rkrl_lab.tasks.base import Ending, Outcome, Range, Task, View
from rkrl_lab.tasks.runge_kutta import Parameters, rk4
from rkrl_lab.tasks.scenes import AGENT_COLOUR, Scene, Stroke, segments
from rkrl_lab.tasks.walks import visited_states

GRAVITY = 9.8
FORCE = 10.0  # newtons
MAX_POSITION = 2.4  # metres from the middle of the track
MAX_ANGLE = radians(36)
CART_FRICTION = 5e-4
POLE_FRICTION = 2e-6
SUBSTEPS = 2  # integration steps for each action
DT = 0.01  # seconds in each of them
ANGLE_COLUMNS = np.array([2, 3])

# How far each column of the first state is from 0: at most this far for upright poles, and
# exactly this far for hanging ones.
UPRIGHT_START = np.array([1, 0.3, 0.05, 0.05, 0.1, 0.1])
HANGING_START = np.array([1.2, 0.24, radians(18), radians(18), radians(75), radians(75)])

# These only affect the drawing.
MAX_FALLING_STEPS = 50
CART_HALF_WIDTH = 0.65
HINGE_OFFSETS = (-0.55, 0.55)  # from the middle of the cart, so that the poles do not overlap
HINGE_HEIGHT = 0.1
CART_COLOUR = "#6b7280"
GREY = "#8a8f98"
RED = "#dc2626"


@dataclass(frozen=True)
class DoublePole(Task):
    """Balance a long pole and a short pole on one cart, by pushing the cart left or right.

    - **State:** (x, v, θ₁, θ₂, ω₁, ω₂). x and v are the position and speed of the cart. θ₁ and
      θ₂ are the angles of the poles from the vertical, and ω₁ and ω₂ are their speeds.
    - **Actions:** push left or right with a force of 10 newtons, for 0.02 seconds.
    - **Reward:** +1 for each step.
    - **Start:** a random state with both poles nearly upright.
    - **End:** when the cart is more than 2.4 metres from the middle of the track, when a pole
      leans by more than 36°, or after 1,000 steps.

    Parameters
    ----------
    actuator_noise : float
        At each step, the force is weakened by a random amount between 0 and this many newtons.
    cart_mass, pole1_mass, pole2_mass : float
        In kilograms.
    pole1_half_length, pole2_half_length : float
        In metres.
    hanging : bool
        Let the poles hang below the cart, as they do in the code published with the paper.
        Gravity then pulls them towards θ = 0, and they start in a wide swing.

    Examples
    --------
    >>> rk.DoublePole().ending(np.array([0, 0, 0.1, 0.7, 0, 0]), terminated=True)
    Ending(reason='the short pole fell', success=False)
    """

    actuator_noise: float = 1.0
    cart_mass: float = 1.0
    pole1_mass: float = 0.1
    pole2_mass: float = 0.01
    pole1_half_length: float = 0.5
    pole2_half_length: float = 0.05
    hanging: bool = False

    state_names = ("x", "v", "θ₁", "θ₂", "ω₁", "ω₂")
    action_names = ("push left", "push right")
    n_actions = 2
    max_steps = 1000
    steps_per_second = 50
    bounds = ((-inf, inf),) * 6  # the last state of a failed episode lies beyond the limits
    angles = (2, 3)
    action_glyphs = ("◀", "▶")
    plain_names: ClassVar[Mapping[str, str]] = {
        "x": "cart's position",
        "v": "cart's speed",
        "θ₁": "long pole's angle",
        "θ₂": "short pole's angle",
        "ω₁": "long pole's speed",
        "ω₂": "short pole's speed",
        "actuator_noise": "motor noise",
        "cart_mass": "cart's mass",
        "pole1_mass": "long pole's mass",
        "pole2_mass": "short pole's mass",
        "pole1_half_length": "long pole's half length",
        "pole2_half_length": "short pole's half length",
    }
    first_view = View(state=(0, 0, 0.02, 0, 0, 0), action=1, axes=(2, 3))

    def __post_init__(self) -> None:
        super().__post_init__()
        check_positive("actuator_noise", self.actuator_noise, or_zero=True)
        for name in ("cart_mass", "pole1_mass", "pole2_mass"):
            check_positive(name, getattr(self, name))
        for name in ("pole1_half_length", "pole2_half_length"):
            check_positive(name, getattr(self, name))

    def advance(self, states: Array, actions: Array, noise: Array) -> Outcome:
        directions = 2 * actions - 1  # actions 0 and 1 push in the directions -1 and +1
        strengths = FORCE - self.actuator_noise * noise
        next_states = _integrate(states, directions * strengths, self._parameters())

        on_track = np.abs(next_states[:, 0]) <= MAX_POSITION
        balanced = (np.abs(next_states[:, 2:4]) <= MAX_ANGLE).all(axis=1)
        failed = ~(on_track & balanced)
        rewards = np.ones(len(states))
        return next_states, rewards, failed

    def _parameters(self) -> Parameters:
        """Return the physical constants as a tuple of floats, which compiled code can read."""
        # Turning the poles upside down is the same as reversing gravity.
        gravity = GRAVITY if self.hanging else -GRAVITY
        return (
            float(self.cart_mass),
            float(self.pole1_mass),
            float(self.pole2_mass),
            float(self.pole1_half_length),
            float(self.pole2_half_length),
            gravity,
        )

    def sample_starts(self, n: int, rng: np.random.Generator) -> Array:
        if self.hanging:
            signs = rng.choice([-1, 1], size=(n, 6))
            return signs * HANGING_START
        return rng.uniform(-UPRIGHT_START, UPRIGHT_START, size=(n, 6))

    def sample_states(self, n: int, rng: np.random.Generator) -> Array:
        """Draw n states from episodes that take a new random action at every step."""
        return visited_states(self, n, rng)

    def agent_settings(self) -> dict[str, object]:
        if self.hanging:
            return {
                "beta": 0.1,
                "model_neighbors": 20,
                "caution": 1.0,
                "balance": False,
                "metric": "standardized",
            }
        return {
            "beta": 0.1,
            "caution": 1.0,
            "balance": False,
            "metric": "riccati",
            "representatives": 300,
            # With narrower kernels than these, the cart slowly drifts off the track.
            "value_bandwidth_scale": 4.0,
            "value_neighbors": 20,
            "model_neighbors": 40,
        }

    def ranges(self) -> dict[str, Range]:
        ranges = super().ranges()
        ranges["actuator_noise"] = (0.0, max(FORCE, self.actuator_noise), 0.1)
        return ranges

    def describe(self) -> str:
        aim = "keep two hanging poles from swinging far" if self.hanging else "balance two poles"
        return (
            f"A cart is pushed left or right to {aim}. It earns 1 for each step, "
            f"and succeeds if it lasts for {self.max_steps:,} steps."
        )

    def ending(self, state: Array, terminated: bool) -> Ending:
        if not terminated:
            where = "within 36°" if self.hanging else "up"
            return Ending(f"both poles stayed {where}", success=True)

        pole1_failed, pole2_failed = np.abs(state[ANGLE_COLUMNS]) > MAX_ANGLE
        pole1_is_longer = self.pole1_half_length >= self.pole2_half_length
        if pole1_failed and pole2_failed:
            poles = "both poles"
        elif pole1_failed:
            poles = "the long pole" if pole1_is_longer else "the short pole"
        elif pole2_failed:
            poles = "the short pole" if pole1_is_longer else "the long pole"
        else:
            return Ending("the cart left the track", success=False)
        failure = "swung past 36°" if self.hanging else "fell"
        return Ending(f"{poles} {failure}", success=False)

    def aftermath(self, state: Array) -> Array:
        """Show a pole that passed its limit falling until it lies flat. Nothing else moves."""
        falling_columns = ANGLE_COLUMNS[np.abs(state[ANGLE_COLUMNS]) > MAX_ANGLE]
        if self.hanging or len(falling_columns) == 0:
            return super().aftermath(state)

        # An infinitely heavy cart does not react to the falling pole.
        heavy_cart = (inf, *self._parameters()[1:])
        no_force = np.zeros(1)
        simulated = np.array([state], dtype=float)
        frames = []
        for _ in range(MAX_FALLING_STEPS):
            simulated = _integrate(simulated, no_force, heavy_cart)
            angles = simulated[0, falling_columns]
            frame = np.array(state)
            frame[falling_columns] = angles.clip(-pi / 2, pi / 2)
            frames.append(frame)
            if np.abs(angles).max() >= pi / 2:
                break
        return np.array(frames)

    def scene(self, states: Array) -> Scene:
        x = states[:, 0]
        up = -1 if self.hanging else 1  # hanging poles are drawn upside down
        # Drawn to scale, the short pole would be a few pixels long. A cube root makes the
        # lengths more alike, and the longer pole still looks longer.
        lengths = 1.4 * np.cbrt([2 * self.pole1_half_length, 2 * self.pole2_half_length])

        limit_lines = []
        poles = []
        for pole in range(2):
            hinge_x = x + HINGE_OFFSETS[pole]
            for limit in (-MAX_ANGLE, MAX_ANGLE):
                limit_lines.append(
                    Stroke(_pole_ends(hinge_x, limit, lengths[pole], up), 0.01, GREY)
                )
            angle = states[:, ANGLE_COLUMNS[pole]]
            poles += _draw_pole(hinge_x, angle, lengths[pole], up)

        # The track ends where the edge of the cart is when its middle reaches the limit.
        track_end = MAX_POSITION + CART_HALF_WIDTH
        track = [Stroke(segments(-track_end, 0, track_end, 0), 0.03, GREY)]
        for end in (-track_end, track_end):
            track.append(Stroke(segments(end, -0.2, end, 0.2), 0.05, GREY))

        margin = 0.35
        bottom, top = sorted([-margin * up, float(margin + lengths.max()) * up])
        return Scene(
            window=(-track_end - 0.25, track_end + 0.25, bottom, top),
            fixed=track,
            moving=[*limit_lines, *_draw_cart(x), *poles],
            caption="The poles (not to scale) must stay between the thin lines.",
        )


def _draw_cart(x: Array) -> list[Stroke]:
    """Draw the cart, and cover it in red in the frames where it is off the track."""
    left = x - CART_HALF_WIDTH
    right = x + CART_HALF_WIDTH
    red_width = np.where(np.abs(x) > MAX_POSITION, 2 * CART_HALF_WIDTH, 0)
    return [
        Stroke(segments(left, 0, right, 0), 0.18, CART_COLOUR, round=False),
        Stroke(segments(left, 0, left + red_width, 0), 0.18, RED, round=False),
    ]


def _draw_pole(hinge_x: Array, angle: Array, length: float, up: int) -> list[Stroke]:
    """Draw a pole, and cover it in red in the frames where it is past its limit."""
    red_length = np.where(np.abs(angle) > MAX_ANGLE, length, 0)
    return [
        Stroke(_pole_ends(hinge_x, angle, length, up), 0.1, AGENT_COLOUR),
        Stroke(_pole_ends(hinge_x, angle, red_length, up), 0.11, RED, round=False),
    ]


def _pole_ends(hinge_x: Array, angle: Array | float, length: Array | float, up: int) -> Array:
    """Return the ends of a line that leaves a hinge at this angle from the vertical."""
    tip_x = hinge_x + length * np.sin(angle)
    tip_y = HINGE_HEIGHT + length * np.cos(angle)
    return segments(hinge_x, up * HINGE_HEIGHT, tip_x, up * tip_y)


@jit
def _pole_terms(
    mass: float, half_length: float, theta: float, omega: float, gravity: float
) -> tuple[float, float, float]:
    """Return one pole's three terms in the equations of motion.

    They are the acceleration that gravity and friction give it across its length, the force
    that it puts on the cart, and the mass that it adds to the cart. The factor 0.75 comes from
    the moment of inertia of a uniform rod about its end, which is (4/3) mass × half_length².
    """
    friction = POLE_FRICTION * omega / (mass * half_length)
    sideways = friction + gravity * sin(theta)
    centrifugal_force = mass * half_length * omega**2 * sin(theta)
    force_on_cart = centrifugal_force + 0.75 * mass * sideways * cos(theta)
    added_mass = mass * (1 - 0.75 * cos(theta) ** 2)
    return sideways, force_on_cart, added_mass


@jit
def _derivative(state: Array, force: float, parameters: Parameters, out: Array) -> None:
    """Write d(state)/dt into `out`, by the equations of motion of a cart with two poles."""
    cart_mass, mass1, mass2, half_length1, half_length2, gravity = parameters
    speed = state[1]
    theta1 = state[2]
    theta2 = state[3]
    omega1 = state[4]
    omega2 = state[5]
    sideways1, force1, added_mass1 = _pole_terms(mass1, half_length1, theta1, omega1, gravity)
    sideways2, force2, added_mass2 = _pole_terms(mass2, half_length2, theta2, omega2, gravity)

    # Newton's second law gives the cart's acceleration, and that in turn tilts each pole.
    total_force = force - CART_FRICTION * np.sign(speed) + force1 + force2
    total_mass = cart_mass + added_mass1 + added_mass2
    acceleration = total_force / total_mass

    out[0] = speed
    out[1] = acceleration
    out[2] = omega1
    out[3] = omega2
    out[4] = -0.75 * (acceleration * cos(theta1) + sideways1) / half_length1
    out[5] = -0.75 * (acceleration * cos(theta2) + sideways2) / half_length2


@jit
def _integrate(states: Array, forces: Array, parameters: Parameters) -> Array:
    """Return the states (n, 6) one step later, under these forces (n,)."""
    return rk4(_derivative, 6, states, forces, parameters, SUBSTEPS, DT)
