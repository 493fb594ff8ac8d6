"""An agent's settings, checked before any work starts."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from rkrl_lab import _checks
from rkrl_lab._types import Array
from rkrl_lab.data.columns import as_states, by_name
from rkrl_lab.data.samples import Samples
from rkrl_lab.solver.metric import METRICS
from rkrl_lab.solver.representatives import default_count
from rkrl_lab.solver.settings import AgentSettings

SETTINGS = AgentSettings._fields[:-1]
MAY_BE_NONE = ("beta", "caution", "model_neighbors", "value_bandwidth", "model_bandwidth")
ENTRIES = "entries in one array (lower representatives, value_neighbors or model_neighbors)"
CHECKS: dict[str, Callable[[str, Any], object]] = {
    "beta": lambda _, value: _checks.check_beta(value),
    "gamma": lambda _, value: _checks.check_gamma(value),
    "caution": lambda name, value: _checks.check_positive(name, value, or_zero=True),
    "random_state": lambda name, value: _checks.check_count(name, value, least=0),
    "value_neighbors": _checks.check_count,
    "model_neighbors": _checks.check_count,
    "value_bandwidth": _checks.check_positive,
    "model_bandwidth": _checks.check_positive,
    "value_bandwidth_scale": _checks.check_positive,
    "model_bandwidth_scale": _checks.check_positive,
    "tol": _checks.check_positive,
}


def check_parameters(given: Mapping[str, Any]) -> None:
    """The checks that need no data."""
    for name, check in CHECKS.items():
        if given[name] is not None or name not in MAY_BE_NONE:
            check(name, given[name])
    if isinstance(given["metric"], str) and given["metric"] not in METRICS:
        raise ValueError(f"metric must be one of {METRICS} or a matrix, not {given['metric']!r}.")


def check_settings(given: Mapping[str, Any], samples: Samples) -> dict[str, Any]:
    """A copy of the settings, once each is valid."""
    check_parameters(given)
    checked, chosen = {**given, "gamma": float(given["gamma"])}, given["representatives"]
    if not isinstance(given["metric"], str):
        checked["metric"] = _as_matrix(given["metric"], len(samples.data.state_names))
    if hasattr(chosen, "__len__") and not isinstance(chosen, str):
        checked["representatives"] = _as_representatives(chosen, samples)
    elif chosen is not None:
        _checks.check_count("representatives", chosen)
    return checked


def _as_matrix(metric: Any, width: int) -> Array:
    matrix = as_states("metric", metric)
    if len(matrix) != width:
        raise ValueError(f"metric needs {width} rows, one a column, not {len(matrix)}.")
    return matrix


def _as_representatives(chosen: Any, samples: Samples) -> Array:
    _checks.check_count("representatives", len(chosen))
    _checks.check_limit("representatives", len(chosen), _checks.MAX_REPRESENTATIVES)
    names = samples.data.state_names
    return as_states("representatives", by_name("representatives", chosen, names), len(names))


def check_sizes(settings: AgentSettings, samples: Samples) -> None:
    """Refuse a smoothed fit that is past the limits."""
    chosen, n = settings.representatives, samples.n_states
    m = len(chosen) if isinstance(chosen, np.ndarray) else chosen or default_count(n)
    k_phi = int(min(settings.value_neighbors, m))
    k_psi = int(min(settings.model_neighbors, len(samples)))
    _checks.check_limit("representatives", m, _checks.MAX_REPRESENTATIVES)
    _checks.check_limit("value_neighbors", k_phi, _checks.MAX_NEIGHBORS)
    _checks.check_limit("model_neighbors", k_psi, _checks.MAX_NEIGHBORS)
    largest = max(len(samples) * k_phi, m * samples.n_actions * k_psi, m * min(m, k_phi * k_psi))
    _checks.check_limit(ENTRIES, largest, _checks.MAX_TABLE_ENTRIES)
    if m > n and not isinstance(chosen, np.ndarray):
        raise ValueError(f"representatives is {m:,}, but the data hold {n:,} distinct states.")
