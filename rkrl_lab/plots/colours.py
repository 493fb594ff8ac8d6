"""Colours by role, as they are on white. The panel's style sheet gives the dark theme's."""

from matplotlib import colormaps

ROLES = {
    "ink": "#22262b",
    "muted": "#6f7780",
    "faint": "#c3c8ce",
    "stage": "#f1f3f5",  # behind a scene
    "paper": "#ffffff",
    "nominal": "#1d6fa5",  # β = 0
    "robust": "#c2410c",
    "adversary": "#d01c5b",
    "good": "#1f8049",
    "bad": "#c62828",
    "purple": "#7b4ea3",
    "gold": "#a17c00",
    "white": "#ffffff",  # these two keep their colour in every theme, as heat maps do
    "black": "#000000",
}
SERIES = ("nominal", "robust", "good", "purple", "gold", "muted")
COLOUR_MAP = colormaps["viridis"]
