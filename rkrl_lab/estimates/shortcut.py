"""An agent's actions, remembered. Its wide neighbourhoods would take most of a search's time."""

import numpy as np

from rkrl_lab._types import Array, Policy
from rkrl_lab.agent.estimator import RobustKBRL
from rkrl_lab.rollouts.policies import batched

CELLS = 5  # to a bandwidth of Ψ, within which the policy hardly changes


def remembering(agent: RobustKBRL) -> Policy:
    """The agent's policy, asked once for each small cell of its metric's space."""
    if type(agent) is not RobustKBRL or agent.is_table_:
        return agent.predict
    width = agent.model_bandwidth_ / CELLS
    known: dict[bytes, object] = {}

    def policy(states: Array) -> Array:
        cells = list(map(bytes, np.floor(agent.metric_.embed(states) / width)))
        if new := {cell: row for row, cell in enumerate(cells) if cell not in known}:
            known.update(zip(new, agent.predict(states[list(new.values())]), strict=True))
        return np.array([known[cell] for cell in cells])

    return batched(policy)
