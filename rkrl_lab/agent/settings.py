"""Checking an agent's parameters, before any work starts."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from rkrl_lab import _checks
from rkrl_lab._types import Array
from rkrl_lab.data.columns import as_states, by_name
from rkrl_lab.data.samples import Samples
from rkrl_lab.offline.metrics import METRICS
from rkrl_lab.solver.representatives import default_count
from rkrl_lab.solver.settings import Settings

# The parameters of `RobustKBRL`, from those that a fit reads first to those that it reads last.
SETTINGS = (
    "metric",
    "representatives",
    "random_state",
    "value_neighbors",
    "model_neighbors",
    "value_bandwidth",
    "value_bandwidth_scale",
    "model_bandwidth",
    "model_bandwidth_scale",
    "balance",
    "caution",
    "beta",
    "gamma",
    "tol",
)
CHOSEN = ("beta", "model_neighbors", "caution", "balance")  # from the data, if they are None


def check_parameters(given: Mapping[str, Any]) -> None:
    """Make the checks that need no data."""
    if given["beta"] is not None:
        _checks.check_beta(given["beta"])
    _checks.check_gamma(given["gamma"])
    if given["caution"] is not None:
        _checks.check_positive("caution", given["caution"], or_zero=True)
    if not isinstance(given["balance"], bool | np.bool_ | None):
        raise ValueError(f"balance must be True, False or None, not {given['balance']!r}.")

    _checks.check_count("random_state", given["random_state"], least=0)
    _checks.check_count("value_neighbors", given["value_neighbors"])
    if given["model_neighbors"] is not None:
        _checks.check_count("model_neighbors", given["model_neighbors"])
    for name in ("value_bandwidth", "model_bandwidth"):
        if given[name] is not None:
            _checks.check_positive(name, given[name])
    for name in ("value_bandwidth_scale", "model_bandwidth_scale", "tol"):
        _checks.check_positive(name, given[name])

    if isinstance(given["metric"], str) and given["metric"] not in METRICS:
        raise ValueError(f"metric must be one of {METRICS} or a matrix, not {given['metric']!r}.")


def check_settings(given: Mapping[str, Any], samples: Samples) -> dict[str, Any]:
    """Check the parameters against the data, and return a copy in which tables are arrays."""
    check_parameters(given)
    checked = {**given, "gamma": float(given["gamma"])}
    if not isinstance(given["metric"], str):
        checked["metric"] = _as_matrix(given["metric"], len(samples.data.state_names))

    representatives = given["representatives"]
    if hasattr(representatives, "__len__") and not isinstance(representatives, str):
        checked["representatives"] = _as_representatives(representatives, samples)
    elif representatives is not None:
        _checks.check_count("representatives", representatives)
    return checked


def solver_settings(used: Mapping[str, Any]) -> Settings:
    """Pick out the parameters that belong to the paper's method."""
    return Settings(**{name: used[name] for name in Settings._fields})


def check_sizes(used: Mapping[str, Any], samples: Samples) -> None:
    """Refuse a smoothed fit that is past the limits."""
    wanted = used["representatives"]
    are_given = isinstance(wanted, np.ndarray)
    m = len(wanted) if are_given else wanted or default_count(samples.n_states)
    k_phi = int(min(used["value_neighbors"], m))
    k_psi = int(min(used["model_neighbors"], len(samples)))
    _checks.check_limit("representatives", m, _checks.MAX_REPRESENTATIVES)
    _checks.check_limit("value_neighbors", k_phi, _checks.MAX_NEIGHBORS)
    _checks.check_limit("model_neighbors", k_psi, _checks.MAX_NEIGHBORS)

    phi_entries = len(samples) * k_phi
    psi_entries = m * samples.n_actions * k_psi
    transition_matrix_entries = m * min(m, k_phi * k_psi)
    _checks.check_limit(
        "entries in one array (lower representatives, value_neighbors or model_neighbors)",
        max(phi_entries, psi_entries, transition_matrix_entries),
        _checks.MAX_TABLE_ENTRIES,
    )
    if m > samples.n_states and not are_given:
        raise ValueError(
            f"representatives is {m:,}, but the data hold {samples.n_states:,} distinct states. "
            "Ask for no more than that."
        )


def _as_matrix(metric: Any, n_columns: int) -> Array:
    matrix = as_states("metric", metric)
    if len(matrix) != n_columns:
        raise ValueError(
            f"metric needs {n_columns} rows, one for each column of the state, not {len(matrix)}."
        )
    return matrix


def _as_representatives(states: Any, samples: Samples) -> Array:
    _checks.check_count("representatives", len(states))
    _checks.check_limit("representatives", len(states), _checks.MAX_REPRESENTATIVES)
    names = samples.data.state_names
    return as_states("representatives", by_name("representatives", states, names), len(names))
