"""The checks on an agent's settings, made before any work starts."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from rkrl_lab import _checks
from rkrl_lab.data.columns import as_named, as_states
from rkrl_lab.data.transitions import Transitions
from rkrl_lab.solver.representatives import DEFAULT_COUNT


def check_parameters(settings: Mapping[str, Any]) -> None:
    """The checks that need no data."""
    _checks.check_beta(settings["beta"])
    _checks.check_gamma(settings["gamma"])
    _checks.check_positive("tol", settings["tol"])
    _checks.check_count("random_state", settings["random_state"], least=0)
    for kernel in ("value", "model"):
        _checks.check_count(f"{kernel}_neighbors", settings[f"{kernel}_neighbors"])
        _checks.check_positive(f"{kernel}_bandwidth_scale", settings[f"{kernel}_bandwidth_scale"])
        if settings[f"{kernel}_bandwidth"] is not None:
            _checks.check_positive(f"{kernel}_bandwidth", settings[f"{kernel}_bandwidth"])


def check_settings(given: Mapping[str, Any], data: Transitions) -> dict[str, Any]:
    """A copy of the settings, once each is valid and the fit is within the limits."""
    check_parameters(given)
    settings = dict(given)
    if not isinstance(settings["metric"], str):
        settings["metric"] = as_states("metric", settings["metric"])

    chosen = settings["representatives"]
    is_array = hasattr(chosen, "__len__") and not isinstance(chosen, str)
    m = len(chosen) if is_array else DEFAULT_COUNT if chosen is None else chosen
    _checks.check_count("representatives", m)
    _checks.check_limit("representatives", m, _checks.MAX_REPRESENTATIVES)
    if is_array:
        settings["representatives"] = as_named("representatives", chosen, data.state_names)

    k_phi = int(min(settings["value_neighbors"], m))
    k_psi = int(min(settings["model_neighbors"], len(data)))
    _checks.check_limit("value_neighbors", k_phi, _checks.MAX_NEIGHBORS)
    _checks.check_limit("model_neighbors", k_psi, _checks.MAX_NEIGHBORS)
    for table, shape in {
        "transitions × value_neighbors": (len(data), k_phi),
        "representatives × actions × model_neighbors": (m, len(data.action_labels), k_psi),
        "representatives × value_neighbors × model_neighbors": (m, min(m, k_phi * k_psi)),
    }.items():
        _checks.check_limit(f"entries in {table}", int(np.prod(shape)), _checks.MAX_TABLE_ENTRIES)
    return settings
