"""Robust kernel-based reinforcement learning: the "Practical algorithm" of Lim and Autef."""

from rkrl_lab.data.samples import Samples
from rkrl_lab.solver.metric import fit_metric
from rkrl_lab.solver.model import find_neighbourhoods, weigh_neighbours
from rkrl_lab.solver.newton import solve
from rkrl_lab.solver.policy import Policy
from rkrl_lab.solver.representatives import choose_representatives
from rkrl_lab.solver.settings import AgentSettings
from rkrl_lab.solver.space import Space


def fit(samples: Samples, settings: AgentSettings) -> Policy:
    """From the samples (s, a, r, s') to a policy."""
    # Decide what counts as near, and choose the m states x_j that carry the weights w.
    space = Space(samples, fit_metric(samples, settings.metric))
    x = choose_representatives(space, settings.representatives, settings.random_state)

    # Two kernel averagers. Ψ_a(x_j), over the samples of action a near x_j, stands for the MDP's
    # model. Φ(s'), over the representatives near s', gives the value v(s') = Φ(s')·w.
    near = find_neighbourhoods(space, x, settings.value_neighbors, settings.model_neighbors)
    model, bandwidths = weigh_neighbours(space, near, settings)

    # Solve w(j) = max_a min { p·(r + γ Φ w) : ‖p - Ψ_a(x_j)‖₁ ≤ β }.
    solution = solve(model, settings.beta, settings.gamma, settings.tol)

    # Act greedily on Q(s, a) = Ψ_a(s)·(r + γ Φ w*).
    return Policy(settings, space, x, near, model, bandwidths, solution)
