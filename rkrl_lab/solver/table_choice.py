"""Whether to solve a log as a table, or to smooth it."""

import numpy as np
import pandas as pd

from rkrl_lab._types import Array
from rkrl_lab.data.samples import Samples, ranks
from rkrl_lab.solver import noise
from rkrl_lab.solver.metric import fit_metric
from rkrl_lab.solver.settings import AgentSettings
from rkrl_lab.solver.space import Space
from rkrl_lab.solver.tables import Table, check_cells, solve_table

CLEARLY = 3  # times what chance would give
PILOT = AgentSettings("discrete", None, 0, 1, 1, None, 1, None, 1, 0, 0, gamma=0.95, tol=1e-3)


def is_table(samples: Samples) -> tuple[bool, str]:
    """The verdict, and the reason for it."""
    if not states_recur(samples):
        return False, "its states seldom recur, or do not lead to each other"
    if has_rules(samples):
        return True, "well-visited states lack actions far more often than chance would have it"
    if not chance_share(samples) or not samples.is_counted:
        return True, "its states recur, and its outcomes hold no luck to average away"
    if smoothing_foretells_better(samples):
        return False, "its states recur, but neighbours foretell a left-out row better"
    return True, "its states recur, and neighbours foretell a left-out row no better"


def states_recur(samples: Samples) -> bool:
    """Most rows start from a state seen more than once, which a trajectory's do not. Nearly all
    lead to one, which a simulator's do not."""
    visits = np.bincount(samples.site_states, samples.site_counts)
    if visits[visits > 1].sum() < visits.sum() / 2:
        return False
    states = samples.states()
    cells = np.prod([float(len(pd.unique(column))) for column in states.T])
    is_small_lattice = cells <= visits.sum() and not (states % 1).any()
    if not (is_small_lattice or _recur_by_themselves(samples, visits)):
        return False
    unknown = samples.successors[samples.successors < 0]
    lone = np.bincount(-unknown)[-unknown] == 1
    lost = samples.weights[samples.successors < 0][lone].sum()
    return bool(lost <= samples.weights[samples.continues].sum() / 10)


def _recur_by_themselves(samples: Samples, visits: Array) -> bool:
    """Not because the log was saved twice, a simulator tried each action, or an episode went back
    over its own steps."""
    data, varied = samples.data, np.bincount(samples.site_states[samples.sites]) > 1
    if data.episodes is not None and np.ptp(data.episodes) and (samples.states() % 1).any():
        live = data.weights > 0
        episodes = pd.Series(data.episodes[live]).groupby(ranks(data.states[live].T[::-1]))
        varied &= episodes.nunique().to_numpy() > 1
    goes_on = samples.has_repeats or samples.continues.any()
    return bool(goes_on and visits[varied].sum() >= visits.sum() / 2)


def has_rules(samples: Samples) -> bool:
    """Whether states lack actions that are not merely rare there, as a board lacks illegal moves.

    Rare actions leave traces. From the numbers tried once and twice, Chao's estimator f₁² / 2f₂
    says how many were missed by chance. A state's commonest action is no part of that count, and
    the others count by how often they were to be expected.
    """
    check_cells(samples)
    tries = np.zeros((samples.n_states, samples.n_actions))
    tries[samples.site_states, samples.site_actions] = samples.site_counts
    expected = np.outer(tries.sum(axis=1), tries.sum(axis=0)) / tries.sum()
    expected[np.arange(len(tries)), tries.argmax(axis=1)] = 0
    never, once, twice = (expected[(expected >= 1) & (tries == n)].sum() for n in range(3))
    return bool(never > CLEARLY * max(once + 1, once**2 / (2 * twice + 1)))


def chance_share(samples: Samples) -> float:
    """Of the rows whose state and action were repeated, the share where the outcome varied."""
    counts = samples.site_counts
    return float(counts[np.diff(samples.starts) > 1].sum() / max(1, counts[counts > 1].sum()))


def smoothing_foretells_better(samples: Samples) -> bool:
    """Leave one row out, as for K. Neighbours must beat the table, which reads only the state
    itself, and strangers too: among mere names, borrowing from anyone helps a little."""
    if samples.site_counts.min() > noise.FEWEST:
        return False
    z = solve_table(Table(samples), PILOT).targets(np.arange(len(samples)))
    asked = noise.draw(samples.counts, int(min(samples.counts.sum(), 10 * noise.ASKED)))
    space = Space(samples, fit_metric(samples, "standardized"))
    near = noise.surroundings(space, asked, noise.FEWEST + 1)
    errors = noise.leave_one_out(samples, z, near, noise.FEWEST)
    shuffled = np.random.RandomState(0).permutation(len(samples.site_actions))
    stranger = np.empty_like(shuffled)  # of the same action
    stranger[samples.site_actions.argsort(kind="stable")] = shuffled[
        samples.site_actions[shuffled].argsort(kind="stable")
    ]
    strangers = near._replace(sites=np.where(near.distance > 0, stranger[near.sites], near.sites))
    rivals = (
        _table_errors(samples, z, asked),
        noise.leave_one_out(samples, z, strangers, noise.FEWEST),
    )
    gains = np.nan_to_num(rivals - errors)
    return bool((gains.mean(axis=1) > CLEARLY * gains.std(axis=1) / np.sqrt(len(asked))).all())


def _table_errors(samples: Samples, z: Array, asked: Array) -> Array:
    """A table foretells by the site's other rows, or else by the state's, or else by all."""
    foretold = z[asked]
    for group in (0 * samples.sites, samples.site_states[samples.sites], samples.sites):
        others = np.bincount(group, samples.counts)[group[asked]] - 1
        sums = np.bincount(group, samples.counts * z)[group[asked]] - z[asked]
        foretold = np.where(others > 0, sums / others.clip(min=1), foretold)
    return (foretold - z[asked]) ** 2
