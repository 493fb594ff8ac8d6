"""Colours by name, as they are on white. The panel's style sheet gives the dark theme's."""

import matplotlib

ROLES = {
    "ink": "#22262b",
    "muted": "#6f7780",
    "faint": "#c3c8ce",
    "stage": "#f1f3f5",  # behind a scene
    "paper": "#ffffff",
    "blue": "#1d6fa5",
    "orange": "#c2410c",
    "pink": "#d01c5b",
    "green": "#1f8049",
    "red": "#c62828",
    "purple": "#7b4ea3",
    "gold": "#a17c00",
    "white": "#ffffff",  # these two keep their colour in every theme, as heat maps do
    "black": "#000000",
}
SERIES = ("blue", "orange", "green", "purple", "gold", "muted")
COLOUR_MAP = "viridis"


def colour_of(name: str) -> str:
    return ROLES.get(name, name) or "none"


def colour_table() -> list[int]:
    """Red, green and blue of each of the colour map's 256 colours, end to end."""
    return [*matplotlib.colormaps[COLOUR_MAP](range(256), bytes=True)[:, :3].tobytes()]
