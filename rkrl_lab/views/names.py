"""What to call states and actions, and the symbol that stands for an action on a map."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from rkrl_lab._types import Array
from rkrl_lab.data.transitions import Transitions
from rkrl_lab.tasks import Task
from rkrl_lab.views.grids import Grid, directions
from rkrl_lab.views.slices import Slice

DIRECTIONS = {
    **dict.fromkeys(["up", "north", "↑"], 1j),
    **dict.fromkeys(["down", "south", "↓"], -1j),
    **dict.fromkeys(["right", "east", "→"], 1),
    **dict.fromkeys(["left", "west", "←"], -1),
    **{"northeast": 1 + 1j, "northwest": -1 + 1j, "southeast": 1 - 1j, "southwest": -1 - 1j},
}
ARROWS = dict(zip([1, 1 + 1j, 1j, -1 + 1j, -1, -1 - 1j, -1j, 1 - 1j], "▶↗▲↖◀↙▼↘", strict=True))
WAYS = {"▲": " (up)", "▼": " (down)", "▶": " (right)", "◀": " (left)"}
UNDIRECTED = "●✚★■◆"


class Actions(NamedTuple):
    """In the order of the data's `action_labels`."""

    names: list[str]
    glyphs: list[str]


def state_name(data: Transitions, state: Array) -> str:
    if data.state_labels is not None:
        return str(data.state_labels[int(state[0])]) if state[0] >= 0 else "unknown"
    text = ", ".join(f"{x:z.12g}" for x in state)
    return f"({text})" if len(state) > 1 else text


def describe_actions(
    data: Transitions, task: Task | None = None, plane: Slice | None = None
) -> Actions:
    """On a grid, an action's arrow goes where its samples do, whatever it is called."""
    labels = data.action_labels
    names = [data.action_names.get(label, str(label)) for label in labels.tolist()]
    glyphs = glyphs_for(names)
    if task:
        numbers = task.check_actions(labels, len(labels))
        own = task.action_glyphs or glyphs_for(task.action_names)
        names, glyphs = [task.action_names[k] for k in numbers], [own[k] for k in numbers]
    if plane and plane.is_grid:
        glyphs = _arrows(directions(plane))
    if isinstance(plane, Grid):
        ways = [WAYS.get(glyph, "") for glyph in glyphs]
        names = [name + way * name.isdigit() for name, way in zip(names, ways, strict=True)]
    return Actions(names, glyphs)


def glyphs_for(names: Sequence[str]) -> list[str]:
    """An arrow for a name that says its direction."""
    words = [re.findall(r"[A-Z]?[a-z]+|[A-Z]+|[←-↓]", name) for name in names]
    return _arrows([sum(DIRECTIONS.get(word.lower(), 0) for word in some) for some in words])


def _arrows(directions: Sequence[complex]) -> list[str]:
    """An action with no direction of its own gets a symbol that has none."""
    arrows = [ARROWS.get(direction, "") for direction in directions]
    arrows = [arrow if arrows.count(arrow) == 1 else "" for arrow in arrows]
    if arrows.count("") <= len(UNDIRECTED):
        spare = iter(UNDIRECTED)
        return [arrow or next(spare) for arrow in arrows]
    return [arrow or str(number) for number, arrow in enumerate(arrows)]
