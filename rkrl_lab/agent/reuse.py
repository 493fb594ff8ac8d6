"""The steps of `solver.method.fit` again, from the first that reads a changed setting."""

import numpy as np

from rkrl_lab.solver import method
from rkrl_lab.solver.model import find_neighbourhoods, weigh_neighbours
from rkrl_lab.solver.newton import solve
from rkrl_lab.solver.policy import Policy
from rkrl_lab.solver.representatives import choose_representatives
from rkrl_lab.solver.settings import AgentSettings


def refit(earlier: Policy, settings: AgentSettings) -> Policy:
    """What `method.fit` would give, sharing all it can with an earlier fit."""
    if not np.array_equal(earlier.settings.metric, settings.metric):
        return method.fit(earlier.space.samples, settings)

    def changed(last: str) -> bool:
        names = settings._fields[: settings._fields.index(last) + 1]
        return any(
            not np.array_equal(getattr(settings, n), getattr(earlier.settings, n)) for n in names
        )

    space, x, near = earlier.space, earlier.representatives, earlier.neighbourhoods
    model, bandwidths, solution = earlier.model, earlier.bandwidths, earlier.solution
    if changed("random_state"):
        x = choose_representatives(space, settings.representatives, settings.random_state)
    if changed("model_neighbors"):
        near = find_neighbourhoods(space, x, settings.value_neighbors, settings.model_neighbors)
    lone, lone_before = (s.guards_edges and s.beta > 0 for s in (settings, earlier.settings))
    if changed("caution") or lone != lone_before:
        model, bandwidths = weigh_neighbours(space, near, settings)
    if changed("tol") or model is not earlier.model or np.isnan(solution.error):
        solution = solve(model, settings.beta, settings.gamma, settings.tol)
    return Policy(settings, space, x, near, model, bandwidths, solution)
