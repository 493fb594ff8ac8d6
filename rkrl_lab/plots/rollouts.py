"""One episode under each policy, all the paired episodes, and curves of the return."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rkrl_lab.drawing.marks import (
    Area,
    Arrows,
    Axis,
    Banner,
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
from rkrl_lab.plots.scenes import scene_chart
from rkrl_lab.plots.surfaces import SIDES, beta_text, unbroken
from rkrl_lab.rollouts.evaluation import Evaluation
from rkrl_lab.views.episodes import Curve, Mismatches, Pairs
from rkrl_lab.views.overview import Rollouts, Values
from rkrl_lab.views.replays import Replay

WIDEST_SCENE = 1.7
BETA_TICKS = {beta: f"{beta:g}" for beta in (0, 0.1, 0.5, 1, 2)}
ENDING_COLOURS = {True: "good", False: "bad", None: "muted"}


def with_margin(mean: float, margin: float, sign: str = "") -> str:
    """To the margin's first digit, or its second if that is a 1 or a 2."""
    precision = min(margin / 3, abs(mean) / 10 or np.inf) if margin > 1e-9 * abs(mean) else None
    precision = precision and max(precision, margin / 100)
    margin = margin if precision else 0
    return f"{sign if mean > 0 else ''}{number(mean, precision)} ± {number(margin, precision)}"


def run_chart(view: Values, rollouts: Rollouts, side: int) -> Chart:
    """The task's mechanism, the environment's own pictures, or else the path."""
    replay, pairs = rollouts.replays[side], rollouts.pairs
    if replay.scene:
        chart = scene_chart(replay.scene, WIDEST_SCENE)
    elif replay.film:
        x, y = (Axis(limits=(0, size)) for size in replay.film_size)
        film = Film(list(replay.film.values()), list(replay.film), name="film")
        chart = Chart([film], x, y, equal=True, frame=False)
    else:
        chart = _path_chart(view, rollouts.replays, side)
    marks, title = list(chart.marks), f"{beta_text(view.beta * side)}: "
    if replay.ending:
        reason, success = replay.ending
        words, frame = f"Step {replay.steps:,}: {reason}", replay.steps * replay.frames_per_step
        marks.append(Banner(words, frame, colour=ENDING_COLOURS[success], name="ending"))
    if pairs:
        run = pairs.runs[side]
        title += "estimate " if rollouts.is_estimate else "return "
        title += with_margin(run.mean, run.margin)
    else:
        title += "scoring…"
    return replace(chart, marks=marks, title=title, title_colour=SIDES[side], view="rollouts")


def _path_chart(view: Values, replays: Sequence[Replay], side: int) -> Chart:
    plane, states = view.plane, replays[side].states
    names = [shorten(name, 44) for name in plane.names]
    paths = [np.array(plane.project(replay.states)) for replay in replays]
    if plane.is_line:
        names = ["step", names[0]]
        times = [np.arange(len(replay.states)) / replay.frames_per_step for replay in replays]
        paths = [np.array([steps, path[0]]) for steps, path in zip(times, paths, strict=True)]
    x, y = (
        Axis(name, padded(along, margin=0.1))
        for name, along in zip(names, np.hstack(paths), strict=True)
    )
    marks = [
        Symbols(*paths[side][:, 0], colour="paper", edge="muted", size=6),
        Trail(
            *paths[side],
            colour=SIDES[side],
            joined=unbroken(plane, states, view.angles),
            name="path",
        ),
    ]
    return Chart(marks, x, y, grid=True)


def playback(rollouts: Rollouts, key: str) -> Playback:
    """It stops short at the end of what is known of an unfinished episode."""
    first, name = rollouts.replays[0], "Typical episode" if rollouts.is_typical else "Episode"
    unfinished = [replay.frames for replay in rollouts.replays if not replay.ending]
    return Playback(
        f"{key} {first.episode}",
        f"{name} {first.episode + 1}",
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
            x, y, name = numbers[some], returns[side, some], f"{colour} {shape}"
            marks.append(
                Symbols(
                    x,
                    y,
                    shape=shape,
                    size=size + (shape == "✖"),
                    colour=colour,
                    label=label,
                    name=name,
                )
            )
    if failures.any():
        marks.append(Symbols([], [], shape="✖", colour="muted", label="failed"))
    tips = [
        "\n".join(
            [f"Episode {k + 1}: click to play"]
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
        title=f"{len(numbers)} {'estimated' if is_estimate else 'paired'} episodes",
    )


def curves_chart(curves: Sequence[Curve], beta: float, is_estimate: bool) -> Chart:
    marks: list[Mark] = [Rule(beta, colour="robust", width=1.5, follows="beta", name="beta")]
    names = ("training", "mismatched") if len(curves) > 1 else ("mean and 95% interval",)
    for curve, name, colour in zip(curves, names, ("good", "purple"), strict=False):
        places = [f"{beta_text(x)}: click to choose" for x in curve.x]
        marks += _curve_marks(curve, name, colour, places, [{"beta": x} for x in curve.x.tolist()])
    return Chart(
        marks,
        Axis("β", (-0.002, 2.1), BETA_TICKS, "sqrt"),
        _return_axis(curves),
        title=f"{'Estimate' if is_estimate else 'Return'} against β",
        pointer="click",
    )


def mismatch_chart(view: Mismatches) -> Chart:
    field = shorten(view.field.replace("_", " "), 44)
    marks: list[Mark] = [Rule(view.trained, colour="muted", dashed=True, label="training")]
    for curve, beta, colour in zip(view.curves, (0, view.beta), SIDES, strict=True):
        places = [f"{field} = {number(x)}" for x in curve.x]
        marks += _curve_marks(curve, beta_text(beta), colour, places)
    x = Axis(f"{field} at test", padded(np.array([*view.limits, view.trained]), margin=0.03))
    return Chart(marks, x, _return_axis(view.curves), grid=True)


def _curve_marks(
    curve: Curve, name: str, colour: str, places: list[str], sets: Sequence[dict[str, float]] = ()
) -> list[Mark]:
    x, means, margins = curve.x, curve.means, curve.margins
    tips = [
        f"{at}\n{name}: {with_margin(*score)}"
        for at, *score in zip(places, means, margins, strict=True)
    ]
    return [
        band(x, means - margins, means + margins, colour, f"{name} band"),
        Line(x, means, colour=colour, width=1.8, label=name, name=name),
        Symbols(x, means, size=4.5, colour=colour, tips=tips, sets=sets),
    ]


def _return_axis(curves: Sequence[Curve]) -> Axis:
    return Axis("mean return", ticks=None if any(len(curve.x) for curve in curves) else {})


def verdict_words(pairs: Pairs, beta: float, is_estimate: bool) -> str:
    verdict, difference, margin = pairs.verdict
    baseline, robust = pairs.runs
    counts = _counts(robust, baseline)
    if beta == 0:
        words = "Both sides are β = 0. Raise β to compare."
    else:
        compared = {"better": "is better than", "tie": "ties with", "worse": "is worse than"}[
            verdict
        ]
        words = f"{beta_text(beta)} {compared} β = 0 ({with_margin(difference, margin, '+')})."
    return f"{'Estimated from the log: ' * is_estimate}{words} {counts}"


def _counts(robust: Evaluation, baseline: Evaluation) -> str:
    def both(what: str, flags: Sequence[Sequence[object]]) -> str:
        first, second = (np.count_nonzero(np.array(side, bool)) for side in flags)
        return f"{what}: {first} of {len(robust.returns)}, against {second}."

    runs = robust, baseline
    successes = [[end.success for end in run.endings] for run in runs]
    if any(success is not None for side in successes for success in side):
        words = both("Succeeded", successes)
    else:
        words = both("Terminated", [run.terminated.tolist() for run in runs])
    if robust.unknown.any() or baseline.unknown.any():
        words += " " + both("Left the data", [run.unknown.tolist() for run in runs])
    return words
