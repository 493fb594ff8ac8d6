"""The theorem's quantities on its two examples."""

import numpy as np

from rkrl_lab.drawing.marks import (
    Area,
    Arrows,
    Axis,
    Chart,
    Line,
    Mark,
    Reading,
    Symbols,
    Text,
    band,
)
from rkrl_lab.drawing.painter import Artists, OptionalAxes, paint
from rkrl_lab.drawing.ticks import number
from rkrl_lab.theory import BoundCheck
from rkrl_lab.theory.examples import Belief, three_state_losses

GAMMAS = (0.5, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99, 0.995, 0.999)
COLOURS = {"exact": "green", "non-robust": "blue", "robust": "orange"}
LEAVE, STAY = range(2)


def states_chart(belief: Belief, solver: str) -> Chart:
    """A, B and END in a row, with the policy's moves in colour and two values under each."""
    colour, x, circle = COLOURS[solver], np.arange(3), np.linspace(0, 2 * np.pi, 41)
    leaves = belief.policy[1] == LEAVE
    leave, stay = (colour, "muted") if leaves else ("muted", colour)
    loop = 1 + 0.33j + 0.17 * np.exp(1j * np.linspace(-0.3 * np.pi, 1.25 * np.pi, 30))
    marks: list[Mark] = []
    if solver != "exact":
        marks.append(Area([-0.3, 1.3, 1.3, -0.3], [-0.5, -0.5, 0.24, 0.24], colour="stage"))
        marks.append(Text(0.5, -0.2, "one weight", colour="muted", size=11))
    for centre in x:
        outline = centre + 0.19 * np.cos(circle), 0.19 * np.sin(circle)
        marks.append(Area(*outline, colour="paper", edge="ink"))
    (onward, exit_cost, _), stay_cost = belief.rewards[LEAVE], belief.rewards[STAY, 1]
    marks += [
        Text(x, [0] * 3, ["A", "B", "END"], bold=True),
        Arrows(0.21, 0, 0.79, 0, colour=colour, width=3, head=9),
        Text(0.5, 0.11, f"+{number(onward, 0.01 if onward < 1.991 else 0.001)}", colour=colour),
        Arrows(1.21, 0, 1.79, 0, colour=leave, width=3 if leaves else 1, head=9, name="leave"),
        Text(1.53, 0.11, f"leave: {number(exit_cost)}", colour=leave),
        Line(loop.real, loop.imag, colour=stay, width=1 if leaves else 3, name="stay"),
        Arrows(loop[-2].real, loop[-2].imag, 0.94, 0.18, colour=stay, head=9),
        Text(1, 0.61, f"stay: {number(stay_cost)}", colour=stay),
    ]
    for y, name, values in (-0.38, "believes", belief.believed), (-0.64, "earns", belief.earned):
        texts = [number(round(value, 6)) for value in values]
        marks.append(Text(-0.36, y, name, align="right", colour="muted"))
        marks.append(Text(x, [y] * 3, texts, bold=True, name=name))
    across, up = Axis(limits=(-0.9, 2.25)), Axis(limits=(-0.78, 0.74))
    title = f"The {solver} solver {'leaves' if leaves else 'stays at'} B"
    return Chart(marks, across, up, title=title, title_colour=colour, equal=True, frame=False)


def losses_chart(gamma: float, solver: str) -> Chart:
    """The solver's loss against γ. The robust one's is shown with its bound and its rival's."""
    horizons = 1 / (1 - np.array(GAMMAS))
    marks: list[Mark] = []
    for name in ("non-robust", "robust", "its bound") if solver == "robust" else (solver,):
        losses = [three_state_losses(each)[name] for each in GAMMAS]
        colour, here = COLOURS.get(name, "muted"), three_state_losses(gamma)[name]
        label, dashed = f"{name}: {here:,.0f}", name not in COLOURS
        marks.append(Line(horizons, losses, colour=colour, dashed=dashed, label=label, name=name))
        marks.append(Symbols(1 / (1 - gamma), here, colour=colour, size=9, edge="paper"))
    ticks = {1 / (1 - each): f"{each:g}" for each in (0.5, 0.9, 0.99, 0.999)}
    x = Axis("γ, spaced by the horizon 1 / (1 − γ)", (1.7, 1300), ticks, "log")
    y = Axis("", (-0.5, 5e6), {loss: f"{loss:,}" for loss in (0, 100, 10**4, 10**6)}, "symlog")
    return Chart(marks, x, y, title="Loss", grid=True)


def chain_chart(result: BoundCheck) -> Chart:
    states = np.arange(len(result.policy))
    promised, earned, optimal = result.robust_values, result.policy_values, result.optimal_values
    marks = [
        band(states, promised, earned, "orange"),
        Line(states, optimal, colour="faint", width=7, label="optimal v*", name="optimal"),
        Line(states, earned, colour="blue", label="earned by π", name="earned"),
        Line(states, promised, colour="orange", dashed=True, label="promised Φw*", name="promised"),
    ]
    low, high = min(0, promised.min()), max(0, optimal.max())
    return Chart(
        marks,
        Axis("state", (-0.5, len(states) - 0.5)),
        Axis("value", (low, high + 0.08 * (high - low or 1))),
        title=f"Loss {result.loss:.2f} ≤ bound {result.bound:.2f}",
        subtitle=f"ε = {result.epsilon:.2f}, L₀ = {result.l0:.2f}",
        readings=[
            Reading("state", states[None]),
            Reading("optimal", optimal[None]),
            Reading("earned", earned[None], colour="blue"),
            Reading("promised", promised[None], colour="orange"),
        ],
    )


def plot_chain(result: BoundCheck, ax: OptionalAxes = None) -> Artists:
    """For each state of `theory.check_bound`'s result: the promise, the earnings, the optimum.

    >>> _ = rk.plots.plot_chain(rk.theory.check_bound(*rk.theory.chain_example()))
    """
    return paint(chain_chart(result), ax)
