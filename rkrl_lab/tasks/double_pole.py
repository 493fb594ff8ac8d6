"""Two poles on one cart."""

from dataclasses import dataclass
from math import cos, inf, radians, sin

import numpy as np

from rkrl_lab._jit import jit
from rkrl_lab._types import Array
from rkrl_lab.tasks.base import Scene, Stroke, Task, segments

FORCE, TRACK, MAX_ANGLE = 10.0, 2.4, radians(36)
CART_FRICTION, POLE_FRICTION = 5e-4, 2e-6
SUBSTEPS, DT = 2, 0.01
UPRIGHT_STARTS = np.array([1, 0.3, 0.05, 0.05, 0.1, 0.1])
HANGING_STARTS = np.array([1.2, 0.24, *np.radians([18, 18, 75, 75])])


@dataclass(frozen=True)
class DoublePole(Task):
    """Balance a long and a short pole on one cart.

    State: (x, v, θ₁, θ₂, ω₁, ω₂), the cart's position and speed, then angles and their speeds.
    Actions: forces -10 and +10 N, weakened by U(0, actuator_noise). Reward: +1 a step.
    Start: near upright. End: |x| > 2.4, either |θ| > 36°, or after 1,000 steps.
    With `hanging`, gravity holds the poles at θ = 0, as in the paper's published code.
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

    def advance(self, states: Array, actions: Array, noise: Array) -> tuple[Array, Array, Array]:
        forces = (2 * actions - 1) * (FORCE - self.actuator_noise * noise)
        masses = self.cart_mass, self.pole1_mass, self.pole2_mass
        body = (
            *masses,
            self.pole1_half_length,
            self.pole2_half_length,
            9.8 if self.hanging else -9.8,
        )
        after, ended = _advance(states, forces, tuple(map(float, body)))
        return after, np.ones(len(states)), ended

    def sample_starts(self, n: int, rng: np.random.Generator) -> Array:
        if self.hanging:
            return rng.choice([-1, 1], (n, 6)) * HANGING_STARTS
        return rng.uniform(-UPRIGHT_STARTS, UPRIGHT_STARTS, (n, 6))

    def scene(self, states: Array) -> Scene:
        x, up = states[:, 0], -1 if self.hanging else 1

        def pole(angle: Array, half_length: float, offset: float, colour: str) -> Stroke:
            foot, length = (x + offset, 0.1 * up), 2 * half_length
            tip = foot[0] + length * np.sin(angle), foot[1] + up * length * np.cos(angle)
            return Stroke(segments(*foot, *tip), 0.07, colour)

        track = [Stroke(segments(-TRACK, 0, TRACK, 0), 0.03, "#777777")]
        track += [
            Stroke(segments(end, -0.15, end, 0.15), 0.05, "#777777") for end in (-TRACK, TRACK)
        ]
        parts = [
            Stroke(segments(x - 0.3, 0, x + 0.3, 0), 0.18, "#444444", round=False),
            pole(states[:, 2], self.pole1_half_length, -0.15, "#1d6fa5"),
            pole(states[:, 3], self.pole2_half_length, 0.15, "#c2410c"),
        ]
        height = 0.4 + 2 * max(self.pole1_half_length, self.pole2_half_length)
        bottom, top = sorted((-0.4 * up, height * up))
        return Scene((-2.7, 2.7, bottom, top), track, parts)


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
def _advance(states: Array, forces: Array, body: tuple[float, ...]) -> tuple[Array, Array]:
    after, ended = states.copy(), np.empty(len(states), np.bool_)
    slope, probe, start = np.zeros(6), np.empty(6), np.empty(6)
    for i in range(len(states)):
        s = after[i]
        for _ in range(SUBSTEPS):
            for k in range(6):
                start[k], slope[k] = s[k], 0.0
            for ahead, share in ((0.0, 1 / 6), (0.5, 1 / 3), (0.5, 1 / 3), (1.0, 1 / 6)):  # RK4
                for k in range(6):
                    probe[k] = start[k] + ahead * DT * slope[k]
                _slope(probe, forces[i], body, slope)
                for k in range(6):
                    s[k] += share * DT * slope[k]
        ended[i] = not (abs(s[0]) <= TRACK and abs(s[2]) <= MAX_ANGLE and abs(s[3]) <= MAX_ANGLE)
    return after, ended
