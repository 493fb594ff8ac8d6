"""The settings that a saved page holds: every combination of some controls' stops."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from rkrl_lab.panels.widget.controls import Choice, Control, Slider, Toggle
from rkrl_lab.panels.widget.model import PanelModel, check_keys
from rkrl_lab.panels.widget.settings import Settings

Grid = Mapping[str, Iterable[Any] | None]  # from a control's key to its stops, or None for all
Vary = Grid | Iterable[str]
MOST_PICTURES = 2000  # about 100 MB, and some minutes to solve


def checked_grid(panel: PanelModel, vary: Vary) -> Grid:
    """A user's grid, which opens on the values on show, or a ValueError before any solve."""
    if not isinstance(vary, Mapping):
        vary = dict.fromkeys([vary] if isinstance(vary, str) else vary)
    controls, grid, size = panel.offered(panel.settings), dict(vary), 1
    check_keys(vary, controls)
    if hidden := [key for key in vary if controls[key].place == "hidden"]:
        raise ValueError(f"This panel does not offer {hidden[0]!r}, so a page cannot vary it.")
    for key, stops in whole_grid(panel, vary).items():
        if isinstance(stops, str) or not isinstance(stops, Iterable | None):
            raise ValueError(f"vary needs a list of stops for {key}, or None, not {stops!r}.")
        control, own = controls[key], panel.settings[key]
        found = _stops(key, control, stops)
        size *= len({own, *found})
        if stops is not None:  # a slider's own value may depend on a menu, so `walk` adds that
            grid[key] = found if isinstance(control, Slider) else [own, *found]
    if size > MOST_PICTURES:
        raise ValueError(
            f"That page would hold {size:,} pictures, and the most is {MOST_PICTURES:,}. "
            f"State fewer stops for {' or '.join(vary)}, as in vary={{{[*vary][-1]!r}: [...]}}."
        )
    return grid


def whole_grid(panel: PanelModel, grid: Grid) -> Grid:
    """With what every page varies (the main slider, and toggles), in the order to solve it.

    Menus come first, since they may move other controls. What is cheap to move comes last.
    """
    controls = panel.offered(panel.settings)
    always = [panel.main_slider, *(key for key in controls if isinstance(controls[key], Toggle))]
    shown = [key for key in always if key in controls and controls[key].place != "hidden"]
    grid = {**dict.fromkeys(shown), **grid}

    def rank(key: str) -> tuple[bool, ...]:
        control = controls[key]
        is_slider = isinstance(control, Slider)
        return control.place == "view", key == panel.main_slider, is_slider, control.place != "top"

    return {key: grid[key] for key in sorted(grid, key=rank)}


def walk(panel: PanelModel, settings: Settings, grid: Grid) -> Iterator[tuple[Settings, Settings]]:
    """Each combination: the stops that were chosen, and all the settings that follow from them."""
    if not grid:
        yield Settings({}), settings
        return
    key, *others = grid
    control = panel.offered(settings)[key]
    own = [settings[key]] if grid[key] is None or isinstance(control, Slider) else []
    for stop in dict.fromkeys([*own, *_stops(key, control, grid[key])]):
        moved = panel.next_settings(settings, {key: stop})
        for chosen, whole in walk(panel, moved, {other: grid[other] for other in others}):
            yield Settings({key: stop}) | chosen, whole


def _stops(key: str, control: Control, stated: Iterable[Any] | None) -> list[Any]:
    if stated is not None:
        return [control.accept(key, stop) for stop in stated]
    if isinstance(control, Slider):
        return [control.accept(key, stop) for stop in control.stops]
    if isinstance(control, Choice):
        return [option for option in control.options if option is not None]
    if isinstance(control, Toggle):
        return [False, True]
    raise ValueError(f"{key} has no stops of its own. State some: vary={{{key!r}: [...]}}.")
