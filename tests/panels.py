"""Driving a panel as its browser would, without one."""

import json

import numpy as np

import rkrl_lab as rk
from rkrl_lab.panels.widget.controls import Choice, Numbers, Slider
from rkrl_lab.panels.widget.encoding import pack


def small_lab(source="puddle_world", **values):
    return rk.Lab(source, **{"n_samples": 4000, "representatives": 100} | values)


def page(panel):
    return json.loads(panel._page)


def tell(panel, **message):
    panel._handle_custom_msg({"id": "test", **message}, [])


def finish_work(panel):
    while page(panel)["busy"]:
        tell(panel, work="step")


def press(panel, name):
    tell(panel, press=name)
    while page(panel)["job"]:
        tell(panel, work="step")
    assert not page(panel)["complaint"]


def look(panel):
    """All that the complete picture shows."""
    picture = panel.complete()
    return *map(pack, picture.charts.values()), picture.caption, picture.note, picture.warning


def other_values(control, value):
    """Both ends of a slider, or the first and last choice."""
    if isinstance(control, Slider):
        values = [control.stops[0], control.stops[-1]]
    elif isinstance(control, Choice):
        values = [*control.options][:: max(1, len(control.options) - 1)]
    elif isinstance(control, Numbers):
        values = [", ".join(reversed(value.split(", ")))]
    else:
        values = [not value]
    return [other for other in values if other != value]


def points(mark):
    return np.column_stack(np.broadcast_arrays(*np.atleast_1d(mark.x, mark.y)))
