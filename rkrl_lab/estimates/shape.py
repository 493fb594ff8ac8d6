"""What all logged states obey, and linear steps would drift away from."""

from itertools import combinations

import numpy as np

from rkrl_lab._types import Array

PILE = 10  # samples at a column's very limit that show a wall there


class Shape:
    """Columns of whole numbers, walls at which states pile up, and an angle's cosine and sine."""

    def __init__(self, states: Array) -> None:
        self.whole = (states == states.round()).all(axis=0)
        low, high = states.min(axis=0), states.max(axis=0)
        # Whole numbers pile up everywhere, so their limits show nothing.
        self.low = np.where(~self.whole & ((states == low).sum(axis=0) >= PILE), low, -np.inf)
        self.high = np.where(~self.whole & ((states == high).sum(axis=0) >= PILE), high, np.inf)
        self.circles = []
        for pair in map(list, combinations(np.flatnonzero(~self.whole), 2)):
            both = states[:1000, pair]
            radius = np.hypot(*both.T)
            if np.ptp(radius) < 0.02 * np.ptp(both, axis=0).min() and len(both) > PILE:
                self.circles.append((pair, radius.mean()))

    def keep(self, states: Array) -> Array:
        """The states, moved back to where they obey it."""
        states = np.where(self.whole, states.round(), states.clip(self.low, self.high))
        for pair, radius in self.circles:
            states[:, pair] *= radius / np.hypot(*states[:, pair].T)[:, None].clip(min=1e-12)
        return states
