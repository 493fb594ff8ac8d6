"""Two poles on one cart."""

from dataclasses import dataclass
from math import cos, inf, pi, radians, sin

import numpy as np

from rkrl_lab._checks import check_positive
from rkrl_lab._jit import jit
from rkrl_lab._types import Array
from rkrl_lab.tasks.base import Ending, Outcome, Range, Task, View
from rkrl_lab.tasks.runge_kutta import rk4
from rkrl_lab.tasks.scenes import Scene, Stroke, segments
from rkrl_lab.tasks.walks import visited_states

FORCE, TRACK, MAX_ANGLE = 10.0, 2.4, radians(36)
CART_FRICTION, POLE_FRICTION = 5e-4, 2e-6
SUBSTEPS, DT = 2, 0.01
TOPPLING_STEPS = 50
BODY = ("cart_mass", "pole1_mass", "pole2_mass", "pole1_half_length", "pole2_half_length")
GREY, RED = "#8a8f98", "#dc2626"
UPRIGHT_STARTS = np.array([1, 0.3, 0.05, 0.05, 0.1, 0.1])
HANGING_STARTS = np.array([1.2, 0.24, *np.radians([18, 18, 75, 75])])


@dataclass(frozen=True)
class DoublePole(Task):
    """Balance a long and a short pole on one cart.

    State: (x, v, θ₁, θ₂, ω₁, ω₂), the cart's position and speed, then angles and their speeds.
    Actions: forces -10 and +10 N, weakened by U(0, actuator_noise). Reward: +1 a step.
    Start: near upright. End: |x| > 2.4, either |θ| > 36°, or after 1,000 steps.
    Masses are in kilograms and lengths in metres. With `hanging`, gravity holds the poles at
    θ = 0, as in the paper's published code.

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
    bounds = ((-inf, inf),) * 6  # the failing step leaves the limits
    angles = (2, 3)
    action_glyphs = ("◀", "▶")
    first_view = View((0, 0, 0.02, 0, 0, 0), 1, (2, 3))

    def __post_init__(self) -> None:
        super().__post_init__()
        check_positive("actuator_noise", self.actuator_noise, or_zero=True)
        for name in BODY:
            check_positive(name, getattr(self, name))

    def advance(self, states: Array, actions: Array, noise: Array) -> Outcome:
        forces = (2 * actions - 1) * (FORCE - self.actuator_noise * noise)
        after = _advance(states, forces, self._body())
        is_within = (np.abs(after[:, [0, 2, 3]]) <= (TRACK, MAX_ANGLE, MAX_ANGLE)).all(axis=1)
        return after, np.ones(len(states)), ~is_within

    def _body(self) -> tuple[float, ...]:
        return *(float(getattr(self, name)) for name in BODY), 9.8 if self.hanging else -9.8

    def sample_starts(self, n: int, rng: np.random.Generator) -> Array:
        if self.hanging:
            return rng.choice([-1, 1], (n, 6)) * HANGING_STARTS
        return rng.uniform(-UPRIGHT_STARTS, UPRIGHT_STARTS, (n, 6))

    def sample_states(self, n: int, rng: np.random.Generator) -> Array:
        return visited_states(self, n, rng)

    def agent_settings(self) -> dict[str, object]:
        ball: dict[str, object] = {"beta": 0.1, "model_neighbors": 20, "caution": 1.0}
        if self.hanging:
            return ball
        # Wide kernels keep the cart from drifting off the track.
        wide = {"value_bandwidth_scale": 4.0, "value_neighbors": 20, "model_neighbors": 40}
        return {**ball, "metric": "riccati", "representatives": 300, **wide}

    def ranges(self) -> dict[str, Range]:
        return super().ranges() | {"actuator_noise": (0.0, max(FORCE, self.actuator_noise), 0.1)}

    def ending(self, state: Array, terminated: bool) -> Ending:
        if not terminated:
            return Ending(f"both poles stayed {'within 36°' if self.hanging else 'up'}", True)
        first, second = np.abs(state[2:4]) > MAX_ANGLE
        if not (first or second):
            return Ending("the cart left the track", False)
        is_long = first == (self.pole1_half_length >= self.pole2_half_length)
        poles = "both poles" if first and second else f"the {'long' if is_long else 'short'} pole"
        return Ending(f"{poles} {'swung past 36°' if self.hanging else 'fell'}", False)

    def aftermath(self, state: Array) -> Array:
        """A pole that is past its limit topples until it lies flat, while all else is held."""
        fallen = 2 + np.flatnonzero(np.abs(state[2:4]) > MAX_ANGLE)
        if self.hanging or not len(fallen):
            return super().aftermath(state)
        states, moving = np.tile(state, (TOPPLING_STEPS, 1)), np.array([state], dtype=float)
        for step in range(TOPPLING_STEPS):
            moving = _advance(moving, np.zeros(1), (inf, *self._body()[1:]))
            states[step, fallen] = moving[0, fallen].clip(-pi / 2, pi / 2)
            if np.abs(moving[0, fallen]).max() >= pi / 2:
                break
        return states[: step + 1]

    def scene(self, states: Array) -> Scene:
        x, up = states[:, 0], -1 if self.hanging else 1
        # To scale, the short pole would be a few pixels long. A cube root keeps the order.
        lengths = 1.4 * np.cbrt([2 * self.pole1_half_length, 2 * self.pole2_half_length])

        def ray(foot: Array, angle: Array | float, length: Array | float) -> Array:
            tip = foot + length * np.sin(angle), up * (0.1 + length * np.cos(angle))
            return segments(foot, 0.1 * up, *tip)

        limits, poles = [], []
        for foot, angle, length, colour in zip(
            (x - 0.55, x + 0.55), states[:, 2:4].T, lengths, ("#2f86c4", "#d97706"), strict=True
        ):
            limits += [Stroke(ray(foot, a, length), 0.02, GREY) for a in (-MAX_ANGLE, MAX_ANGLE)]
            fallen = ray(foot, angle, length * (np.abs(angle) > MAX_ANGLE))
            poles.append(Stroke(ray(foot, angle, length), 0.1, colour))
            poles.append(Stroke(fallen, 0.16, RED, round=False))
        cart = Stroke(segments(x - 0.65, 0, x + 0.65, 0), 0.18, "#6b7280", round=False)
        # The track ends where the cart's edge is when its centre reaches the limit.
        end = TRACK + 0.65
        crashed = segments(x - 0.65, 0, x - 0.65 + 1.3 * (np.abs(x) > TRACK), 0)
        track = [Stroke(segments(-end, 0, end, 0), 0.03, GREY)]
        track += [Stroke(segments(stop, -0.2, stop, 0.2), 0.05, GREY) for stop in (-end, end)]
        moving = [*limits, cart, Stroke(crashed, 0.18, RED, round=False), *poles]
        bottom, top = sorted((-0.35 * up, float(0.35 + lengths.max()) * up))
        caption = "Thin lines mark the 36° limits. Lengths are not to scale."
        return Scene((-end - 0.25, end + 0.25, bottom, top), track, moving, caption=caption)


@jit
def _slope(s: Array, force: float, body: tuple[float, ...], out: Array) -> None:
    mass, gravity = body[0], body[5]
    force -= CART_FRICTION * np.sign(s[1])
    for pole in range(2):
        m, half, theta, omega = body[1 + pole], body[3 + pole], s[2 + pole], s[4 + pole]
        b = POLE_FRICTION * omega / (m * half) + gravity * sin(theta)
        force += m * half * omega**2 * sin(theta) + 0.75 * m * b * cos(theta)
        mass += m * (1 - 0.75 * cos(theta) ** 2)
        out[2 + pole], out[4 + pole] = omega, b
    out[0], out[1] = s[1], force / mass
    for pole in range(2):
        out[4 + pole] = -0.75 * (out[1] * cos(s[2 + pole]) + out[4 + pole]) / body[3 + pole]


@jit
def _advance(states: Array, forces: Array, body: tuple[float, ...]) -> Array:
    return rk4(_slope, 6, states, forces, body, SUBSTEPS, DT)
