"""Charts of returns: by episode, by data seed, against β and against a mismatch."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rkrl_lab._types import Array
from rkrl_lab.drawing.marks import Area, Arrows, Axis, Bars, Chart, Line, Mark, Rule, Symbols, band
from rkrl_lab.drawing.ticks import number, padded, shorten
from rkrl_lab.plots.surfaces import SIDES, beta_text
from rkrl_lab.plots.verdicts import with_margin
from rkrl_lab.views.episodes import EPISODES_A_SEED, Curve, Mismatches, Pairs

BETA_TICKS = {beta: f"{beta:g}" for beta in (0, 0.1, 0.5, 1, 2)}


def episodes_chart(pairs: Pairs, beta: float, playing: int | None, is_estimate: bool) -> Chart:
    """Each episode's two returns. A cross is a failure."""
    returns = np.array([run.returns for run in pairs.runs])
    numbers, names = np.arange(returns.shape[1]) + 1, (beta_text(0), beta_text(beta))
    low, high = padded(returns.ravel(), margin=0.08)
    marks: list[Mark] = []
    if playing is not None:
        x = playing + 1 + np.array([-0.5, 0.5, 0.5, -0.5])
        marks.append(Area(x, [low, low, high, high], colour="gold", alpha=0.22, name="playing"))
    marks.append(Arrows(numbers, returns[0], numbers, returns[1], head=0, width=1, colour="faint"))
    failures = np.array([[end.success is False for end in run.endings] for run in pairs.runs])
    for side, (colour, size) in enumerate(zip(SIDES, (7.5, 5.5), strict=True)):
        for some, shape, label in ((~failures[side], "●", names[side]), (failures[side], "✖", "")):
            style: dict[str, Any] = {"colour": colour, "label": label, "name": f"{colour} {shape}"}
            x, y = numbers[some], returns[side, some]
            marks.append(Symbols(x, y, shape=shape, size=size + (shape == "✖"), **style))
    if failures.any():
        marks.append(Symbols([], [], shape="✖", colour="muted", label="failed"))
    tips = [f"Episode {k}" for k in numbers]
    for name, run in zip(names, pairs.runs, strict=True):
        for k, (total, end) in enumerate(zip(run.returns, run.endings, strict=True)):
            tips[k] += f"\n{name}: {number(total, (high - low) / 300)}, {end.reason}"
    sets = [{"episode": k} for k in numbers.tolist()]
    reach = Arrows(numbers, low, numbers, high, head=0, alpha=0, tips=tips, sets=sets)
    across = Axis("episode", (0.4, len(numbers) + 0.6), {k: str(k) for k in (1, 5, 10, 15, 20)})
    title = f"{len(numbers)} {'simulated runs' if is_estimate else 'paired episodes'}"
    marks.append(replace(reach, name="episodes"))
    return Chart(marks, across, Axis("return", (low, high)), title=title)


def seeds_chart(seeds: Array, beta: float) -> Chart:
    """What β gains on each draw of the data."""
    gains = seeds[:, 1] - seeds[:, 0]
    marks: list[Mark] = [Rule(y=0, colour="muted")]
    for some, side, ahead in (gains > 0, 1, beta), (gains <= 0, 0, 0):
        x, label = np.flatnonzero(some), f"{beta_text(ahead)} ahead"
        tips = [f"Data seed {k}: {number(seeds[k, 1])} against {number(seeds[k, 0])}" for k in x]
        marks.append(Bars(x, gains[x], colour=SIDES[side], label=label, name=label, tips=tips))
    x_axis = Axis(f"data seed, {EPISODES_A_SEED} episodes each", (-0.6, len(gains) - 0.4))
    title = "Scoring data seeds…" if np.isnan(gains).any() else f"{len(gains)} data seeds"
    return Chart(marks, x_axis, Axis("gain in mean return"), title=title)


def curves_chart(curves: Sequence[Curve], beta: float, is_estimate: bool) -> Chart:
    """The last curve is that of the rollouts, and has a ring round their score."""
    marks: list[Mark] = [Rule(beta, colour="orange", width=1.5, follows="beta", name="beta")]
    alone = "one split: no interval" if is_estimate else "mean and 95% interval"
    if is_estimate:  # a band would leave out the log's luck. With no margin, the mean is a guess.
        guessed = [np.where(np.isinf(c.margins), np.nan, c.means) for c in curves]
        curves = [c._replace(means=y, margins=0 * y) for c, y in zip(curves, guessed, strict=True)]
    names = ("training", "mismatched") if len(curves) > 1 else (alone,)
    for curve, name, colour in zip(curves, names, ("green", "purple"), strict=False):
        sets = [{"beta": x} for x in curve.x.tolist()]
        marks += _curve_marks(curve, name, colour, [beta_text(x) for x in curve.x], sets)
    score = curves[-1].means[curves[-1].x == beta]
    marks.insert(1, Symbols(beta, score, colour="paper", edge="orange", size=10, name="on show"))
    title = f"{'Estimate' if is_estimate else 'Return'} against β"
    title = title if all(curve.is_complete for curve in curves) else "Scoring each β…"
    x = Axis("β", (-0.002, 2.1), BETA_TICKS, "sqrt")
    return Chart(marks, x, _return_axis(curves), title=title, pointer="click")


def mismatch_chart(view: Mismatches) -> Chart:
    field = shorten(view.field.replace("_", " "), 44)
    marks: list[Mark] = [Rule(view.trained, colour="muted", dashed=True, label="training")]
    for curve, beta, colour in zip(view.curves, (0, view.beta), SIDES, strict=True):
        places = [f"{field} = {number(x)}" for x in curve.x]
        marks += _curve_marks(curve, beta_text(beta), colour, places)
    x = Axis(f"{field} at test", padded(np.array([*view.values, view.trained]), margin=0.03))
    return Chart(marks, x, _return_axis(view.curves), grid=True)


def _curve_marks(
    curve: Curve, name: str, colour: str, places: list[str], sets: Sequence[dict[str, float]] = ()
) -> list[Mark]:
    x, means, margins, is_complete = curve
    tips = [
        f"{at}\n{name}: {with_margin(mean, margin) if margin else number(mean)}"
        for at, mean, margin in zip(places, means, margins, strict=True)
    ]
    dots = Symbols(x, means, size=4.5, colour=colour, tips=tips, sets=sets)
    if not is_complete:  # a line would claim to know what lies between them
        return [Line([], [], colour=colour, width=1.8, label=name), dots]
    line = Line(x, means, colour=colour, width=1.8, label=name, name=name)
    area = band(x, means - margins, means + margins, colour, f"{name} band")
    return [area, line, dots] if (margins > 0).any() else [line, dots]


def _return_axis(curves: Sequence[Curve]) -> Axis:
    is_empty = not any(np.isfinite(curve.means).any() for curve in curves)
    return Axis("mean return", ticks={} if is_empty else None)
