"""From the settings that a user gave to a policy, with the rest chosen from the data."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from rkrl_lab import _checks
from rkrl_lab._types import Array
from rkrl_lab.agent.model import Model, make_model
from rkrl_lab.agent.reuse import refit
from rkrl_lab.agent.settings import check_sizes
from rkrl_lab.data.samples import Samples
from rkrl_lab.solver import method, noise
from rkrl_lab.solver.policy import Policy
from rkrl_lab.solver.settings import AgentSettings
from rkrl_lab.solver.table_choice import chance_share, is_table
from rkrl_lab.solver.tables import Table, TablePolicy, solve_table

PILOT = {"model_neighbors": noise.FEWEST, "caution": 1.0, "beta": 0.1}  # what None first means
PILOT_SAMPLES = 60_000  # so that choosing costs no more on a larger log
NAMES_TAKE_ALL = (
    "With states that are names, as under metric='discrete', a fit takes every state: "
    "leave representatives at None."
)

Chosen = tuple[Policy, dict[str, str]]  # and the reasons


@dataclass(frozen=True, eq=False)
class Fit:
    policy: Policy
    given: dict[str, Any]  # the parameters, with None for what was chosen
    reasons: dict[str, str]  # for each choice
    looks_like_a_table: tuple[bool, str] | None  # if anyone has asked

    @property
    def is_table(self) -> bool:
        return isinstance(self.policy, TablePolicy)

    @cached_property
    def model(self) -> Model:
        return make_model(self.policy)


def fit(samples: Samples, given: dict[str, Any], earlier: Fit | None = None) -> Fit:
    """An earlier fit of the same samples lends its unchanged steps."""
    verdict = earlier.looks_like_a_table if earlier else None
    as_table, why = asked_for(samples, given) or (verdict := verdict or is_table(samples))
    last = earlier.policy if earlier and earlier.is_table == as_table else None
    policy, reasons = (_table if as_table else _smoothed)(samples, given, last)
    return Fit(policy, given, {"kind": why} | reasons, verdict)


def held(earlier: Fit, given: Mapping[str, Any]) -> dict[str, Any]:
    """The earlier choices that are still open, unless a table turns smooth or the other way."""
    policy, samples = earlier.policy, earlier.policy.space.samples
    as_table, _ = asked_for(samples, given) or earlier.looks_like_a_table or is_table(samples)
    if as_table != earlier.is_table:
        return {}
    return {name: getattr(policy.settings, name) for name in PILOT if given[name] is None}


def asked_for(samples: Samples, given: Mapping[str, Any]) -> tuple[bool, str] | None:
    """Whether the settings ask for a table or for smoothing, and how. None leaves it open."""
    m = given["representatives"]
    takes_every_state = m is None or np.array_equal(m, samples.n_states)
    if are_names(samples, given["metric"]):
        if not takes_every_state:
            raise ValueError(NAMES_TAKE_ALL)
        return True, "its states are names"
    if given["value_bandwidth"] or given["model_bandwidth"] or not takes_every_state:
        return False, "a bandwidth or the representatives were given"
    return None


def are_names(samples: Samples, metric: str | Array) -> bool:
    return samples.data.state_labels is not None or np.array_equal(metric, "discrete")


def _table(samples: Samples, given: Mapping[str, Any], last: Policy | None) -> Chosen:
    used, reasons = {"model_neighbors": noise.FEWEST, "caution": 0.0, "beta": 0.0}, {}
    if given["beta"] is None and not samples.is_counted:
        reasons["beta"] = "weights that are not whole numbers are probabilities, and exact"
    elif given["beta"] is None:
        used["beta"], reasons["beta"] = _one_more_sample(noise.typical_count(samples))
        if given["caution"] is None:
            used["caution"] = chance_share(samples)
            reasons["caution"] = "the share of repeated steps whose outcome varied"
    table = last.space if last and isinstance(last.space, Table) else Table(samples)
    return solve_table(table, _filled(given, used)), reasons


def _smoothed(samples: Samples, given: Mapping[str, Any], last: Policy | None) -> Chosen:
    used, reasons, k = dict(PILOT), dict[str, str](), given["model_neighbors"]
    # Where every action was tried in every state, caution has nothing to act on.
    if k is None or (given["caution"] is None and not samples.is_complete):
        last, used, reasons = _from_a_pilot(samples, given, last)
    if given["beta"] is None:
        k = min(k or used["model_neighbors"], len(samples) // samples.n_actions)
        used["beta"], reasons["beta"] = _one_more_sample(max(k, noise.typical_count(samples)))
    settings = _filled(given, used)
    check_sizes(settings, samples)
    return refit(last, settings) if last else method.fit(samples, settings), reasons


def _from_a_pilot(
    samples: Samples, given: Mapping[str, Any], last: Policy | None
) -> tuple[Policy | None, dict[str, float], dict[str, str]]:
    """K and the caution. The pilot is the same whatever β, K and caution were given."""
    settings, part = AgentSettings(**{**given, **PILOT}), samples
    check_sizes(_filled(given, PILOT), samples)
    if len(samples) > PILOT_SAMPLES:
        drawn = np.random.RandomState(0).permutation(len(samples))[:PILOT_SAMPLES]
        part = Samples(samples.data[samples.rows[drawn]])
        if not isinstance(settings.representatives, np.ndarray):
            settings = settings._replace(representatives=None)
    pilot = refit(last, settings) if last and part is samples else method.fit(part, settings)

    share = noise.explained_share(pilot)
    evidence = f"where a sample lies explains {share:.0%} of its target's local variance"
    used, reasons = PILOT | {"caution": noise.caution(share)}, {}
    if given["caution"] is None:
        reasons["caution"] = evidence
    if given["model_neighbors"] is None:
        reasons["model_neighbors"] = f"more would only blur, since {evidence}"
        if (most := noise.most_neighbours(part, share)) > noise.FEWEST:
            k, growth = noise.best_neighbours(pilot, most), np.sqrt(len(samples) / len(part))
            used["model_neighbors"] = min(int(k * growth), _checks.MAX_NEIGHBORS)
            which = "the cap for this log, and its" if k == most else "the largest K whose"
            reasons["model_neighbors"] = f"{which} leave-one-out error ties with the best"
    return pilot if part is samples else last, used, reasons


def _one_more_sample(n: float) -> tuple[float, str]:
    return 2 / (n + 1), f"what one more sample could do to the {n:,.0f} behind a typical step"


def _filled(given: Mapping[str, Any], used: Mapping[str, Any]) -> AgentSettings:
    return AgentSettings(**{**given, **{k: v for k, v in used.items() if given[k] is None}})
