"""From the rows of a table to its values at β = 0, against QuantEcon's fastest method."""

from functools import partial

import numpy as np
from quantecon.markov import DiscreteDP
from scipy import sparse

import rkrl_lab as rk
from tools.benchmarks.timing import medians, show, show_ratio

STATES, ACTIONS, GAMMA = 20_000, 4, 0.99


def log(world, n):
    """States, actions, rewards and next states. Every action has a few outcomes."""
    rng = np.random.default_rng(0)
    s, a = np.divmod(rng.permutation(n) % (STATES * ACTIONS), ACTIONS)
    if world == "slippery grid":
        moves = np.array([[1, 0], [-1, 0], [0, 1], [0, -1]])
        step = moves[np.where(rng.random(n) < 0.8, a, rng.integers(4, size=n))]
        t = (np.c_[np.divmod(s, 100)] + step).clip(0, [STATES // 100 - 1, 99]) @ [100, 1]
        return s, a, 1.0 * (rng.random(STATES) < 0.001)[t], t
    t = rng.integers(STATES, size=(STATES, ACTIONS, 5))[s, a, rng.integers(5, size=n)]
    noise = rng.normal(size=n) if "noisy" in world else 0
    return s, a, rng.random((STATES, ACTIONS))[s, a] + noise, t


def ours(s, a, r, t):
    data = rk.Transitions(s, a, r, t, np.zeros(len(s), dtype=bool))
    return rk.RobustKBRL(beta=0, gamma=GAMMA).fit(data).weights_


def theirs(s, a, r, t, k):
    """It is told that states are numbered from 0. Its other methods are far slower here."""
    pair = s * ACTIONS + a
    counts = np.bincount(pair)
    moves = sparse.csr_matrix((1 / counts[pair], (pair, t)), shape=(len(counts), STATES))
    pairs = np.divmod(np.arange(len(counts)), ACTIONS)
    problem = DiscreteDP(np.bincount(pair, r) / counts, moves, GAMMA, *pairs)
    return problem.solve("mpi", epsilon=2e-6, max_iter=100_000, k=k).v


def run():
    for world in ("slippery grid", "random graph", "random graph, noisy rewards"):
        rows = log(world, 2_000_000)
        assert np.abs(ours(*rows) - theirs(*rows, 20)).max() <= 2e-6
        peers = [partial(theirs, *rows, k) for k in (20, 100)]
        times = medians(partial(ours, *rows), *peers, repeats=5)
        show_ratio(f"20,000 states, 2,000,000 rows: {world}", times[0], times[1:].min())
    fewer, more = medians(partial(ours, *log(world, 200_000)), partial(ours, *rows), repeats=5)
    show("The last, against a tenth of its rows", f"{more / fewer:.1f}× the time")
