"""The solve alone. Every contender starts from the same Φ and Ψ, and ends within 1e-6 of w*."""

from functools import partial

import numpy as np
import pandas as pd
from quantecon.markov import DiscreteDP
from scipy import sparse

import rkrl_lab as rk
from tests.oracles import worst_values
from tools.benchmarks.timing import medians, show_ratio

GAMMA, TOL = 0.99, 1e-6


def as_sparse(weights, index, columns):
    starts = np.arange(0, weights.size + 1, weights.shape[-1], dtype=np.int32)
    table = weights.ravel(), index.ravel().astype(np.int32), starts
    return sparse.csr_array(table, shape=(len(starts) - 1, columns))


def read_samples_only(model):
    """Our solve skips the samples near no representative, so the others may too."""
    index, read = pd.factorize(model.psi_index.ravel())
    by_sample = {name: getattr(model, name)[read] for name in model._fields[:4]}
    return model._replace(**by_sample, psi_index=index.reshape(model.psi.shape))


def discounting(model):
    return as_sparse(model.phi * model.continues[:, None], model.phi_index, len(model.psi))


def numpy_value_iteration(model, beta):
    phi, index, w = discounting(model), model.psi_index.astype(np.intp), np.zeros(len(model.psi))
    while True:
        z = model.rewards + GAMMA * (phi @ w)
        w, before = worst_values(model.psi, z[index], beta).max(axis=1), w
        if np.abs(w - before).max() <= TOL * (1 - GAMMA):
            return w


def quantecon(model, method, **options):
    m, n_actions, _ = model.psi.shape
    psi = as_sparse(model.psi, model.psi_index, len(model.rewards))
    moves = psi @ discounting(model)
    # DiscreteDP needs rows that sum to 1, so termination leads to one more, absorbing, state.
    ending = (1 - moves.sum(axis=1)).clip(min=0)[:, None]
    moves = sparse.block_array([[moves, ending], [None, [[1.0]]]], format="csr")
    states, actions = np.divmod(np.arange(m * n_actions + 1), n_actions)
    problem = DiscreteDP(np.r_[psi @ model.rewards, 0], moves, GAMMA, states, actions)
    return problem.solve(method, epsilon=2 * TOL, max_iter=100_000, **options).v[:m]


def run():
    task = rk.Acrobot()
    agent = rk.default_agent(task).set_params(representatives=900, value_neighbors=20)
    model = read_samples_only(agent.fit(rk.collect(task)).model_)
    methods = {name: partial(quantecon, model, name) for name in ("vi", "pi")}
    methods |= {f"mpi, k = {k}": partial(quantecon, model, "mpi", k=k) for k in (20, 50, 100, 200)}
    fastest = list(methods)[medians(*methods.values(), repeats=5).argmin()]
    for beta, name, theirs, repeats in (
        (0.1, "NumPy value iteration", partial(numpy_value_iteration, model, 0.1), 7),
        (0.0, f"QuantEcon's fastest method ({fastest})", methods[fastest], 31),
    ):
        ours = partial(agent.refit, beta=beta)
        assert np.abs(ours().weights_ - theirs()).max() <= 2 * TOL
        show_ratio(
            f"Solve at β = {beta:g}, against {name}", *medians(ours, theirs, repeats=repeats)
        )
