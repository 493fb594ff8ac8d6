"""A panel without its browser: frozen settings in, a picture out."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from rkrl_lab.drawing.marks import Picture
from rkrl_lab.panels.widget.controls import Button, Control
from rkrl_lab.panels.widget.settings import Changes, Settings


class PanelModel:
    """A picture that depends on the settings alone. A subclass gives `offers` and `draw`."""

    offers: Mapping[str, Control]  # the controls, each with its first value
    main_slider = ""  # all its stops are previewed, and saved in a page
    other_sliders: Sequence[str] = ()  # their next stops are previewed
    not_previewed: Sequence[str] = ()  # settings that change no preview

    def __init__(self, values: Changes) -> None:
        self.error: Exception | None = None
        first = Settings({key: control.value for key, control in self.offers.items()})
        self.settings = self.next_settings(first, values)
        self.picture = self.draw(self.settings)

    @property
    def title(self) -> str:
        return (type(self).__doc__ or "").partition("\n")[0]

    def move(self, settings: Settings) -> None:
        try:
            self.picture, self.error = self.draw(settings), None
        except Exception as error:  # an interrupt passes, and leaves the settings as they were
            self.error = error
        self.settings = settings

    def draw(self, settings: Settings) -> Picture:
        """The picture at these settings, with as much as `work` has found so far."""
        raise NotImplementedError

    def work(self, settings: Settings) -> Iterator[bool]:
        """Slow work in short steps, each of which says whether `draw` now has more to show."""
        return iter(())

    def preview(self, settings: Settings) -> Iterator[Picture | None]:
        """Short steps that end in what needs no `work`, at settings that may come next."""
        yield self.draw(settings)

    def idle_work(self, settings: Settings, previews: Iterator[bool]) -> Iterator[bool]:
        """All that is done while the user looks, in order."""
        yield from self.work(settings)
        yield from previews

    def release(self) -> None:
        """Drop what is kept only for speed, since the panel is no longer on show."""

    def offered(self, settings: Settings) -> Mapping[str, Control]:
        """The controls, whose ranges may depend on the settings."""
        return self.offers

    def next_settings(self, settings: Settings, changes: Changes) -> Settings:
        """The settings after some changes. It changes nothing itself."""
        controls = self.offered(settings)
        check_keys(changes, controls)
        return settings | {key: controls[key].accept(key, changes[key]) for key in changes}

    def click(self, settings: Settings, chart: str, x: float, y: float) -> Changes:
        """What a click changes, at (x, y) in the units of a chart that has a `pointer`."""
        return {}

    def buttons(self) -> list[Button]:
        return []

    def drawers(self) -> Mapping[str, Callable[[], str]]:
        """Texts that each open under a button."""
        return {}


def check_keys(keys: Iterable[str], controls: Mapping[str, Any]) -> None:
    if unknown := [key for key in keys if key not in controls]:
        raise ValueError(f"There is no control {unknown[0]!r}. Try {list(controls)}.")


def in_words(error: BaseException) -> str:
    return str(error) or repr(error)
