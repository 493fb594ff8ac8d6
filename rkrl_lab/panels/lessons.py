"""The small panels of notebooks 01 to 04. Keywords set their controls."""

from typing import Any

import ipywidgets as widgets
import numpy as np
from matplotlib.figure import Figure

from rkrl_lab import plots, theory
from rkrl_lab.panels.old_controls import (
    beta_slider,
    button,
    format_numbers,
    log_slider,
    numbers,
    parse_numbers,
    slider,
)
from rkrl_lab.panels.old_panel import Panel
from rkrl_lab.plots.simplex import NAMES, distribution_at
from rkrl_lab.plots.style import heading
from rkrl_lab.plots.theorem import GAMMAS
from rkrl_lab.theory.examples import CHAIN_LENGTH

MOST_SWEEPS = 250


class Adversary(Panel):
    """The L1 ball round a distribution on three outcomes, and its worst case."""

    clickable = True

    def __init__(self, **values: Any) -> None:
        controls = {
            "beta": beta_slider(0.3),
            "p": numbers("Nominal p", "Click the triangle, or type.", "0.2, 0.5, 0.3"),
        }
        for name, z in zip(NAMES, (0, 6, 10), strict=True):
            controls[name] = slider(
                f"Target z of {name}", f"What outcome {name} is worth.", z, -10, 10, 1
            )
        super().__init__(controls, **values)

    def make_axes(self, figure: Figure) -> Any:
        return figure.add_axes((0.02, 0.02, 0.54, 0.96)), figure.add_axes((0.65, 0.1, 0.33, 0.75))

    def draw(self, axes: Any) -> None:
        values = self.values
        p, z = parse_numbers("Nominal p", values["p"], 3), [values[name] for name in NAMES]
        plots.plot_simplex(p, z, values["beta"], axes[0])
        plots.plot_outcomes(p, z, values["beta"], axes[1])

    def click(self, ax: Any, x: float, y: float) -> None:
        if ax is self.axes[0]:
            percents = np.diff((100 * distribution_at(x, y).cumsum()).round(), prepend=0)
            self.set(p=format_numbers(percents / 100))


class Cliff(Panel):
    """Robust value iteration on a cliff grid, one sweep at a time."""

    size = (7.2, 3.9)

    def __init__(self, **values: Any) -> None:
        controls = {
            "beta": beta_slider(0.1),
            "slip": slider("Slip in the model", "The chance of a random step.", 0, 0, 0.3, 0.01),
            "sweeps": slider("Sweeps", "Backups so far, from v = 0.", 0, 0, MOST_SWEEPS, 1),
        }
        super().__init__(controls, **values)

    def step(self) -> None:
        self.controls["sweeps"].value += 1

    def run(self) -> None:
        """Sweep until the values settle, ever faster, and stay settled as the sliders move."""
        sweeps = self.controls["sweeps"]
        while not (self.settled or self.error):
            sweeps.value += 1 + sweeps.value // 8
        sweeps.value = MOST_SWEEPS

    def buttons(self) -> list[Any]:
        step = button("Step", "One backup of every cell.", self.step)
        return [step, button("Run", "Sweep until the values settle.", self.run), *super().buttons()]

    def make_axes(self, figure: Figure) -> Any:
        return figure.add_axes((0.02, 0.07, 0.96, 0.85))

    def draw(self, ax: Any) -> None:
        beta, sweeps = self.values["beta"], self.values["sweeps"]
        cliff = theory.cliff_example(self.values["slip"])
        history = list(cliff.sweeps(beta))
        done = min(sweeps, len(history) - 1)
        self.settled = done == len(history) - 1
        plots.plot_cliff(cliff, history[done], beta, ax)
        heading(ax, f"Values {'settled ' * self.settled}after {done} sweep{'s' * (done != 1)}")


class Averager(Panel):
    """An averager's weights at one point, and the value that leaks through a wall."""

    size = (7.2, 3.0)
    clickable = True

    def __init__(self, **values: Any) -> None:
        counts = {f"{side**2}": side for side in range(2, 21, 2)}
        controls = {
            "bandwidth": log_slider(
                "Bandwidth σ", "How fast weight fades.", 1 / 16, 1 / 128, 1 / 2
            ),
            "side": widgets.SelectionSlider(
                options=counts,
                value=8,
                description="Representatives m",
                tooltip="Points on a square grid.",
            ),
            "k": slider("Neighbours K", "How many get any weight.", 8, 1, 40, 1),
            "point": numbers("State s", "Click a picture, or type x, y.", "0.53, 0.3"),
        }
        super().__init__(controls, **values)

    def make_axes(self, figure: Figure) -> Any:
        margins = {"left": 0.02, "right": 0.98, "bottom": 0.06, "top": 0.88, "wspace": 0.14}
        return figure.subplots(1, 3, gridspec_kw=margins)

    def draw(self, axes: Any) -> None:
        values = self.values
        room = theory.wall_example(values["side"], values["k"], values["bandwidth"])
        point = parse_numbers("State s", values["point"], 2).clip(0, 1)
        plots.plot_wall_weights(room, point, axes[0])
        plots.plot_wall_values(room, point, False, axes[1])
        plots.plot_wall_values(room, point, True, axes[2])

    def click(self, ax: Any, x: float, y: float) -> None:
        self.set(point=f"{x:.2f}, {y:.2f}")


class ThreeStates(Panel):
    """Both losses and the bound against γ, on the three-state example."""

    def __init__(self, **values: Any) -> None:
        gamma = widgets.SelectionSlider(
            options=GAMMAS,
            value=0.9,
            description="Discount γ",
            tooltip="How much the future counts.",
        )
        super().__init__({"gamma": gamma}, **values)

    def draw(self, ax: Any) -> None:
        P, r, gamma, phi = theory.three_state_example(self.values["gamma"])
        plots.plot_losses(gamma, ax)
        mdp = theory.MDP(P, r, gamma)
        weights = theory.nonrobust_weights(mdp, phi, [0, 2]), theory.robust_weights(mdp, phi)
        beliefs = [
            f"{name}: w = {w[0]:.4g}, so it {('leaves', 'stays at')[mdp.greedy(phi @ w)[1]]} B."
            for name, w in zip(("Non-robust", "Robust"), weights, strict=True)
        ]
        heading(ax, "     ".join(beliefs).replace("= -", "= −"))


class Chain(Panel):
    """What the robust model promises, what its policy earns, and the optimum, on a chain."""

    def __init__(self, **values: Any) -> None:
        controls = {
            "m": slider("Representatives m", "Spread evenly on the chain.", 15, 4, CHAIN_LENGTH, 1),
            "k": slider("Neighbours K", "1 is state aggregation.", 2, 1, 4, 1),
            "bandwidth": log_slider("Bandwidth σ", "× the representatives' spacing.", 0.5, 0.25, 4),
        }
        super().__init__(controls, **values)

    def draw(self, ax: Any) -> None:
        plots.plot_chain(theory.check_bound(*theory.chain_example(**self.values)), ax)
