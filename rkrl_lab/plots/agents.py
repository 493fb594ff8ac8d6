"""How the lab's charts name and colour its two agents."""

from typing import NamedTuple

from rkrl_lab.drawing.colours import ORDINARY_COLOUR, ROBUST_COLOUR


class Side(NamedTuple):
    """One of the two agents that the lab sets side by side."""

    name: str
    colour: str
    beta: float

    @property
    def title(self) -> str:
        """Its name and its β, as in "Robust (β = 0.5)"."""
        return f"{self.name.capitalize()} ({beta_text(self.beta)})"


ORDINARY = Side("ordinary", ORDINARY_COLOUR, 0)


def robust_side(beta: float) -> Side:
    return Side("robust", ROBUST_COLOUR, beta)


def beta_text(beta: float) -> str:
    return f"β = {beta:.3g}"
