"""Asking a user's policy for actions, and explaining the usual mistakes in writing one."""

from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from rkrl_lab._types import Array, Policy
from rkrl_lab.data.transitions import Transitions

HOW_POLICIES_WORK = (
    "A policy takes a batch of states, one in each row, and returns an array with one action for "
    "each row. So column 0 is states[:, 0], and not states[0]."
)


class Agent(Protocol):
    """Anything whose `predict` gives an action for each state."""

    def predict(self, states: Array, /) -> ArrayLike: ...


def as_policy(agent: Agent | Policy) -> Policy:
    """Return an agent's `predict`, or a function as it is."""
    policy = getattr(agent, "predict", agent)
    if not callable(policy):
        raise TypeError(f"Expected an agent or a function from states to actions, not {agent!r}.")
    return policy


def fitted_data(policy: Policy) -> Transitions | None:
    """Return the log that a policy was fitted to, if it says so as agents and baselines do."""
    owner = getattr(policy, "__self__", policy)  # the agent, if the policy is its method
    data = getattr(owner, "data_", None)
    return data if isinstance(data, Transitions) else None


def batched(policy: Policy) -> Policy:
    """Mark a function that remembers nothing, so that one call may serve several episodes."""
    vars(policy)["batched"] = True
    return policy


def ask(policy: Policy, states: Array) -> Array:
    """Return the policy's action for each state, as a vector."""
    try:
        answer = policy(states)
    except (IndexError, TypeError, ValueError) as error:
        is_agents_method = hasattr(policy, "__self__")  # whose errors are clear already
        if not is_agents_method:
            error.add_note(
                f"The policy was given an array of shape {states.shape}. {HOW_POLICIES_WORK}"
            )
        raise

    if isinstance(answer, tuple) and not all(np.isscalar(part) for part in answer):
        raise TypeError(
            "The policy returned a tuple. If its first part holds the actions, pass "
            f"lambda states: policy(states)[0]. {HOW_POLICIES_WORK}"
        )
    actions = np.asarray(answer)
    if answer is None or actions.size != len(states):
        returned = "None" if answer is None else f"an array of shape {actions.shape}"
        raise ValueError(
            f"For states of shape {states.shape} the policy returned {returned}. "
            f"{HOW_POLICIES_WORK}"
        )
    return actions.ravel()


def ask_first(policy: Policy, states: Array) -> Array:
    """Ask as `ask` does, with one more check for the first step of an evaluation.

    A common mistake is to write states[0] for the first column. `ask` notices the wrong length,
    unless the batch has as many rows as columns. Such a batch is therefore asked in two parts.
    """
    n_rows, n_columns = states.shape
    if n_rows == n_columns and n_rows > 1:
        return np.concatenate([ask(policy, states[:1]), ask(policy, states[1:])])
    return ask(policy, states)
