"""Controls, each with a line that says what it means."""

import math
from collections.abc import Callable
from typing import Any

import ipywidgets as widgets
import numpy as np

from rkrl_lab._types import Array


def slider(
    name: str, hint: str, value: float, low: float, high: float, step: float, **more: Any
) -> Any:
    """Whole numbers if `step` is one."""
    kind = widgets.IntSlider if isinstance(step, int) else widgets.FloatSlider
    return kind(value, min=low, max=high, step=step, description=name, tooltip=hint, **more)


def log_slider(name: str, hint: str, value: float, low: float, high: float, **more: Any) -> Any:
    """`value` should be a power of 2: the browser moves any other to the nearest step."""
    limits = {"base": 2, "min": math.log2(low), "max": math.log2(high), "step": 0.25}
    return widgets.FloatLogSlider(value, description=name, tooltip=hint, **limits, **more)


def choice(name: str, hint: str, options: Any = (), **more: Any) -> Any:
    return widgets.Dropdown(options=options, description=name, tooltip=hint, **more)


def numbers(name: str, hint: str, value: str = "") -> Any:
    return widgets.Text(value, description=name, tooltip=hint, continuous_update=False)


def beta_slider(value: float) -> Any:
    return slider("Robustness β", "An adversary moves β/2 of mass.", value, 0, 2, 0.01)


def button(name: str, hint: str, action: Callable[[], Any]) -> Any:
    widget = widgets.Button(description=name, tooltip=hint)
    widget.on_click(lambda _: action())
    return widget


def captioned(control: Any) -> Any:
    caption = widgets.Label()
    widgets.dlink((control, "tooltip"), (caption, "value"))
    return styled(widgets.VBox([control, styled(caption, "caption")]), "control")


def styled(widget: Any, *names: str) -> Any:
    for name in names:
        widget.add_class(f"rkrl-{name}")
    return widget


def set_range(control: Any, low: float, high: float) -> None:
    control.min = min(low, control.min)
    control.max, control.min = high, low


def parse_numbers(name: str, text: str, count: int) -> Array:
    try:
        values = np.array([float(part) for part in text.replace("−", "-").split(",")])
    except ValueError:
        values = np.array([])
    if len(values) != count or not np.isfinite(values).all():
        raise ValueError(f"{name} needs {count} numbers with commas between them, not {text!r}.")
    return values


def format_numbers(values: Any) -> str:
    return ", ".join(f"{value:z.15g}" for value in values)
