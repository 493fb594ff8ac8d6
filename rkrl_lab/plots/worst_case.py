"""What the adversary does to one state's sampled transitions."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rkrl_lab._types import Array
from rkrl_lab.agent.queries import WorstCase
from rkrl_lab.data.transitions import Transitions
from rkrl_lab.drawing.marks import Arrows, Axis, Bars, Chart, Mark, Symbols
from rkrl_lab.drawing.painter import Artists, OptionalAxes, paint
from rkrl_lab.drawing.ticks import number, padded, shorten
from rkrl_lab.plots.grids import board_marks, cell_steps
from rkrl_lab.plots.values import slice_axis, state_mark
from rkrl_lab.views.names import state_name
from rkrl_lab.views.slices import Slice, is_flat

MOST_SAMPLES = 100  # that are drawn
FATES = {-1: ("loses", "faint", 1.2), 0: ("keeps", "blue", 1.2), 1: ("gains", "pink", 2.2)}


def arrows_chart(
    case: WorstCase, moves: Sequence[Array], plane: Slice, state: Array, action: str = ""
) -> Chart:
    """An arrow for each sample, coloured by what happens to its probability."""
    shown = _shown(case)
    tails, heads = (np.array(plane.project(states[shown])) for states in moves)
    centre, fates = np.array(plane.project(state)), _fates(case)[shown]
    places = np.hstack([tails, heads, centre])
    x, y = (Axis(plane.names[k], padded(places[k], margin=0.08)) for k in (0, 1))
    marks: list[Mark] = []
    if plane.is_grid:  # the cells that the arrows touch, and one more all round
        reach, marks = 1.5 * cell_steps(plane), board_marks(plane)
        box = np.c_[places.min(axis=1) - reach, places.max(axis=1) + reach]
        box = box.clip(plane.limits[:, :1], plane.limits[:, 1:]).tolist()
        x, y = (slice_axis(plane, k, tuple(box[k])) for k in (0, 1))
        marks.append(Symbols(*centre, size=14, colour="stage", edge="ink"))
    elif plane.is_line:
        x = slice_axis(plane, 0, x.limits) if plane.data.state_labels is not None else x
        y = Axis("samples, lowest z first", (0, 1.1), {})
    # In a table a step that stays is a loop. Elsewhere, or if it ends the episode, it is a dot.
    dots = (tails == heads).all(axis=0)
    dots &= plane.data.terminated[case.samples[shown]] | (not plane.is_table)
    for fate, (word, colour, width) in FATES.items():
        arrows, stays = (fates == fate) & ~dots, (fates == fate) & dots
        style = _links(case, shown[arrows], plane)
        style |= {"width": width, "label": word, "name": word}
        if plane.is_table:  # its few arrows can be darker, and its loops must differ in size
            colour, style["head"] = colour.replace("faint", "muted"), 6 + 1.5 * fate
        marks.append(Arrows(*tails[:, arrows], *heads[:, arrows], colour=colour, **style))
        links = _links(case, shown[stays], plane)
        marks.append(Symbols(*tails[:, stays], size=4 * width, colour=colour, **links))
    count = len(case.samples)
    action = shorten(action, 24) if any(map(str.isalpha, action)) else action and f"action {action}"
    title = f"Samples: {action}" if action else "Samples"
    some = f"the {len(shown)} likeliest of {count:,}" if len(shown) < count else ""
    if plane.is_table and not some:
        rewards = dict.fromkeys(map(number, np.sort(plane.data.rewards[case.samples])[[0, -1]]))
        some = f"reward {' to '.join(rewards)}"
    if plane.data.state_labels is not None:
        title += f" in {shorten(state_name(plane.data, state), 24)}"
    marks += [] if plane.is_grid else [state_mark(*centre)]
    return Chart(marks, x, y, title=title, subtitle=some, view="worst case")


def bars_chart(case: WorstCase, plane: Slice | None = None) -> Chart:
    """Nominal and worst-case probabilities, in the order of the targets z."""
    shown = _shown(case)
    x, z, links = np.arange(len(shown)), case.targets[shown], _links(case, shown, plane)
    highest = max(case.worst.max(), case.nominal.max())
    top = next((top for top in (0.01, 0.025, 0.1, 0.25, 0.5) if highest <= top), 1)
    marks = [Bars(x, top, width=1, alpha=0, **links)]  # so that a low bar is easy to point at
    sides = ("nominal", "nominal", "blue", -0.21), ("worst", "worst case", "pink", 0.21)
    for name, label, colour, shift in sides:
        y = getattr(case, name)[shown]
        marks.append(Bars(x + shift, y, width=0.42, colour=colour, label=label, name=name, **links))
    ticks = {float(k): number(z[k], np.ptp(z) / 30) for k in x[[0, -1]]}
    if flat := is_flat(z):
        ticks = {float(x.mean()): "each is " * (len(z) > 1) + number(z[0])}
    lost = 0 if flat or case.value_lost < 1e-8 * np.ptp(z) else case.value_lost  # or it is rounding
    across = Axis(f"target z; {number(case.mass_moved)} moved", (-0.6, len(z) - 0.4), ticks)
    up = Axis("probability", (0, top))
    return Chart(marks, across, up, title=f"Value lost: {number(lost)}", view="worst case")


def _shown(case: WorstCase) -> Array:
    """Positions in the case, by rising target."""
    likeliest = np.argsort(-np.maximum(case.nominal, case.worst), kind="stable")[:MOST_SAMPLES]
    return likeliest[np.lexsort((likeliest, case.targets[likeliest]))]


def _fates(case: WorstCase) -> Array:
    return np.sign(case.worst - case.nominal).astype(int)


def _links(case: WorstCase, some: Array, plane: Slice | None) -> dict[str, Any]:
    columns = case.samples, case.targets, case.nominal, case.worst, _fates(case)
    precision = None if is_flat(case.targets) else np.ptp(case.targets) / 300
    tips = [
        f"{_outcome(plane.data, row) if plane and plane.is_table else f'row {row:,} '}"
        f"{FATES[fate][0]} mass\ntarget z = {number(z, precision)}\n"
        f"nominal {p:.3f} → worst case {q:.3f}"
        for row, z, p, q, fate in zip(*(column[some].tolist() for column in columns), strict=True)
    ]
    return {"keys": [f"row {row}" for row in case.samples[some].tolist()], "tips": tips}


def _outcome(data: Transitions, row: int) -> str:
    after = f"state {shorten(state_name(data, data.next_states[row]), 60)}"
    if data.terminated[row]:  # a row that does not say where it ended keeps its own state
        after = "the end" + f" in {after}" * bool((data.next_states[row] != data.states[row]).any())
    return f"to {after}, reward {number(data.rewards[row])}\n"


def plot_worst_case_arrows(
    case: WorstCase, data: Transitions, plane: Slice, state: ArrayLike, ax: OptionalAxes = None
) -> Artists:
    """An arrow for each sample of a worst case, coloured by whether it gains or loses mass.

    `case` is `agent.worst_case(state, action)`, `data` is the agent's, and `plane` picks the axes.

    >>> agent = rk.RobustKBRL().fit(rk.collect(rk.PuddleWorld(), 4000))
    >>> case, plane = agent.worst_case([0.3, 0.6], "up"), rk.plots.Slice(agent)
    >>> rk.plots.plot_worst_case_arrows(case, agent.data_, plane, [0.3, 0.6])[-1].get_text()
    'Samples'
    """
    moves = data.states[case.samples], data.next_states[case.samples]
    return paint(arrows_chart(case, moves, plane, data.read_states(state)[0]), ax, (4, 4))


def plot_worst_case_bars(case: WorstCase, ax: OptionalAxes = None) -> Artists:
    """Each sample's two probabilities in `agent.worst_case(state, action)`, by rising target z.

    >>> data = rk.Transitions([0, 0], [0, 0], [0, 8], [0, 0], [True, True])
    >>> case = rk.RobustKBRL(beta=0.5).fit(data).worst_case([0], 0)
    >>> rk.plots.plot_worst_case_bars(case)[-1].get_text()
    'Value lost: 2'
    """
    return paint(bars_chart(case), ax)
