"""What to call each action, and the symbol that stands for it on a map."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from rkrl_lab.data.transitions import Transitions
from rkrl_lab.estimates.simulator import LogSimulator
from rkrl_lab.tasks import Task

DIRECTIONS = {
    **dict.fromkeys(["up", "north", "↑"], 1j),
    **dict.fromkeys(["down", "south", "↓"], -1j),
    **dict.fromkeys(["right", "east", "→"], 1),
    **dict.fromkeys(["left", "west", "←"], -1),
    **{"northeast": 1 + 1j, "northwest": -1 + 1j, "southeast": 1 - 1j, "southwest": -1 - 1j},
}
ARROWS = dict(zip([1, 1 + 1j, 1j, -1 + 1j, -1, -1 - 1j, -1j, 1 - 1j], "▶↗▲↖◀↙▼↘", strict=True))
UNDIRECTED = "●✚★■◆"


class Actions(NamedTuple):
    """In the order of the data's `action_labels`."""

    names: list[str]
    glyphs: list[str]


def describe_actions(data: Transitions, task: Task | None = None) -> Actions:
    labels = data.action_labels
    if task is None or isinstance(task, LogSimulator):
        names = [data.action_names.get(label, str(label)) for label in labels.tolist()]
        return Actions(names, glyphs_for(names))
    numbers = task.check_actions(labels, len(labels))
    glyphs = task.action_glyphs or glyphs_for(task.action_names)
    return Actions([task.action_names[k] for k in numbers], [glyphs[k] for k in numbers])


def glyphs_for(names: Sequence[str]) -> list[str]:
    """An arrow for a name that says its direction, and otherwise a symbol that has none."""
    arrows = [_arrow(name) for name in names]
    arrows = [arrow if arrows.count(arrow) == 1 else "" for arrow in arrows]
    if arrows.count("") <= len(UNDIRECTED):
        spare = iter(UNDIRECTED)
        return [arrow or next(spare) for arrow in arrows]
    return [arrow or str(number) for number, arrow in enumerate(arrows)]


def _arrow(name: str) -> str:
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+|[←-↓]", name)
    return ARROWS.get(sum(DIRECTIONS.get(word.lower(), 0) for word in words), "")
