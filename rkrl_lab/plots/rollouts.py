"""One episode under each policy, all the paired episodes, and curves of the return."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rkrl_lab._types import Array
from rkrl_lab.drawing.marks import (
    Area,
    Arrows,
    Axis,
    Banner,
    Bars,
    Chart,
    Film,
    Line,
    Mark,
    Playback,
    Rule,
    Symbols,
    Trail,
    band,
)
from rkrl_lab.drawing.ticks import number, padded, shorten
from rkrl_lab.plots.grids import board_marks
from rkrl_lab.plots.scenes import scene_chart
from rkrl_lab.plots.surfaces import SIDES, beta_text, unbroken
from rkrl_lab.plots.values import slice_axis
from rkrl_lab.rollouts.intervals import paired_verdict
from rkrl_lab.tasks.base import default_ending
from rkrl_lab.views.episodes import EPISODES, EPISODES_A_SEED, Curve, Mismatches, Pairs
from rkrl_lab.views.names import state_name
from rkrl_lab.views.overview import RolloutView, ValueView
from rkrl_lab.views.replays import Replay

WIDEST_SCENE = 1.7
BETA_TICKS = {beta: f"{beta:g}" for beta in (0, 0.1, 0.5, 1, 2)}
COMPARED = {"better": "is better than", "tie": "ties with", "worse": "is worse than"}
ENDING_COLOURS = {True: "green", False: "red", None: "muted"}


def with_margin(mean: float, margin: float, sign: str = "") -> str:
    """To the margin's first digit, or its second if that is a 1 or a 2."""
    precision = min(margin / 3, abs(mean) / 10 or np.inf) if margin > 1e-9 * abs(mean) else None
    precision = precision and max(precision, margin / 100)
    margin = margin if precision else 0
    return f"{sign if mean > 0 else ''}{number(mean, precision)} ± {number(margin, precision)}"


def run_chart(view: ValueView, rollouts: RolloutView, side: int) -> Chart:
    """The task's mechanism, the environment's own pictures, or else the path."""
    replay = rollouts.replays[side]
    if replay.scene:
        chart = scene_chart(replay.scene, WIDEST_SCENE)
    elif footage := replay.footage:
        x, y = (Axis(limits=(0, size)) for size in footage.size)
        film = Film([*footage.pictures.values()], [*footage.pictures], name="film")
        chart = Chart([film], x, y, equal=True, frame=False)
    else:
        chart = _path_chart(view, rollouts.replays, side)
    marks, title = list(chart.marks), f"{beta_text(view.beta * side)}: playing…"
    if replay.ending:
        reason, success = replay.ending
        has_moved = np.diff(replay.states[-2:], axis=0).any()  # or its last state is a stand-in
        if view.plane.is_table and has_moved and replay.ending == default_ending(terminated=True):
            reason = f"it ended in state {shorten(state_name(view.plane.data, replay.states[-1]))}"
        words, frame = f"Step {replay.steps:,}: {reason}", replay.steps * replay.frames_per_step
        marks.append(Banner(words, frame, colour=ENDING_COLOURS[success], name="ending"))
        title = f"{beta_text(view.beta * side)}: this run earns {number(replay.total)}"
    return replace(chart, marks=marks, title=title, title_colour=SIDES[side], view="rollouts")


def _path_chart(view: ValueView, replays: Sequence[Replay], side: int) -> Chart:
    plane, names = view.plane, view.plane.names
    paths = [np.array(plane.project(replay.states)) for replay in replays]
    if plane.is_line:
        names = "step", names[0]
        times = [np.arange(len(replay.states)) / replay.frames_per_step for replay in replays]
        paths = [np.array([steps, path[0]]) for steps, path in zip(times, paths, strict=True)]
    x, y = (Axis(names[k], padded(np.hstack(paths)[k], margin=0.1)) for k in (0, 1))
    if plane.is_grid:
        x, y = slice_axis(plane, 0), slice_axis(plane, 1)
    elif plane.data.state_labels is not None:
        y = slice_axis(plane, 0, y.limits)
    joined = unbroken(plane, replays[side].states, view.angles)
    marks = [
        *(board_marks(plane) if plane.is_grid else []),
        Symbols(*paths[side][:, 0], colour="paper", edge="muted", size=6),
        Trail(*paths[side], colour=SIDES[side], joined=joined, name="path"),
    ]
    return Chart(marks, x, y, grid=not plane.is_grid)


def playback(rollouts: RolloutView, key: str) -> Playback:
    """It stops short at the end of what is known of an unfinished episode."""
    first = rollouts.replays[0]
    name = f"Episode {first.episode + 1}"
    if rollouts.is_typical and rollouts.pairs:
        count = len(rollouts.pairs.alike())
        name += f" (like {count} of {EPISODES})" if count < EPISODES else " (typical)"
    unfinished = [replay.frames for replay in rollouts.replays if not replay.ending]
    return Playback(
        f"{key} {first.episode}",
        name,
        min(unfinished, default=max(replay.frames for replay in rollouts.replays)),
        max(replay.steps for replay in rollouts.replays),
        first.frames_per_step,
        first.steps_per_second,
    )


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
    tips = [
        "\n".join(
            [f"Episode {k + 1}"]
            + [
                f"{name}: {number(run.returns[k], (high - low) / 300)}, {run.endings[k].reason}"
                for name, run in zip(names, pairs.runs, strict=True)
            ]
        )
        for k in range(len(numbers))
    ]
    sets = [{"episode": k} for k in numbers.tolist()]
    marks.append(
        Arrows(numbers, low, numbers, high, head=0, alpha=0, tips=tips, sets=sets, name="episodes")
    )
    return Chart(
        marks,
        Axis("episode", (0.4, len(numbers) + 0.6), {k: str(k) for k in (1, 5, 10, 15, 20)}),
        Axis("return", (low, high)),
        title=f"{len(numbers)} {'simulated runs' if is_estimate else 'paired episodes'}",
    )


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
    return Chart(
        marks,
        Axis("β", (-0.002, 2.1), BETA_TICKS, "sqrt"),
        _return_axis(curves),
        title=title if all(curve.is_complete for curve in curves) else "Scoring each β…",
        pointer="click",
    )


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
    x, means, margins = curve.x, curve.means, curve.margins
    tips = [
        f"{at}\n{name}: {with_margin(mean, margin) if margin else number(mean)}"
        for at, mean, margin in zip(places, means, margins, strict=True)
    ]
    dots = Symbols(x, means, size=4.5, colour=colour, tips=tips, sets=sets)
    if not curve.is_complete:  # a line would claim to know what lies between them
        return [Line([], [], colour=colour, width=1.8, label=name), dots]
    line = Line(x, means, colour=colour, width=1.8, label=name, name=name)
    area = band(x, means - margins, means + margins, colour, f"{name} band")
    return [area, line, dots] if (margins > 0).any() else [line, dots]


def _return_axis(curves: Sequence[Curve]) -> Axis:
    return Axis(
        "mean return", ticks=None if any(np.isfinite(curve.means).any() for curve in curves) else {}
    )


def verdict_words(rollouts: RolloutView, beta: float) -> str:
    if not rollouts.pairs:
        return "Scoring…"
    (baseline, robust), name = rollouts.pairs.runs, beta_text(beta)
    verdict, gain, margin = rollouts.pairs.verdict
    precision = min(margin, abs(gain) or np.inf) / 3 if margin > 1e-9 * abs(robust.mean) else None
    means = (
        f"mean return {number(robust.mean, precision)} against {number(baseline.mean, precision)}"
    )
    if np.inf in (robust.margin, baseline.margin):
        words = "The log cannot tell these policies' returns: most runs rest on guessed steps."
    elif rollouts.is_estimate:  # these episodes say nothing of the log's own luck
        rows = "on held-out rows" if rollouts.is_held_out else "in a log's simulator"
        words = f"Estimated {rows}, {name} has {means}: too rough to name a winner."
    elif beta == 0:
        words = "Both sides are β = 0. Raise β to compare."
    else:
        words = f"{name} {COMPARED[verdict]} β = 0: {means} ({with_margin(gain, margin, '+')})."
    if len(seeds := rollouts.seeds):
        if np.isnan(seeds).any():
            return f"On this data seed, {words} Scoring {len(seeds)} seeds…"
        verdict, gain, margin = paired_verdict(seeds[:, 1], seeds[:, 0])
        overall = f"{name} {COMPARED[verdict]} β = 0 ({with_margin(gain, margin, '+')})"
        return f"Over {len(seeds)} data seeds, {overall}. On this seed alone, {words}"
    return " ".join([words, *_counts(rollouts.pairs)])


def _counts(pairs: Pairs) -> Iterator[str]:
    """How the episodes ended, where that tells something. "Terminated" would not: goal or hole?"""
    successes = [[end.success for end in run.endings] for run in pairs.runs]
    flags = {"Left the data": np.array([run.unknown for run in pairs.runs])}
    if any(success is not None for side in successes for success in side):
        flags = {"Succeeded": np.array(successes, bool)} | flags
    elif not (cut := np.array([run.cut for run in pairs.runs])).all():
        flags["Ran out of time"] = cut
    for what, (baseline, robust) in flags.items():
        if baseline.any() or robust.any() or what == "Succeeded":
            yield f"{what}: {robust.sum()} of {len(robust)}, against {baseline.sum()}."
