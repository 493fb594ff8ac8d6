"""What to call states and actions, and the symbol that stands for each action on a map."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from rkrl_lab._types import Array
from rkrl_lab.data.transitions import Transitions
from rkrl_lab.tasks import Task
from rkrl_lab.views.grids import Direction, Grid, action_directions
from rkrl_lab.views.slices import Slice

DIRECTION_OF_WORD = {
    **dict.fromkeys(["up", "north", "↑"], (0, 1)),
    **dict.fromkeys(["down", "south", "↓"], (0, -1)),
    **dict.fromkeys(["right", "east", "→"], (1, 0)),
    **dict.fromkeys(["left", "west", "←"], (-1, 0)),
    "northeast": (1, 1),
    "northwest": (-1, 1),
    "southeast": (1, -1),
    "southwest": (-1, -1),
}
ARROW_OF_DIRECTION = {
    (1, 0): "▶",
    (1, 1): "↗",
    (0, 1): "▲",
    (-1, 1): "↖",
    (-1, 0): "◀",
    (-1, -1): "↙",
    (0, -1): "▼",
    (1, -1): "↘",
}
WORD_OF_ARROW = {"▲": "up", "▼": "down", "▶": "right", "◀": "left"}
GLYPHS_WITH_NO_DIRECTION = "●✚★■◆"
# Finds the words in "go left", "go_left", "GoLeft" and "GO LEFT", and also arrows.
WORD_PATTERN = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|[←↑→↓]")


class Actions(NamedTuple):
    """The name and the symbol of each action, in the order of the data's `action_labels`."""

    names: list[str]
    glyphs: list[str]


def state_name(data: Transitions, state: Array) -> str:
    """Return a state's own name, or else its numbers as text."""
    if data.state_labels is not None:
        position = int(state[0])
        return str(data.state_labels[position]) if position >= 0 else "unknown"
    text = ", ".join(f"{number:z.12g}" for number in state)
    return f"({text})" if len(state) > 1 else text


def column_names(data: Transitions, task: Task | None) -> list[str]:
    """Return the name of each column, with the task's words for it, as in "elbow angle θ₂"."""
    plain_names = task.plain_names if task else {}
    return [
        f"{plain_names[name]} {name}" if name in plain_names else name for name in data.state_names
    ]


def describe_actions(
    data: Transitions, task: Task | None = None, plane: Slice | None = None
) -> Actions:
    """Name the actions, and give each a symbol.

    On a grid, an action's arrow points where its samples go, whatever the action is called.
    """
    labels = data.action_labels
    if task:
        numbers = task.check_actions(labels, len(labels))
        task_glyphs = task.action_glyphs or glyphs_for(task.action_names)
        names = [task.action_names[number] for number in numbers]
        glyphs = [task_glyphs[number] for number in numbers]
    else:
        names = [data.action_names.get(label, str(label)) for label in labels.tolist()]
        glyphs = glyphs_for(names)

    if plane and plane.is_grid:
        glyphs = _glyphs_of_directions(action_directions(plane))
    if isinstance(plane, Grid):
        for action, glyph in enumerate(glyphs):
            if names[action].isdigit() and glyph in WORD_OF_ARROW:
                names[action] += f" ({WORD_OF_ARROW[glyph]})"
    return Actions(names, glyphs)


def glyphs_for(names: Sequence[str]) -> list[str]:
    """Give each action a symbol. A name with a direction, such as "push left", gets an arrow."""
    return _glyphs_of_directions([_direction_of_name(name) for name in names])


def _direction_of_name(name: str) -> Direction:
    """Add up the directions of a name's words, so that "up left" is a diagonal."""
    total_x = 0
    total_y = 0
    for word in WORD_PATTERN.findall(name):
        x, y = DIRECTION_OF_WORD.get(word.lower(), (0, 0))
        total_x += x
        total_y += y
    return total_x, total_y


def _glyphs_of_directions(directions: Sequence[Direction]) -> list[str]:
    """Give an arrow to each action that is alone in its direction, and a shape to the rest."""
    arrows = [ARROW_OF_DIRECTION.get(direction) for direction in directions]
    arrows = [arrow if arrows.count(arrow) == 1 else None for arrow in arrows]
    if arrows.count(None) > len(GLYPHS_WITH_NO_DIRECTION):  # too few symbols, so use numbers
        return [arrow or str(number) for number, arrow in enumerate(arrows)]
    spare_glyphs = iter(GLYPHS_WITH_NO_DIRECTION)
    return [arrow or next(spare_glyphs) for arrow in arrows]
