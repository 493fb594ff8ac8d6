"""A log of discrete states, solved exactly: each state stands for itself and borrows from none."""

from functools import cached_property

import numpy as np
from scipy.spatial import cKDTree

from rkrl_lab import _checks
from rkrl_lab._types import Array
from rkrl_lab.data.samples import Samples
from rkrl_lab.solver.adversary import Rows, worst_cases
from rkrl_lab.solver.averager import Neighbours, find_neighbours
from rkrl_lab.solver.metric import fit_metric
from rkrl_lab.solver.model import Bandwidths, Neighbourhoods, weigh_neighbours
from rkrl_lab.solver.newton import solve
from rkrl_lab.solver.policy import Policy
from rkrl_lab.solver.representatives import Representatives
from rkrl_lab.solver.settings import AgentSettings
from rkrl_lab.solver.space import NearSites, Space


def check_cells(samples: Samples) -> None:
    cells = samples.n_states * samples.n_actions
    _checks.check_limit("entries in states × actions", cells, _checks.MAX_TABLE_ENTRIES)


class Table(Space):
    """Every state is a representative, Φ is the next state, and Ψ is the outcomes seen."""

    def __init__(self, samples: Samples) -> None:
        check_cells(samples)
        self.samples, self.metric = samples, fit_metric(samples, "discrete")
        states = samples.states()
        states.flags.writeable = False
        self.representatives = Representatives(states, cKDTree(states))
        self._site = np.full((samples.n_states, samples.n_actions), -1)
        self._site[samples.site_states, samples.site_actions] = range(len(samples.site_states))

        every = np.arange(len(samples), dtype=np.uint32)
        after = samples.successors.clip(min=0).astype(np.uint32)[:, None]
        phi = Neighbours(after, np.zeros(after.shape))
        psi = self._at(np.arange(samples.n_states))
        self.neighbourhoods = Neighbourhoods(psi, every, every, phi, Bandwidths(0, 0))

    def near(self, points: Array, k: int) -> NearSites:
        return self._at(find_neighbours(self.representatives.tree, points, 1).index[:, 0])

    def _at(self, states: Array) -> NearSites:
        sites = self._site[states]
        distance = np.where(sites >= 0, 0, np.inf)[..., None]
        points, rho = self.representatives.states[states], np.zeros(sites.shape)
        return NearSites(points, sites.clip(min=0)[..., None], distance, rho, sites >= 0)

    def ball(self, near: NearSites, psi: Array, settings: AgentSettings) -> tuple[Array, Array]:
        """The adversary has no hold on an action whose few tries were all lucky, so caution
        withdraws it. n coin flips all win with chance 2⁻ⁿ, and that must be less than what one more
        sample weighs beside the state's best-tried action. At β = 0 the table is taken as it is."""
        tries = self.samples.site_counts[near.sites[:, :, 0]] * near.in_reach
        most = tries.max(axis=1, keepdims=True)
        needed = settings.caution * np.log2(most + 1) * (settings.beta > 0)
        return near.rho, near.in_reach & (tries >= np.minimum(needed, most))


class TablePolicy(Policy):
    """It acts on the worst case, so that `value` is the worth of what it does."""

    def site_targets(self, needed: Array) -> Array:
        return self._worst_targets

    @cached_property
    def _worst_targets(self) -> Array:
        samples = self.space.samples
        rows = Rows(samples.starts.astype(np.uint32), self.neighbourhoods.packed, samples.shares)
        # The ball of a subclass's own solve, which certifies no error, is not known here.
        beta = 0.0 if np.isnan(self.solution.error) else float(self.settings.beta)
        budget = np.full((len(samples.site_states), 1), beta)
        return worst_cases(rows, self._targets, budget, False)[0].ravel()


def solve_table(table: Table, settings: AgentSettings) -> TablePolicy:
    """A step to a state that no row starts from is taken to reach the worst state known."""
    near, unknown = table.neighbourhoods, table.samples.successors < 0
    model, sigma = weigh_neighbours(table, near, settings)
    if has_unmarked_ends(table.samples):
        model = model._replace(continues=model.continues * ~unknown)
    while True:  # the values fall in every round, so no state is the worst twice
        w, error = solution = solve(model, settings.beta, settings.gamma, settings.tol)
        reached = model.phi_index[unknown & (model.continues > 0)]
        if (w[reached] <= w.min() + 2 * error).all():
            return TablePolicy(settings, table, table.representatives, near, model, sigma, solution)
        after = np.where(unknown[:, None], np.uint32(w.argmin()), model.phi_index)
        model = model._replace(phi_index=after)


def has_unmarked_ends(samples: Samples) -> bool:
    """Whether the states that no row starts from are where episodes end.

    A time limit cuts episodes off here and there. An end is reached again and again.
    """
    unknown = samples.successors < 0
    arrivals = np.bincount(-samples.successors[unknown], samples.counts[unknown])
    return bool(samples.continues.all() and arrivals[arrivals > 2].sum() > arrivals.sum() / 2)
