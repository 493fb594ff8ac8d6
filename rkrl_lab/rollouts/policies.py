"""Asking a user's policy for actions."""

from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from rkrl_lab._types import Array, Policy

CONTRACT = (
    "A policy takes a batch of states, one a row, and returns an array with one action a row. "
    "So column 0 is states[:, 0], and not states[0]."
)


class Agent(Protocol):
    def predict(self, states: Array, /) -> ArrayLike: ...


def as_policy(agent: Agent | Policy) -> Policy:
    policy = getattr(agent, "predict", agent)
    if not callable(policy):
        raise TypeError(f"Expected an agent or a function from states to actions, not {agent!r}.")
    return policy


def batched(policy: Policy) -> Policy:
    """Mark a function that remembers nothing, so that one call may serve several episodes."""
    vars(policy)["batched"] = True
    return policy


def ask(policy: Policy, states: Array) -> Array:
    """The policy's action for each state, as a vector."""
    try:
        answer = policy(states)
    except (IndexError, TypeError, ValueError) as error:
        if not hasattr(policy, "__self__"):  # an agent's own errors speak for themselves
            error.add_note(f"The policy was given an array of shape {states.shape}. {CONTRACT}")
        raise
    if isinstance(answer, tuple) and not all(map(np.isscalar, answer)):
        raise TypeError(
            "The policy returned a tuple. If its first part holds the actions, pass "
            f"lambda states: policy(states)[0]. {CONTRACT}"
        )
    actions = np.asarray(answer)
    if actions.size != len(states) or answer is None:
        given = "None" if answer is None else f"an array of shape {actions.shape}"
        raise ValueError(
            f"For states of shape {states.shape} the policy returned {given}. {CONTRACT}"
        )
    return actions.ravel()


def ask_first(policy: Policy, states: Array) -> Array:
    """`ask`, but a square batch goes in two parts, since states[0] has the shape of a column."""
    if len(states) == states.shape[1] > 1:
        return np.concatenate([ask(policy, states[:1]), ask(policy, states[1:])])
    return ask(policy, states)
