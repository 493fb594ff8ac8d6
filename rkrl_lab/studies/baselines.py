"""Other policies to set beside the agent. Each maps a batch of states to actions."""

import numpy as np

from rkrl_lab import _checks
from rkrl_lab._types import Array, Policy
from rkrl_lab.data.samples import Samples
from rkrl_lab.data.transitions import Transitions
from rkrl_lab.rollouts.policies import batched
from rkrl_lab.solver.riccati import linear_model


def random_policy(data: Transitions, seed: int = 0) -> Policy:
    """A policy that takes each of the data's actions equally often.

    It maps states (n, d) to actions (n,). An action whose rows all have weight 0 is never taken.

    Examples
    --------
    >>> data = rk.collect(rk.PuddleWorld(), 100)
    >>> rk.random_policy(data)(data.states).shape
    (100,)
    """
    rng, labels = np.random.default_rng(seed), data[data.weights > 0].action_labels
    return lambda states: rng.choice(labels, len(states))


def lqr_policy(data: Transitions) -> Policy:
    """The regulator of the linear fit behind metric="riccati", rounded to the nearest action.

    It maps states (n, d) to actions (n,), and steers towards the mean of the sampled states.
    The data's actions are taken for evenly spaced pushes, in the order of `action_labels`.

    Examples
    --------
    >>> policy = rk.lqr_policy(rk.collect(rk.DoublePole()))
    >>> rk.evaluate(policy, rk.DoublePole(), episodes=2, max_steps=200).mean
    200.0
    """
    data = data[data.weights > 0]
    model = linear_model(Samples(data))
    A, B, P = model.A, model.B, model.cost_to_go
    gain = np.linalg.solve(1 + B.T @ P @ B, B.T @ P @ A)
    levels = np.linspace(-1, 1, len(data.action_labels))

    def policy(states: Array) -> Array:
        u = -(states - model.centre) @ model.scaling @ gain.T
        return data.action_labels[np.abs(u - levels).argmin(axis=1)]

    return _fitted_to(data, policy)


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

    It returns a policy, from states (n, d) to actions (n,).

    Parameters
    ----------
    data : Transitions
        A leaf's value is the mean of its rows' targets, under `data.weights`.
    gamma : float in [0, 1)
    iterations, trees, leaf_size : int
        The number of backups, of trees in a forest, and of rows in the smallest leaf.
    transform : array of shape (d, k), optional
        The trees split on `states @ transform`.

    Examples
    --------
    >>> data = rk.Transitions([0, 0], ["go", "stay"], [5, 1], [0, 0], [True, False])
    >>> rk.fitted_q_iteration(data, iterations=3, trees=1)(np.zeros((1, 1))).tolist()
    ['stay']
    """
    from sklearn.ensemble import ExtraTreesRegressor  # slow to import, and rarely needed

    _checks.check_gamma(gamma)
    _checks.check_count("iterations", iterations)
    data = data[data.weights > 0]
    matrix = np.eye(data.states.shape[1]) if transform is None else transform
    rows = [data.action_numbers == number for number in range(len(data.action_labels))]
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
            forest.fit(data.states[taken] @ matrix, targets[taken], data.weights[taken])
        targets = data.rewards + gamma * ~data.terminated * q_values(data.next_states).max(axis=1)
    return _fitted_to(data, lambda states: data.action_labels[q_values(states).argmax(axis=1)])


def _fitted_to(data: Transitions, policy: Policy) -> Policy:
    vars(policy)["data_"] = data  # so that a score on these very rows says so
    return batched(policy)
