"""The agent: from data to a policy, in five stages."""

import copy
import warnings
from collections.abc import Callable
from os import PathLike
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from rkrl_lab._types import Array
from rkrl_lab.agent import stages, storage
from rkrl_lab.agent.fitted import Fit, Kept
from rkrl_lab.agent.model import Model, make_model
from rkrl_lab.agent.parameters import Parameters
from rkrl_lab.agent.queries import FixedStates, WorstCase
from rkrl_lab.agent.report import Report, grave_doubts, make_report
from rkrl_lab.agent.settings import SETTINGS, Settings, check_settings
from rkrl_lab.data.columns import as_named, as_numbers
from rkrl_lab.data.samples import Samples
from rkrl_lab.data.transitions import Transitions
from rkrl_lab.solver.metric import Metric

QUERY_BATCH = 2_000_000  # neighbours that are held at once


class RobustKBRL(Parameters):
    """Robust kernel-based reinforcement learning (Lim and Autef, ICML 2019).

    A log whose states recur and lead to each other is taken for a table, and solved exactly.
    To smooth it all the same, give it fewer `representatives` or a bandwidth.

    Parameters
    ----------
    beta : float in [0, 2]
        The radius of the L1 ball round each sampled model. 0 is not robust.
    gamma : float in [0, 1)
        The discount.
    representatives : int, array (m, d) or None
        A count, or the states themselves. None is a quarter of the distinct states, but from 100
        to 500; or all of them, in a table.
    value_bandwidth, model_bandwidth : float or None
        σ of Φ and of Ψ, in the metric's units. None follows the spacing of the data.
    value_bandwidth_scale, model_bandwidth_scale : float
        Factors on those σ.
    value_neighbors, model_neighbors : int
        K of Φ and of Ψ.
    metric : {"standardized", "euclidean", "riccati", "discrete"} or array (d, k)
        What counts as near. A matrix W gives ‖(s - t) W‖. With "discrete", states are names.
    tol : float
        The largest error allowed in any weight. It is relative where values are huge.
    random_state : int
        The seed of k-means.
    caution : float
        How fast the ball grows for an action with few samples near a state. 0 is the paper's rule.

    Notes
    -----
    A subclass that defines ``solve(self, model)``, from `model_` to one weight a representative,
    replaces the L1 adversary by its own.

    Examples
    --------
    >>> data = rk.collect(rk.PuddleWorld(), 8000)
    >>> agent = rk.RobustKBRL(beta=0.2, representatives=200).fit(data)
    >>> agent.q_values([[0.9, 0.2], [0.2, 0.9]]).shape
    (2, 4)
    """

    solve: Callable[[Model], ArrayLike] | None = None

    def __init__(
        self,
        beta: float = 0.1,
        gamma: float = 0.99,
        representatives: int | ArrayLike | None = None,
        value_bandwidth: float | None = None,
        model_bandwidth: float | None = None,
        value_bandwidth_scale: float = 1.0,
        model_bandwidth_scale: float = 1.0,
        value_neighbors: int = 8,
        model_neighbors: int = 20,
        metric: str | ArrayLike = "standardized",
        tol: float = 1e-6,
        random_state: int = 0,
        caution: float = 1.0,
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
        self.caution = caution

    def fit(self, data: Transitions) -> Self:
        """Solve for w*, and return this agent. A failure leaves an earlier fit as it was.

        Parameters
        ----------
        data : Transitions

        Examples
        --------
        >>> data = rk.Transitions([0, 0], ["stay", "go"], [1, 5], [0, 0], [False, True])
        >>> rk.RobustKBRL(gamma=0.5).fit(data).weights_.round(3).tolist()
        [5.0]
        """
        if not isinstance(data, Transitions):
            raise TypeError(
                f"data must be Transitions, not {type(data).__name__}. "
                "For a table, use Transitions.from_frame."
            )
        samples = Samples(data)
        fit = self._run_stages(samples, self._settings(samples), Kept())
        for doubt in grave_doubts(fit):
            warnings.warn(doubt, stacklevel=2)
        return self._adopt(fit)

    def _run_stages(self, samples: Samples, given: Settings, kept: Kept) -> Fit:
        space = kept.space or stages.place_samples(
            samples, metric=given.metric, as_table=given.as_table
        )
        representatives = kept.representatives or stages.choose_representatives(
            space, given=given.representatives, seed=given.random_state
        )
        near = kept.neighbourhoods or stages.find_neighbourhoods(
            space, representatives, k_phi=given.value_neighbors, k_psi=given.model_neighbors
        )
        kernels = kept.kernels or stages.weigh_neighbours(
            space,
            near,
            sigma_phi=(given.value_bandwidth or near.value_spacing) * given.value_bandwidth_scale,
            sigma_psi=(given.model_bandwidth or near.model_spacing) * given.model_bandwidth_scale,
            caution=given.caution,
        )
        if self.solve:
            own = as_numbers(
                "solve's result", self.solve(make_model(space, representatives, near, kernels))
            )
            solution = stages.Solution(own, error=np.nan)
        else:
            solution = kept.solution or stages.solve(
                near, kernels, beta=given.beta, gamma=given.gamma, tol=given.tol
            )
        return Fit(given, space, representatives, near, kernels, solution)

    def refit(self, **changes: object) -> Self:
        """A new agent on the same data. It shares every stage that `changes` leave alone.

        Examples
        --------
        >>> data = rk.Transitions([0, 0], [0, 0], [0, 8], [0, 0], [True, True])
        >>> agent = rk.RobustKBRL(beta=0).fit(data)
        >>> [a.weights_.round(3).item() for a in (agent, agent.refit(beta=0.5))]
        [4.0, 2.0]
        """
        agent, samples = copy.copy(self).set_params(**changes), self._fit.samples
        settings = agent._settings(samples)
        return agent._adopt(agent._run_stages(samples, settings, self._fit.kept_by(settings)))

    def _adopt(self, fit: Fit) -> Self:
        self._fitted = fit
        for name in ("search_", "score_"):  # what `autofit` found was about another fit
            vars(self).pop(name, None)
        return self

    def _settings(self, samples: Samples) -> Settings:
        return check_settings({name: getattr(self, name) for name in SETTINGS}, samples)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_fitted")

    @property
    def _fit(self) -> Fit:
        if not self.__sklearn_is_fitted__():
            from sklearn.exceptions import NotFittedError

            raise NotFittedError("This agent is not fitted yet: call fit(data) first.")
        return self._fitted

    @property
    def data_(self) -> Transitions:
        """The data of the fit."""
        return self._fit.samples.data

    @property
    def is_table_(self) -> bool:
        """Whether the log was taken for a table, and solved exactly."""
        return self._fit.is_table

    @property
    def metric_(self) -> Metric:
        """The fitted metric: a state s lies at ``(s - centre) @ matrix``."""
        return self._fit.space.metric

    @property
    def weights_(self) -> Array:
        """w*, one value a representative: (m,)."""
        return self._fit.solution.weights

    @property
    def representatives_(self) -> Array:
        """The representative states, in the data's own units: (m, d)."""
        return self._fit.representatives.states

    @property
    def value_bandwidth_(self) -> float:
        """σ of Φ as used, in the metric's units. It is 0 for a table."""
        return 0.0 if self.is_table_ else self._fit.kernels.sigma_phi

    @property
    def model_bandwidth_(self) -> float:
        """σ of Ψ as used, in the metric's units. It is 0 for a table."""
        return 0.0 if self.is_table_ else self._fit.kernels.sigma_psi

    @property
    def model_(self) -> Model:
        """Φ, Ψ and the rewards as read-only arrays. ``help(agent.model_)`` gives their shapes.

        Examples
        --------
        >>> agent = rk.RobustKBRL(beta=0).fit(rk.collect(rk.PuddleWorld(), 2000))
        >>> model, w = agent.model_, agent.weights_
        >>> z = model.rewards + 0.99 * model.continues * (model.phi * w[model.phi_index]).sum(1)
        >>> np.allclose((model.psi * z[model.psi_index]).sum(2).max(1), w)
        True
        """
        return self._fit.model

    def embed(self, states: ArrayLike) -> Array:
        """States (n, d) as points (n, k) in the metric's space, where distance is Euclidean.

        Examples
        --------
        >>> data = rk.collect(rk.PuddleWorld(), 2000)
        >>> rk.RobustKBRL(metric=[[1, 0], [0, 4]]).fit(data).embed([0.5, 0.5]).tolist()
        [[0.5, 2.0]]
        """
        return self.metric_.embed(as_named("states", states, self.data_.state_names))

    def value(self, states: ArrayLike) -> Array:
        """v(s) = Φ(s)·w*, from states (n, d) to values (n,).

        Examples
        --------
        >>> data = rk.Transitions([0, 0], ["stay", "go"], [1, 5], [0, 0], [False, True])
        >>> rk.RobustKBRL(gamma=0.9).fit(data).value([0]).round(3).tolist()
        [10.0]
        """
        return self._in_batches(FixedStates.value, states)

    def q_values(self, states: ArrayLike) -> Array:
        """Q(s, a) = Ψ_a(s)·z(w*), less what `caution` takes, from states (n, d) to (n, actions).

        The columns follow `data_.action_labels`. An action that is not offered has -inf.

        Examples
        --------
        >>> data = rk.Transitions([0, 0], ["go", "stay"], [5, 1], [0, 0], [True, False])
        >>> rk.RobustKBRL(gamma=0.9).fit(data).q_values([0]).round(3).tolist()
        [[5.0, 10.0]]
        """
        return self._in_batches(FixedStates.q_values, states)

    def predict(self, states: ArrayLike) -> Array:
        """The best actions (n,) in states (n, d), as the data label them.

        Ties go to the action that was logged nearest, and then to the first.

        Examples
        --------
        >>> data = rk.Transitions([0, 0], ["go", "stay"], [5, 1], [0, 0], [True, False])
        >>> rk.RobustKBRL(gamma=0.9).fit(data).predict([0]).tolist()
        ['stay']
        """
        return self.data_.action_labels[self._in_batches(FixedStates.actions, states)]

    def _in_batches(self, ask: Callable[[FixedStates, Self], Array], states: ArrayLike) -> Array:
        states = as_named("states", states, self.data_.state_names)
        size = 1 + QUERY_BATCH // self._fit.neighbourhoods.psi.sites[0].size
        if len(states) <= size:
            return ask(FixedStates(self, states), self)
        starts = range(0, len(states), size)
        return np.concatenate([ask(FixedStates(self, states[i : i + size]), self) for i in starts])

    def worst_case(self, state: ArrayLike, action: object) -> WorstCase:
        """What the adversary does to the samples that stand for one state (d,) and action.

        The action is a label, or a name from `data_.action_names`.

        Returns
        -------
        WorstCase
            `samples` (row numbers), their `targets`, `nominal` and `worst` weights; and
            `mass_moved` and `value_lost`.

        Examples
        --------
        >>> data = rk.Transitions([0, 0], [0, 0], [0, 8], [0, 0], [True, True])
        >>> case = rk.RobustKBRL(beta=0.5).fit(data).worst_case([0], 0)
        >>> case.worst.tolist(), case.value_lost
        ([0.75, 0.25], 2.0)
        """
        labels = self.data_.action_labels.tolist()
        if (count := len(self.embed(state))) != 1:
            raise ValueError(f"state must be one state, not {count}.")
        names = [self.data_.action_names.get(label, label) for label in labels]
        if action not in labels + names:
            also = f" or of {names}" if names != labels else ""
            raise ValueError(f"action must be one of {labels}{also}, not {action!r}.")
        return FixedStates(self, state).worst_case(
            self, (labels + names).index(action) % len(labels)
        )

    def report(self) -> Report:
        """What the fit rests on. Its `doubts` are reasons, in words, not to trust it.

        Examples
        --------
        >>> rk.RobustKBRL().fit(rk.collect(rk.PuddleWorld(), 8000)).report().samples_per_action
        {0: 2000, 1: 2000, 2: 2000, 3: 2000}
        """
        return make_report(self._fit)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the fit, with its data, to one .npz file at exactly this path. See `load`."""
        storage.save(self._fit, path)


def load(path: str | PathLike[str]) -> RobustKBRL:
    """Read an agent that `RobustKBRL.save` wrote, in this or an earlier release.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> agent = rk.RobustKBRL(beta=0.3).fit(rk.collect(rk.PuddleWorld(), 2000))
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     agent.save(pathlib.Path(folder, "agent.npz"))
    ...     rk.load(pathlib.Path(folder, "agent.npz"))
    RobustKBRL(beta=0.3)
    """
    samples, settings, kept = storage.read(path)
    agent = RobustKBRL(**{name: copy.copy(getattr(settings, name)) for name in SETTINGS})
    return agent._adopt(agent._run_stages(samples, settings, kept))
