"""The checks on an agent's settings, made before any work starts."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from rkrl_lab.solver import checks
from rkrl_lab.solver.representatives import DEFAULT_COUNT
from rkrl_lab.solver.transitions import Transitions


def check_parameters(settings: Mapping[str, Any]) -> None:
    """The checks that need no data."""
    checks.check_beta(settings["beta"])
    checks.check_gamma(settings["gamma"])
    checks.check_positive("tol", settings["tol"])
    checks.check_count("random_state", settings["random_state"], least=0)
    for kernel in ("value", "model"):
        checks.check_count(f"{kernel}_neighbors", settings[f"{kernel}_neighbors"])
        checks.check_positive(f"{kernel}_bandwidth_scale", settings[f"{kernel}_bandwidth_scale"])
        if settings[f"{kernel}_bandwidth"] is not None:
            checks.check_positive(f"{kernel}_bandwidth", settings[f"{kernel}_bandwidth"])


def check_settings(given: Mapping[str, Any], data: Transitions) -> dict[str, Any]:
    """A copy of the settings, once each is valid and the fit is within the limits."""
    check_parameters(given)
    settings = dict(given)
    if not isinstance(settings["metric"], str):
        settings["metric"] = checks.as_states("metric", settings["metric"])

    chosen = settings["representatives"]
    is_array = hasattr(chosen, "__len__") and not isinstance(chosen, str)
    m = len(chosen) if is_array else DEFAULT_COUNT if chosen is None else chosen
    checks.check_count("representatives", m)
    checks.check_limit("representatives", m, checks.MAX_REPRESENTATIVES)
    if is_array:
        settings["representatives"] = checks.as_named("representatives", chosen, data.state_names)

    k_phi = int(min(settings["value_neighbors"], m))
    k_psi = int(min(settings["model_neighbors"], len(data)))
    checks.check_limit("value_neighbors", k_phi, checks.MAX_NEIGHBORS)
    checks.check_limit("model_neighbors", k_psi, checks.MAX_NEIGHBORS)
    for table, shape in {
        "transitions × value_neighbors": (len(data), k_phi),
        "representatives × actions × model_neighbors": (m, len(data.action_labels), k_psi),
        "representatives × value_neighbors × model_neighbors": (m, min(m, k_phi * k_psi)),
    }.items():
        checks.check_limit(f"entries in {table}", int(np.prod(shape)), checks.MAX_TABLE_ENTRIES)
    return settings
