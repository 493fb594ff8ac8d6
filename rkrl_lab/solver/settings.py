"""What the method needs besides data. `RobustKBRL` explains each."""

from typing import NamedTuple

from rkrl_lab._types import Array


class AgentSettings(NamedTuple):
    """In the order in which the steps of a fit first read them."""

    metric: str | Array
    representatives: int | Array | None
    random_state: int
    value_neighbors: int
    model_neighbors: int
    value_bandwidth: float | None
    value_bandwidth_scale: float
    model_bandwidth: float | None
    model_bandwidth_scale: float
    caution: float
    beta: float
    gamma: float
    tol: float
    minds_edges: bool = True  # False only for a file that was saved before edges.py

    @property
    def guards_edges(self) -> bool:
        """Whether noise has made the larger ball too small to guard the edges of the data."""
        return self.minds_edges and 0 < self.caution < 0.2
