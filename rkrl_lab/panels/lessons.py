"""The small panels of notebooks 01 to 04. Keywords set their controls."""

from collections.abc import Iterator, Mapping
from fractions import Fraction

import numpy as np

from rkrl_lab import theory
from rkrl_lab._types import Array
from rkrl_lab.drawing.marks import Picture
from rkrl_lab.panels.beta import beta_slider
from rkrl_lab.panels.widget.controls import (
    Button,
    Choice,
    Control,
    Numbers,
    Slider,
    format_numbers,
    log_slider,
    parse_numbers,
    slider,
)
from rkrl_lab.panels.widget.panel import Panel
from rkrl_lab.panels.widget.settings import Changes, Settings
from rkrl_lab.plots import cliff, simplex, theorem, wall
from rkrl_lab.plots.theorem import GAMMAS
from rkrl_lab.theory.ball import ball_round
from rkrl_lab.theory.cliff import all_sweeps, plan_from
from rkrl_lab.theory.examples import CHAIN_LENGTH, three_state_belief

SWEEPS = (*range(31), *range(35, 61, 5), 80, 100, 150, 250)
SIDES = tuple(range(2, 21, 2))
SQUARES = [str(side**2) for side in SIDES]
SOLVERS = {name: name for name in theorem.COLOURS}


class Adversary(Panel):
    """The L1 ball round a distribution on three outcomes, and its worst case.

    Parameters
    ----------
    beta : float in [0, 2]
    p : three probabilities, or text such as "1/3, 1/3, 1/3"
    A, B, C : float in [-10, 10]
        The targets.

    Examples
    --------
    >>> rk.panels.Adversary(beta=0.5).picture.charts["outcomes"].title
    'Mass moved: 0.250'
    """

    main_slider, other_sliders = "beta", simplex.NAMES
    offers: Mapping[str, Control] = {
        "beta": beta_slider(0.3, "The radius of the ball."),
        "p": Numbers("p", "Drag the dot, or type.", "0.2, 0.5, 0.3"),
        **{
            name: slider(f"Target z of {name}", f"What {name} is worth.", z, -10, 10, 1.0)
            for name, z in zip(simplex.NAMES, (0, 6, 10), strict=True)
        },
    }

    def draw(self, settings: Settings) -> Picture:
        z = [settings[name] for name in simplex.NAMES]
        ball = ball_round(_distribution(settings.p), z, settings.beta)
        charts = {
            "simplex": simplex.simplex_chart(ball),
            "outcomes": simplex.outcomes_chart(ball),
            "value": simplex.worst_value_chart(ball.p, z, ball.beta),
        }
        return Picture(charts, widths=(1.3, 1, 1), aspect=2.7)

    def click(self, settings: Settings, chart: str, x: float, y: float) -> Changes:
        percents = np.diff((100 * simplex.distribution_at(x, y).cumsum()).round(), prepend=0)
        return {"p": format_numbers(percents / 100)}


def _distribution(text: str) -> Array:
    try:
        a, b, c = (float(Fraction(part.replace(" ", ""))) for part in text.split(","))
    except (ValueError, ArithmeticError):
        raise ValueError(
            f"Nominal p needs three numbers, such as 0.2, 0.5, 0.3 or 1/3, 1/3, 1/3, not {text!r}."
        ) from None
    if min(a, b, c) < 0:
        raise ValueError(f"Nominal p cannot hold a negative probability, as {text} does.")
    if abs(a + b + c - 1) > 0.015:  # 0.33 three times is a third, rounded
        raise ValueError(f"Nominal p must sum to 1, but {text} sums to {a + b + c:g}.")
    return np.array([a, b, c]) / (a + b + c)


class Cliff(Panel):
    """Robust value iteration on a cliff grid, one sweep at a time.

    Parameters
    ----------
    beta : float in [0, 2]
    slip : float in [0, 0.3]
        The model's chance of a step in a random direction.
    sweeps : int in [0, 250]

    Examples
    --------
    >>> rk.panels.Cliff(beta=0, sweeps=250).picture.charts["grid"].title
    'Values settled after 13 sweeps'
    """

    main_slider, other_sliders = "beta", ("slip", "sweeps")
    offers: Mapping[str, Control] = {
        "beta": beta_slider(0.1),
        "slip": slider("Slip in the model", "The chance of a random step.", 0, 0, 0.3, 0.01),
        "sweeps": Slider("Sweeps", "Backups so far, from v = 0.", 0, SWEEPS),
    }

    def draw(self, settings: Settings) -> Picture:
        world = theory.cliff_example(settings.slip)
        history = all_sweeps(settings.slip, settings.beta)
        done = min(settings.sweeps, len(history) - 1)
        settled = "settled " if done == len(history) - 1 else ""
        title = f"Values {settled}after {done} sweep{'s' * (done != 1)}"
        plan = plan_from(world, history[done], settings.beta)
        if not settled:  # until then, ties would choose the route
            plan = plan._replace(route=[])
        charts = {
            "grid": cliff.cliff_chart(plan, history.min(), title),
            "changes": cliff.changes_chart(history, done, world.gamma),
        }
        return Picture(charts, widths=(2.7, 1), aspect=2.4)

    def buttons(self) -> list[Button]:
        step = Button("Step", "One backup of every cell.", self._step)
        run = Button("Run", "Sweep until the values settle.", self._run)
        return [step, run, *super().buttons()]

    def _step(self) -> None:
        self.set(sweeps=min(self.settings.sweeps + 1, SWEEPS[-1]))

    def _run(self) -> Iterator[None]:
        """Sweep ever faster. End on the last stop, to stay settled as the other sliders move."""
        last = len(all_sweeps(self.settings.slip, self.settings.beta)) - 1
        sweeps = self.settings.sweeps if self.settings.sweeps < last else -1
        while (sweeps := sweeps + 1 + max(sweeps, 0) // 8) < last:
            self.set(sweeps=sweeps)
            yield
        self.set(sweeps=SWEEPS[-1])


class Averager(Panel):
    """An averager's weights at one point, and the value that leaks through a wall.

    Parameters
    ----------
    bandwidth : float in [1/128, 1/2]
    side : even int in [2, 20]
        There are side × side representatives.
    k : int in [1, 40]
    point : two numbers in [0, 1]

    Examples
    --------
    >>> rk.panels.Averager(point=[0.53, 0.3]).picture.charts["weights"].subtitle
    '27% behind the wall'
    """

    main_slider, other_sliders = "bandwidth", ("k", "side")
    offers: Mapping[str, Control] = {
        "k": slider("Neighbours K", "How many get any weight.", 8, 1, 40, 1),
        "bandwidth": log_slider("Bandwidth σ", "How fast weight fades.", 1 / 16, 1 / 128, 1 / 2),
        "side": Slider("Representatives m", "Points on a square grid.", 8, SIDES, texts=SQUARES),
        "point": Numbers("State s", "Drag the cross, or type x, y.", "0.53, 0.3"),
    }

    def draw(self, settings: Settings) -> Picture:
        room = theory.wall_example(settings.side, settings.k, settings.bandwidth)
        point = parse_numbers("State s", settings.point, 2)
        if not ((point >= 0) & (point <= 1)).all():
            raise ValueError(f"State s = {settings.point} is outside the room: use 0 to 1.")
        charts = {
            "weights": wall.weights_chart(room, point),
            "true": wall.values_chart(room, point, averaged=False, bar=False),
            "averaged": wall.values_chart(room, point, averaged=True),
        }
        return Picture(charts, widths=(1, 1, 1.17), aspect=3)

    def click(self, settings: Settings, chart: str, x: float, y: float) -> Changes:
        return {"point": format_numbers(np.clip([x, y], 0, 1).round(2))}


class ThreeStates(Panel):
    """What a solver believes and does on the three-state example, and its loss against γ.

    Parameters
    ----------
    solver : {"exact", "non-robust", "robust"}
    gamma : {0.5, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99, 0.995, 0.999}

    Examples
    --------
    >>> rk.panels.ThreeStates(solver="non-robust").picture.charts["states"].title
    'The non-robust solver stays at B'
    """

    main_slider = "gamma"
    offers: Mapping[str, Control] = {
        "solver": Choice("Solver", "Only the exact one tells A from B.", "robust", SOLVERS),
        "gamma": Slider(
            "Discount γ", "How much the future counts.", 0.9, GAMMAS, texts=[*map(str, GAMMAS)]
        ),
    }

    def draw(self, settings: Settings) -> Picture:
        belief = three_state_belief(settings.gamma, settings.solver)
        charts = {
            "states": theorem.states_chart(belief, settings.solver),
            "losses": theorem.losses_chart(settings.gamma, settings.solver),
        }
        return Picture(charts, widths=(1.25, 1), aspect=2.7)


class Chain(Panel):
    """What the robust model promises, what its policy earns, and the optimum, on a chain.

    Parameters
    ----------
    m : int in [4, 41]
    k : int in [1, 4]
    bandwidth : float in [0.25, 4]
        In multiples of the representatives' spacing.

    Examples
    --------
    >>> rk.panels.Chain(m=41, k=1).picture.charts["chain"].title
    'Loss 0.00 ≤ bound 0.00'
    """

    main_slider, other_sliders = "m", ("k", "bandwidth")
    offers: Mapping[str, Control] = {
        "k": slider("Neighbours K", "1 is state aggregation.", 2, 1, 4, 1),
        "m": slider("Representatives m", "Spread evenly on the chain.", 15, 4, CHAIN_LENGTH, 1),
        "bandwidth": log_slider("Bandwidth σ", "× the representatives' spacing.", 0.5, 0.25, 4),
    }

    def draw(self, settings: Settings) -> Picture:
        result = theory.check_bound(*theory.chain_example(**settings))
        return Picture({"chain": theorem.chain_chart(result)}, aspect=2.6)
