"""The agent: a scikit-learn estimator round the chain."""

import copy
import warnings
from os import PathLike
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from rkrl_lab._types import Array
from rkrl_lab.agent import storage
from rkrl_lab.agent.report import (
    ACTIONS_TIE,
    Report,
    make_report,
    rare_actions,
    samples_per_action,
    share_tied,
)
from rkrl_lab.agent.settings import check_settings
from rkrl_lab.agent.stages import SETTINGS, Chain, build_chain
from rkrl_lab.data.columns import as_named
from rkrl_lab.data.transitions import Transitions
from rkrl_lab.solver.adversary import WorstCase, worst_case_l1
from rkrl_lab.solver.averager import average, find_neighbours, gaussian_weights

QUERY_BATCH = 20_000  # states whose neighbours are held at once


class RobustKBRL(BaseEstimator):
    """Robust kernel-based reinforcement learning (Lim and Autef, ICML 2019).

    Parameters
    ----------
    beta : the radius, in [0, 2], of the L1 ball round each sampled model. 0 is not robust.
    gamma : the discount, in [0, 1).
    representatives : a count, an array of states, or None for 500 (fewer for small data).
    value_bandwidth, model_bandwidth : σ of Φ and Ψ in the metric's units, or None to follow
        the spacing of the data.
    value_bandwidth_scale, model_bandwidth_scale : factors on those σ.
    value_neighbors, model_neighbors : K of Φ and Ψ.
    metric : "standardized", "euclidean", "riccati", or a d×k matrix W for ‖(s - t) W‖.
    tol : the largest error allowed in any weight.
    random_state : the seed of k-means.
    """

    def __init__(
        self,
        beta: float = 0.1,
        gamma: float = 0.99,
        representatives: Any = None,
        value_bandwidth: float | None = None,
        model_bandwidth: float | None = None,
        value_bandwidth_scale: float = 1.0,
        model_bandwidth_scale: float = 1.0,
        value_neighbors: int = 8,
        model_neighbors: int = 20,
        metric: Any = "standardized",
        tol: float = 1e-6,
        random_state: int = 0,
    ) -> None:
        self.beta = beta
        self.gamma = gamma
        self.representatives = representatives
        self.value_bandwidth = value_bandwidth
        self.model_bandwidth = model_bandwidth
        self.value_bandwidth_scale = value_bandwidth_scale
        self.model_bandwidth_scale = model_bandwidth_scale
        self.value_neighbors = value_neighbors
        self.model_neighbors = model_neighbors
        self.metric = metric
        self.tol = tol
        self.random_state = random_state

    def fit(self, data: Transitions) -> Self:
        """Solve for w*. If this fails or is interrupted, an earlier fit stays as it was."""
        if not isinstance(data, Transitions):
            raise TypeError(
                f"data must be Transitions, not {type(data).__name__}. "
                "For a table, use Transitions.from_frame."
            )
        chain = self._build(data, None)
        if doubt := rare_actions(samples_per_action(chain)):
            warnings.warn(doubt, stacklevel=2)
        if share_tied(chain) == 1 and len(data.action_labels) > 1:
            warnings.warn(ACTIONS_TIE, stacklevel=2)
        self._chain = chain
        return self

    def refit(self, **changes: Any) -> Self:
        """A new agent, fitted to the same data, that shares every unchanged stage."""
        agent = copy.copy(self).set_params(**changes)
        agent._chain = agent._build(self.data_, self.chain_)
        return agent

    def _build(self, data: Transitions, earlier: Chain | None) -> Chain:
        settings = {name: getattr(self, name) for name in SETTINGS}
        return build_chain(data, check_settings(settings, data), earlier)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_chain")

    @property
    def chain_(self) -> Chain:
        """Every stage of the fit."""
        if not self.__sklearn_is_fitted__():
            raise NotFittedError("This agent is not fitted yet: call fit(data) first.")
        return self._chain

    @property
    def data_(self) -> Transitions:
        return self.chain_.space.data

    @property
    def weights_(self) -> Array:
        """w*, one value a representative."""
        return self.chain_.solution.weights

    @property
    def representatives_(self) -> Array:
        """The representative states, in the data's own units."""
        return self.chain_.representatives.states

    @property
    def value_bandwidth_(self) -> float:
        """σ of Φ as used, in the metric's units."""
        return self.chain_.kernels.sigma_phi

    @property
    def model_bandwidth_(self) -> float:
        """σ of Ψ as used, in the metric's units."""
        return self.chain_.kernels.sigma_psi

    def embed(self, states: Any) -> Array:
        """States as points in the metric's space, where distance is Euclidean."""
        states = as_named("states", states, self.data_.state_names)
        return self.chain_.space.metric.embed(states)

    def value(self, states: Any) -> Array:
        """v(s) = Φ(s)·w*."""
        tree, k = self.chain_.representatives.tree, self.chain_.settings["value_neighbors"]
        near = find_neighbours(tree, self.embed(states), k)
        phi = gaussian_weights(near.distance, self.value_bandwidth_)
        return average(phi, near.index, self.weights_)

    def q_values(self, states: Any) -> Array:
        """Q(s, a) = Ψ_a(s)·z(w*), with a column for each of `data_.action_labels`."""
        chain, points = self.chain_, self.embed(states)
        k, z = chain.settings["model_neighbors"], chain.solution.targets
        q, distance = np.empty((len(points), len(chain.space.trees))), None
        for start in range(0, len(points), QUERY_BATCH):
            part = slice(start, start + QUERY_BATCH)
            for a, near in enumerate(chain.space.nearest_samples(points[part], k)):
                if near.distance is not distance:
                    distance = near.distance
                    psi = gaussian_weights(distance, chain.kernels.sigma_psi)
                q[part, a] = average(psi, near.index, z)
        return q

    def predict(self, states: Any) -> Array:
        """The greedy actions under the nominal model. Ties go to the first label."""
        return self.data_.action_labels[greedy(self.q_values(states))]

    def worst_case(self, state: Any, action: Any) -> WorstCase:
        """What the adversary does to the samples that stand for a state and an action."""
        chain, labels, point = self.chain_, self.data_.action_labels.tolist(), self.embed(state)
        if len(point) != 1:
            raise ValueError(f"state must be one state, not {len(point)}.")
        if action not in labels:
            raise ValueError(f"action must be one of {labels}, not {action!r}.")
        by_action = list(chain.space.nearest_samples(point, chain.settings["model_neighbors"]))
        index, distance = by_action[labels.index(action)]
        z, nominal = (
            chain.solution.targets[index[0]],
            gaussian_weights(distance, self.model_bandwidth_)[0],
        )
        worst = worst_case_l1(nominal, z, chain.settings["beta"])
        return WorstCase(index[0].astype(int), z, nominal, worst)

    def report(self) -> Report:
        """What the fit rests on, and reasons to doubt it."""
        return make_report(self.chain_)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the fit, with its data, to one .npz file at exactly this path."""
        storage.save_chain(self.chain_, path)


def greedy(q: Array) -> Array:
    """The first best column of each row. Values that differ by rounding alone are tied."""
    best = q.max(axis=1, keepdims=True)
    return (q >= best - 1e-14 * abs(best)).argmax(axis=1)


def load(path: str | PathLike[str]) -> RobustKBRL:
    """Read an agent that `RobustKBRL.save` wrote."""
    chain = storage.load_chain(path)
    agent = RobustKBRL(**copy.deepcopy(chain.settings))
    agent._chain = chain
    return agent
