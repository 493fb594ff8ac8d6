"""A model of the logger: which actions it took in which regions of the state space.

A small decision tree cuts the state space into regions, such as "stage 2 and age under 18", within
each of which the logger seems to have chosen its actions with the same probabilities.
"""

import numpy as np

from rkrl_lab._types import Array
from rkrl_lab.data.samples import Samples
from rkrl_lab.offline.metrics import standardized_metric

MOST_PAIRS = 20_000  # for speed, a larger log is modelled from so many
MOST_REGIONS = 200
CONVINCING = 5  # a rare action with this many expected rows lacks them by chance under 1% of times


class LoggerModel:
    """The regions, and how often each action was taken in each.

    Attributes
    ----------
    counts : (regions, A)
        The number of rows with each action.
    never_taken : (regions, A)
        Whether the action is absent from the region, and not merely rare there.
    """

    def __init__(self, samples: Samples) -> None:
        from sklearn.tree import DecisionTreeClassifier  # slow to import, so only if needed

        pairs = np.arange(samples.n_pairs)
        if samples.n_pairs > MOST_PAIRS:
            pairs = np.random.RandomState(0).permutation(pairs)[:MOST_PAIRS]
        states = samples.states_of_pairs(pairs)
        actions = samples.pair_actions[pairs]
        rows = samples.pair_counts[pairs]

        # A cut must explain the actions better than chance would, by the likelihood-ratio test:
        # twice the gain in log-likelihood must exceed a limit that grows with the number of
        # actions. scikit-learn measures that gain in bits for each row. The tree first grows with
        # a lower limit, since a rule of two conditions may show only after both cuts.
        limit = 20 + 2 * samples.n_actions
        least_gain = limit / (2 * np.log(2) * rows.sum())
        classifier = DecisionTreeClassifier(
            criterion="entropy",
            max_leaf_nodes=MOST_REGIONS,
            min_impurity_decrease=least_gain / 3,
            ccp_alpha=least_gain,
            random_state=0,
        )
        self._metric = standardized_metric(samples)
        self._tree = classifier.fit(self._as_input(states), actions, rows).tree_

        self.counts = np.zeros((self._tree.node_count, samples.n_actions))
        np.add.at(self.counts, (self.regions(states), actions), rows)
        self.never_taken = never_taken(self.counts)

    def regions(self, states: Array) -> Array:
        """Return the number of the region of each state, from shape (n, d) to shape (n,)."""
        return self._tree.apply(self._as_input(states))

    def usual_actions(self, states: Array) -> Array:
        """Return the number of the action that was taken most often in each state's region."""
        return self.counts.argmax(axis=1)[self.regions(states)]

    def _as_input(self, states: Array) -> Array:
        """The tree works with 7 digits. Standardizing stops a large offset from using them up."""
        return self._metric.embed(states).clip(-1e30, 1e30).astype(np.float32)


def never_taken(counts: Array) -> Array:
    """Mark the actions that are absent from a region. Both arrays have shape (regions, A).

    A logger that explores takes each action now and then everywhere, so a small region may lack
    one by chance. We take the lowest rate that the action has in any region where it occurs. It is
    absent if it has no rows in a region that should hold at least 5 even at that rate.
    """
    region_rows = counts.sum(axis=1, keepdims=True)
    rates = counts / region_rows.clip(min=1)
    lowest_rate = rates.min(axis=0, where=counts > 0, initial=1)
    is_ever_taken = counts.any(axis=0)
    return (counts == 0) & is_ever_taken & (region_rows * lowest_rate >= CONVINCING)
