"""A policy as a DataFrame, with one row for each state."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from rkrl_lab._types import Array
from rkrl_lab.agent.fitting import Fit
from rkrl_lab.agent.queries import batches
from rkrl_lab.data.messages import quietly
from rkrl_lab.data.transitions import Transitions
from rkrl_lab.offline.policy import Query

Method = Callable[[Array], Array]


def make_policy_table(fit: Fit, states: Array, predict: Method, q_values: Method) -> pd.DataFrame:
    """Build the table for states of shape (n, d), from the agent's own `predict` and `q_values`."""
    data = fit.samples.data
    with quietly():  # a state that the log lacks shows as 0 rows
        actions = predict(states)
        q = q_values(states)
    queries = (Query(fit.policy.solved, states[batch]) for batch in batches(fit, len(states)))
    rows = np.concatenate([fit.policy.rows_behind(query) for query in queries])
    best = pd.Index(data.action_labels).get_indexer(actions)

    table = pd.DataFrame(q, columns=[f"value of {name}" for name in action_names(data)])
    table.insert(0, "action", actions)
    table["rows"] = rows[np.arange(len(states)), best].round().astype(int)
    return table.set_index(_state_index(data, states))


def action_names(data: Transitions) -> list[str]:
    """Return what pictures and reports call each action, in the order of `action_labels`."""
    return [data.action_names.get(label, str(label)) for label in data.action_labels.tolist()]


def _state_index(data: Transitions, states: Array) -> pd.Index:
    if data.state_labels is not None:
        positions = states[:, 0].astype(int)
        is_listed = (positions >= 0) & (positions < len(data.state_labels))
        names = data.state_labels.take(positions, mode="clip").astype(object)
        names[~is_listed] = None
        return pd.Index(names, name=data.state_names[0])

    # Show a column of whole numbers as such: cell 3, and not 3.0.
    columns = [
        column.astype(int) if not np.any(column % 1) and np.all(abs(column) < 2**53) else column
        for column in states.T
    ]
    if len(columns) == 1:
        return pd.Index(columns[0], name=data.state_names[0])
    return pd.MultiIndex.from_arrays(columns, names=data.state_names)
