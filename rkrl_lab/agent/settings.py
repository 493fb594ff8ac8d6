"""An agent's settings, checked before any work starts."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from rkrl_lab import _checks
from rkrl_lab._types import Array
from rkrl_lab.data.columns import as_named, as_states
from rkrl_lab.data.samples import Samples
from rkrl_lab.solver.metric import METRICS
from rkrl_lab.solver.representatives import default_count

STAGE_SETTINGS = {  # the first stage that reads each
    "space": ("metric", "as_table"),
    "representatives": ("representatives", "random_state"),
    "neighbourhoods": ("value_neighbors", "model_neighbors"),
    "kernels": (
        "value_bandwidth",
        "value_bandwidth_scale",
        "model_bandwidth",
        "model_bandwidth_scale",
        "caution",
    ),
    "solution": ("beta", "gamma", "tol"),
}
SETTINGS = tuple(name for names in STAGE_SETTINGS.values() for name in names if name != "as_table")


class Settings(NamedTuple):
    """The parameters of `RobustKBRL` as they were at the fit, and what it took the log for."""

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
    as_table: bool = False


def check_parameters(given: Mapping[str, Any]) -> None:
    """The checks that need no data."""
    _checks.check_beta(given["beta"])
    _checks.check_gamma(given["gamma"])
    _checks.check_positive("tol", given["tol"])
    _checks.check_count("random_state", given["random_state"], least=0)
    if not np.array_equal(given["caution"], 0):
        _checks.check_positive("caution, unless it is 0,", given["caution"])
    if isinstance(given["metric"], str) and given["metric"] not in METRICS:
        raise ValueError(f"metric must be one of {METRICS} or a matrix, not {given['metric']!r}.")
    for kernel in ("value", "model"):
        _checks.check_count(f"{kernel}_neighbors", given[f"{kernel}_neighbors"])
        _checks.check_positive(f"{kernel}_bandwidth_scale", given[f"{kernel}_bandwidth_scale"])
        if given[f"{kernel}_bandwidth"] is not None:
            _checks.check_positive(f"{kernel}_bandwidth", given[f"{kernel}_bandwidth"])


def check_settings(given: Mapping[str, Any], samples: Samples) -> Settings:
    """A copy of the settings, once each is valid and the fit is within the limits."""
    check_parameters(given)
    settings = Settings(**given)._replace(gamma=float(given["gamma"]))
    names, chosen = samples.data.state_names, given["representatives"]
    if not isinstance(settings.metric, str):
        matrix = as_states("metric", settings.metric)
        if len(matrix) != len(names):
            raise ValueError(f"metric needs {len(names)} rows, one a column, not {len(matrix)}.")
        settings = settings._replace(metric=matrix)

    distinct = len(samples.visits)
    is_array = hasattr(chosen, "__len__") and not isinstance(chosen, str)
    m = len(chosen) if is_array else default_count(distinct) if chosen is None else chosen
    _checks.check_count("representatives", m)
    takes_every_state = chosen is None or (not is_array and m == distinct)
    is_discrete = np.array_equal(settings.metric, "discrete")
    if is_discrete and not takes_every_state:
        raise ValueError("metric='discrete' takes every state: leave representatives at None.")
    smooths = settings.value_bandwidth or settings.model_bandwidth or not takes_every_state
    if is_discrete or (not smooths and samples.look_like_a_table):
        cells = distinct * samples.n_actions
        _checks.check_limit("entries in states × actions", cells, _checks.MAX_TABLE_ENTRIES)
        return settings._replace(as_table=True)

    check_sizes(settings, m, samples)
    if is_array:
        return settings._replace(representatives=as_named("representatives", chosen, names))
    if m > distinct:
        raise ValueError(
            f"representatives is {m:,}, but the data hold {distinct:,} distinct states."
        )
    return settings


def check_sizes(settings: Settings, m: int, samples: Samples) -> None:
    _checks.check_limit("representatives", m, _checks.MAX_REPRESENTATIVES)
    k_phi = int(min(settings.value_neighbors, m))
    k_psi = int(min(settings.model_neighbors, len(samples.data)))
    _checks.check_limit("value_neighbors", k_phi, _checks.MAX_NEIGHBORS)
    _checks.check_limit("model_neighbors", k_psi, _checks.MAX_NEIGHBORS)
    for table, shape in {
        "transitions × value_neighbors": (len(samples), k_phi),
        "representatives × actions × model_neighbors": (m, samples.n_actions, k_psi),
        "representatives × value_neighbors × model_neighbors": (m, min(m, k_phi * k_psi)),
    }.items():
        _checks.check_limit(f"entries in {table}", int(np.prod(shape)), _checks.MAX_TABLE_ENTRIES)
