"""A fit's model as plain arrays, for users who want to solve it their own way."""

from typing import NamedTuple

import numpy as np

from rkrl_lab import _checks
from rkrl_lab._types import Array
from rkrl_lab.solver.averager import gaussian_weights
from rkrl_lab.solver.policy import Policy


class Model(NamedTuple):
    """Φ, Ψ and the rewards, for n rows of data, m representatives and A actions.

    Attributes
    ----------
    rewards, continues : (n,)
        r, and 1 - terminated.
    phi_index, phi : (n, K)
        The representatives near each next state, and their weights.
    psi_index, psi : (m, A, K)
        The rows of the data that stand for each representative and action, and their weights.
        A shorter list is filled up with its own first row, at weight 0.
    extra_budget : (m, A)
        What `caution` lets the adversary spend on top of β.
    offered : (m, A)
        False where an action may not be chosen.
    """

    rewards: Array
    continues: Array
    phi_index: Array
    phi: Array
    psi_index: Array
    psi: Array
    extra_budget: Array
    offered: Array


def make_model(policy: Policy) -> Model:
    samples, data, sparse = policy.space.samples, policy.space.samples.data, policy.model
    rows = samples.rows[policy.neighbourhoods.packed]
    points = policy.space.metric.embed(samples.next_states(slice(None)))
    phi_index, distance = policy.near_representatives(points)
    phi, continues = gaussian_weights(distance, policy.bandwidths.phi), 1.0 - data.terminated
    # A table has its own rules for next states that the log never left.
    phi_index[rows], continues[rows] = sparse.phi_index, sparse.continues

    starts = sparse.psi.starts.astype(int)
    lengths = np.diff(starts)[:, None]
    _checks.check_limit(
        "entries in model_.psi", lengths.size * lengths.max(), _checks.MAX_TABLE_ENTRIES
    )
    places = np.arange(lengths.max())
    # An action that is not offered still gets a distribution, so that no formula fails on it.
    entries = np.minimum(starts[:-1, None] + places * (places < lengths), len(sparse.psi.p) - 1)
    psi = np.where(lengths > 0, sparse.psi.p[entries] * (places < lengths), places == 0)
    shape = *sparse.extra_budget.shape, -1
    model = Model(
        data.rewards,
        continues,
        phi_index.astype(int),
        phi,
        rows[sparse.psi.samples[entries]].reshape(shape),
        psi.reshape(shape),
        sparse.extra_budget.copy(),
        lengths.reshape(shape[:2]) > 0,
    )
    for array in model:
        array.flags.writeable = False
    return model
