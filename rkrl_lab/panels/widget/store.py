"""Pictures that the browser can show without asking: for a live panel, and for a saved page."""

from collections.abc import Collection
from hashlib import blake2b

from rkrl_lab.drawing.marks import Picture
from rkrl_lab.panels.widget.encoding import pack

ChartParts = dict[str, list[str]]  # from a chart's name to the names of its parts


class Store:
    """Pictures by their settings, as JSON. Parts go by their content, so each is sent once."""

    def __init__(self) -> None:
        self.pictures: dict[str, ChartParts] = {}
        self._parts: set[str] = set()

    def add(self, key: str, picture: Picture) -> dict[str, bytes]:
        """Note a picture, and give those of its parts that are new."""
        charts: ChartParts = {}
        fresh: dict[str, bytes] = {}
        for name, chart in picture.charts.items():
            parts = [(part_name(part), part) for part in pack(chart)]
            charts[name] = [each for each, _ in parts]
            fresh |= {each: part for each, part in parts if each not in self._parts}
        self.pictures[key] = charts
        self._parts.update(fresh)
        return fresh

    def keep(self, keys: Collection[str]) -> list[str]:
        """Forget all other pictures, and give their keys."""
        others = [key for key in self.pictures if key not in keys]
        self.pictures = {key: charts for key, charts in self.pictures.items() if key in keys}
        self._parts = {
            part for each in self.pictures.values() for parts in each.values() for part in parts
        }
        return others


def part_name(part: bytes) -> str:
    return blake2b(part, digest_size=8).hexdigest()
