"""What the adversary does to one state's sampled transitions."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from rkrl_lab._types import Array
from rkrl_lab.agent.queries import WorstCase
from rkrl_lab.data.transitions import Transitions
from rkrl_lab.drawing.marks import Arrows, Axis, Bars, Chart, Mark, Symbols
from rkrl_lab.drawing.painter import paint
from rkrl_lab.drawing.ticks import number, padded, shorten
from rkrl_lab.views.slices import Slice

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes

MOST_SAMPLES = 100  # that are drawn
FATES = {-1: ("loses", "faint", 1.2), 0: ("keeps", "nominal", 1.2), 1: ("gains", "adversary", 2.2)}


def state_mark(x: ArrayLike, y: ArrayLike) -> Symbols:
    return Symbols(
        x, y, shape="✖", size=12, colour="adversary", edge="white", handle=True, name="state"
    )


def arrows_chart(
    case: WorstCase, starts: Array, ends: Array, plane: Slice, state: Array, action: str = ""
) -> Chart:
    """An arrow for each sample, coloured by what happens to its probability."""
    shown = _shown(case)
    tails, heads = np.array(plane.project(starts[shown])), np.array(plane.project(ends[shown]))
    centre, fates = np.array(plane.project(state)), _fates(case)[shown]
    marks: list[Mark] = []
    for fate, (word, colour, width) in FATES.items():
        ends_of_some = (*tails[:, fates == fate], *heads[:, fates == fate])
        links = _links(case, shown[fates == fate])
        marks.append(
            Arrows(*ends_of_some, width=width, colour=colour, label=word, name=word, **links)
        )
    marks = [*marks, state_mark(*centre)]
    x, y = (
        Axis(shorten(name, 44), padded(along, margin=0.08))
        for name, along in zip(plane.names, np.hstack([tails, heads, centre]), strict=True)
    )
    if plane.is_line:
        y = Axis("samples, lowest z first", (0, 1), {})
    count = len(case.samples)
    action = shorten(action, 24) if action[:1].isalpha() else action and f"action {action}"
    title = f"Samples: {action}" if action else "Samples"
    some = f"the {len(shown)} likeliest of {count:,}" if len(shown) < count else ""
    return Chart(marks, x, y, title=title, subtitle=some, view="worst case")


def bars_chart(case: WorstCase) -> Chart:
    """Nominal and worst-case probabilities, in the order of the targets z."""
    shown = _shown(case)
    x, z, links = np.arange(len(shown)), case.targets[shown], _links(case, shown)
    highest = max(case.worst.max(), case.nominal.max())
    top = next((top for top in (0.1, 0.25, 0.5) if highest <= top), 1)
    style: dict[str, Any] = {"width": 0.42, "keys": links["keys"], "tips": links["tips"]}
    marks = [
        Bars(x, top, width=1, alpha=0, **links),  # so that a low bar is easy to point at
        Bars(
            x - 0.21,
            case.nominal[shown],
            colour="nominal",
            label="nominal",
            name="nominal",
            **style,
        ),
        Bars(
            x + 0.21,
            case.worst[shown],
            colour="adversary",
            label="worst case",
            name="worst",
            **style,
        ),
    ]
    precision = _spread(case) / 30 or None
    ticks = {float(k): number(z[k], precision) for k in (0, len(z) - 1)}
    lost = case.value_lost if case.value_lost > 1e-8 * _spread(case) else 0  # or it is rounding
    return Chart(
        marks,
        Axis(f"by target z; {number(case.mass_moved)} moved", (-0.6, len(z) - 0.4), ticks),
        Axis("probability", (0, top)),
        title=f"Value lost: {number(lost)}",
        view="worst case",
    )


def _shown(case: WorstCase) -> Array:
    """Positions in the case, by rising target."""
    likeliest = np.argsort(-np.maximum(case.nominal, case.worst), kind="stable")[:MOST_SAMPLES]
    return likeliest[np.lexsort((likeliest, case.targets[likeliest]))]


def _spread(case: WorstCase) -> float:
    return float(max(np.ptp(case.targets), 1e-3 * abs(case.targets).max()))


def _fates(case: WorstCase) -> Array:
    return np.sign(case.worst - case.nominal).astype(int)


def _links(case: WorstCase, some: Array) -> dict[str, Any]:
    columns = case.samples, case.targets, case.nominal, case.worst, _fates(case)
    precision = _spread(case) / 300 or None
    tips = [
        f"row {row:,} {FATES[fate][0]} mass\ntarget z = {number(z, precision)}\n"
        f"nominal {p:.3f} → worst case {q:.3f}"
        for row, z, p, q, fate in zip(*(column[some].tolist() for column in columns), strict=True)
    ]
    return {"keys": [f"row {row}" for row in case.samples[some].tolist()], "tips": tips}


def plot_worst_case_arrows(
    case: WorstCase, data: Transitions, plane: Slice, state: ArrayLike, ax: "Axes | None" = None
) -> list["Artist"]:
    """An arrow for each sample of a worst case, coloured by whether it gains or loses mass.

    Parameters
    ----------
    case : WorstCase
        From `agent.worst_case(state, action)`.
    data : Transitions
        The agent's data.
    plane : Slice
        It picks the two columns.
    state : array (d,)
    ax : matplotlib Axes, optional

    Returns
    -------
    list of matplotlib artists

    Examples
    --------
    >>> agent = rk.RobustKBRL().fit(rk.collect(rk.PuddleWorld(), 4000))
    >>> case, plane = agent.worst_case([0.3, 0.6], "up"), rk.plots.Slice(agent)
    >>> rk.plots.plot_worst_case_arrows(case, agent.data_, plane, [0.3, 0.6])[-1].get_text()
    'Samples'
    """
    starts, ends = data.states[case.samples], data.next_states[case.samples]
    return paint(arrows_chart(case, starts, ends, plane, np.asarray(state, float)), ax, (4, 4))


def plot_worst_case_bars(case: WorstCase, ax: "Axes | None" = None) -> list["Artist"]:
    """The nominal and worst-case probability of each sample, in the order of the targets z.

    Parameters
    ----------
    case : WorstCase
        From `agent.worst_case(state, action)`.
    ax : matplotlib Axes, optional

    Returns
    -------
    list of matplotlib artists

    Examples
    --------
    >>> data = rk.Transitions([0, 0], [0, 0], [0, 8], [0, 0], [True, True])
    >>> case = rk.RobustKBRL(beta=0.5).fit(data).worst_case([0], 0)
    >>> rk.plots.plot_worst_case_bars(case)[-1].get_text()
    'Value lost: 2'
    """
    return paint(bars_chart(case), ax)
