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
COLOUR_STOPS = bytes.fromhex(
    "440154 471669 472a79 433c84 3c4d8a 355d8c 2e6c8e 287a8e 23898d "
    "1e978a 20a585 2eb27c 45bf6f 64cb5d 88d547 afdc2e d7e219 fde724"
)


def colour_table() -> list[int]:
    """Red, green and blue of each of the colour map's 256 colours, end to end."""
    return [*matplotlib.colormaps[COLOUR_MAP](range(256), bytes=True)[:, :3].tobytes()]
