"""Keeping the rows that fit a policy apart from those that score it."""

import numpy as np
import pandas as pd

from rkrl_lab._types import Array
from rkrl_lab.data.samples import Samples
from rkrl_lab.data.transitions import Transitions
from rkrl_lab.estimates.episodes import Episodes

FEW_EPISODES = 10  # with fewer, the log is split by row


def hold_out(episodes: Episodes, seed: int, parts: int, turn: int) -> tuple[Array, bool]:
    """The weight of each of `episodes.rows` in one random part, and whether episodes stay whole."""
    rng, weights = np.random.default_rng(seed), episodes.data.weights[episodes.rows]
    if len(weights) < 2:
        raise ValueError("A log of one row cannot be split into rows to fit and rows to score.")
    by_episode = len(episodes.lengths) >= max(FEW_EPISODES, parts)
    are_counts = episodes.data.episodes is None and weights.max() > 1 and not (weights % 1).any()
    if are_counts and weights.sum() > 20 * parts:  # enough that no part is empty
        return rng.multinomial(weights.astype(int), [1 / parts] * parts)[:, turn], by_episode
    unit = episodes.number if by_episode else np.arange(len(weights))
    count = unit[-1] + 1
    return weights * (rng.permutation(count)[unit] % parts == turn % count), by_episode


def is_a_law(samples: Samples) -> bool:
    """Whether a table holds no luck: it gives probabilities, or one outcome for nearly each try."""
    weights, sites = samples.data.weights, len(samples.pair_states)
    if len(samples) == sites:
        return bool(np.count_nonzero(weights) > 0.7 * samples.n_states * samples.n_actions)
    return bool(np.ptp(samples.pair_weights) < 1e-6 and np.isclose(weights.sum(), sites))


def share_rows(one: Transitions, other: Transitions, is_table: bool) -> bool:
    """Where rows can be equal by chance, only if one log lies wholly within the other."""
    ours, theirs = _row_counts(one), _row_counts(other)
    shared = np.minimum(ours, theirs.reindex(ours.index, fill_value=0)).sum()
    can_coincide = is_table or ours.max() > 1 or not (one.states % 1).any()
    return bool(shared >= (min(len(one), len(other)) if can_coincide else 1))


def _row_counts(data: Transitions) -> pd.Series:
    rows = pd.DataFrame(np.c_[data.states, data.rewards, data.next_states, data.weights])
    return pd.util.hash_pandas_object(rows.assign(action=data.actions), index=False).value_counts()
