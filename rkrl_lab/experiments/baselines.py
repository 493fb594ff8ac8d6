"""Other policies to set beside the agent. Each maps a batch of states to actions."""

import numpy as np

from rkrl_lab import _checks
from rkrl_lab._types import Array, Policy
from rkrl_lab.agent.metrics import linear_model
from rkrl_lab.agent.samples import Samples
from rkrl_lab.data.transitions import Transitions


def random_policy(data: Transitions, seed: int = 0) -> Policy:
    rng = np.random.default_rng(seed)
    return lambda states: rng.choice(data.action_labels, len(states))


def lqr_policy(data: Transitions) -> Policy:
    """The regulator of the linear fit behind metric="riccati", rounded to the nearest action.

    It steers towards the mean of the sampled states.
    """
    model = linear_model(Samples(data))
    A, B, P = model.A, model.B, model.cost_to_go
    gain = np.linalg.solve(1 + B.T @ P @ B, B.T @ P @ A)
    levels = np.linspace(-1, 1, len(data.action_labels))

    def policy(states: Array) -> Array:
        u = -(states - model.centre) @ model.scaling @ gain.T
        return data.action_labels[np.abs(u - levels).argmin(axis=1)]

    return policy


def fitted_q_iteration(
    data: Transitions,
    gamma: float = 0.99,
    iterations: int = 100,
    trees: int = 20,
    leaf_size: int = 5,
    transform: Array | None = None,
    seed: int = 0,
) -> Policy:
    """Fitted Q-iteration with one forest of extra trees for each action.

    The trees split on `states @ transform`, if a matrix is given.
    """
    from sklearn.ensemble import ExtraTreesRegressor  # slow to import, and rarely needed

    _checks.check_gamma(gamma)
    _checks.check_count("iterations", iterations)
    matrix = np.eye(data.states.shape[1]) if transform is None else transform
    rows = [data.actions == label for label in data.action_labels]
    forests = [
        ExtraTreesRegressor(trees, min_samples_leaf=leaf_size, random_state=seed) for _ in rows
    ]

    def q_values(states: Array) -> Array:
        # Tree by tree: a forest's own predict costs milliseconds a call, which rollouts feel.
        points = (states @ matrix).astype(np.float32)
        by_tree = [[tree.predict(points, check_input=False) for tree in f] for f in forests]
        return np.mean(by_tree, axis=1).T

    targets = data.rewards
    for _ in range(iterations):
        for forest, taken in zip(forests, rows, strict=True):
            forest.fit(data.states[taken] @ matrix, targets[taken])
        targets = data.rewards + gamma * ~data.terminated * q_values(data.next_states).max(axis=1)
    return lambda states: data.action_labels[q_values(states).argmax(axis=1)]
