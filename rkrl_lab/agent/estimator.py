"""The agent as users meet it. The method itself is `rkrl_lab.solver.method.fit`."""

import copy
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from rkrl_lab._types import Array
from rkrl_lab.agent import choices, storage
from rkrl_lab.agent.doubts import grave_doubts
from rkrl_lab.agent.model import Model
from rkrl_lab.agent.parameters import Parameters
from rkrl_lab.agent.queries import FixedStates, WorstCase, as_mask, unless_unknown
from rkrl_lab.agent.report import Report, make_report
from rkrl_lab.agent.settings import SETTINGS, check_settings
from rkrl_lab.data.columns import as_numbers
from rkrl_lab.data.samples import Samples
from rkrl_lab.data.transitions import Transitions
from rkrl_lab.solver.metric import Metric
from rkrl_lab.solver.newton import Solution
from rkrl_lab.solver.policy import Policy

QUERY_BATCH = 2_000_000  # neighbours that are held at once
NOT_TRANSITIONS = "data must be Transitions, not {}. For a table, use Transitions.from_frame."
ACTING = ("predict", "q_values", "value")


@dataclass(repr=False, eq=False)
class RobustKBRL(Parameters):
    """Robust kernel-based reinforcement learning (Lim and Autef, ICML 2019).

    A setting that is None follows the data, and `report` says what was chosen and why. A number
    is used as given. A log of discrete states may be taken for a table, and solved exactly. To
    smooth it all the same, give it fewer `representatives` or a bandwidth.

    Parameters
    ----------
    beta : float in [0, 2] or None
        The radius of the L1 ball round each sampled model. 0 is not robust. None is what one more
        sample could do: 2 / (n + 1), for the n samples behind a typical state and action.
    gamma : float in [0, 1)
        The discount.
    representatives : int, array (m, d) or None
        A count, or the states themselves. None is a quarter of the distinct states, but from 100
        to 500; or all of them, in a table.
    value_bandwidth, model_bandwidth : float or None
        σ of Φ and of Ψ, in the metric's units. None follows the spacing of the data.
    value_bandwidth_scale, model_bandwidth_scale : float
        Factors on those σ.
    value_neighbors : int
        K of Φ.
    model_neighbors : int or None
        K of Ψ. None is 20, or more where the log is noisy, by the leave-one-out error.
    metric : {"standardized", "euclidean", "riccati", "discrete"} or array (d, k)
        What counts as near. A matrix W gives ‖(s - t) W‖. With "discrete", states are names.
    tol : float
        The largest error allowed in any weight. It is relative where values are huge.
    random_state : int
        The seed of k-means.
    caution : float or None
        How fast the ball grows for an action with few samples near a state. 0 is the paper's rule.
        None is 1 in deterministic physics, and falls to 0 as noise takes over.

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

    beta: float | None = None
    gamma: float = 0.99
    representatives: int | ArrayLike | None = None
    value_bandwidth: float | None = None
    model_bandwidth: float | None = None
    value_bandwidth_scale: float = 1.0
    model_bandwidth_scale: float = 1.0
    value_neighbors: int = 8
    model_neighbors: int | None = None
    metric: str | ArrayLike = "standardized"
    tol: float = 1e-6
    random_state: int = 0
    caution: float | None = None

    solve: ClassVar[Any] = None

    def fit(self, data: Transitions) -> Self:
        """Solve for w*, and return this agent. A failure leaves an earlier fit as it was.

        >>> data = rk.Transitions([0, 0], ["stay", "go"], [1, 5], [0, 0], [False, True])
        >>> rk.RobustKBRL(gamma=0.5).fit(data).weights_.round(3).tolist()
        [5.0]
        """
        if not isinstance(data, Transitions):
            raise TypeError(NOT_TRANSITIONS.format(type(data).__name__))
        fit = self._fit_to(Samples(data))
        for doubt in grave_doubts(fit.policy):
            warnings.warn(doubt, stacklevel=2)
        return self._adopt(fit)

    def _fit_to(self, samples: Samples, earlier: choices.Fit | None = None) -> choices.Fit:
        given = check_settings({name: getattr(self, name) for name in SETTINGS}, samples)
        fit = choices.fit(samples, given, earlier)
        return self._with_own_solve(fit) if self.solve else fit

    def _with_own_solve(self, fit: choices.Fit) -> choices.Fit:
        used = {name: getattr(fit.policy.settings, name) for name in choices.PILOT}
        twin = copy.copy(self)  # whose `beta` is a number, as a subclass's `solve` expects
        twin.__dict__.update(used, _fitted=fit)
        weights = as_numbers("solve's result", twin.solve(twin.model_))
        self.__dict__.update({k: v for k, v in vars(twin).items() if k not in (*used, "_fitted")})
        return replace(fit, policy=fit.policy.with_solution(Solution(weights, np.nan)))

    def refit(self, **changes: object) -> Self:
        """A new agent on the same data. It shares every step that `changes` leave alone.

        What this agent chose from the data is held, so that a change changes one thing. Pass None
        to have it chosen again.

        >>> data = rk.Transitions([0, 0], [0, 0], [0, 8], [0, 0], [True, True])
        >>> agent = rk.RobustKBRL(beta=0).fit(data)
        >>> [a.weights_.round(3).item() for a in (agent, agent.refit(beta=0.5))]
        [4.0, 2.0]
        """
        agent, samples = copy.copy(self).set_params(**changes), self._policy.space.samples
        held = choices.held(self._fit, {name: getattr(agent, name) for name in SETTINGS})
        agent.__dict__.update({name: held[name] for name in held.keys() - changes.keys()})
        return agent._adopt(agent._fit_to(samples, self._fit))

    def _adopt(self, fit: choices.Fit) -> Self:
        self._fitted = fit
        for name in ("search_", "score_"):  # what `autofit` found was about another fit
            self.__dict__.pop(name, None)
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_fitted")

    @property
    def _fit(self) -> choices.Fit:
        if not hasattr(self, "_fitted"):
            from sklearn.exceptions import NotFittedError

            raise NotFittedError("This agent is not fitted yet: call fit(data) first.")
        return self._fitted

    @property
    def _policy(self) -> Policy:
        return self._fit.policy

    @property
    def beta_(self) -> float:
        """β as used."""
        return float(self._policy.settings.beta)

    @property
    def model_neighbors_(self) -> int:
        """K of Ψ as used. It has no effect on a table."""
        return int(self._policy.settings.model_neighbors)

    @property
    def caution_(self) -> float:
        """The caution as used."""
        return float(self._policy.settings.caution)

    @property
    def data_(self) -> Transitions:
        """The data of the fit."""
        return self._policy.space.samples.data

    @property
    def is_table_(self) -> bool:
        """Whether the log was taken for a table, and solved exactly."""
        return self._fit.is_table

    @property
    def metric_(self) -> Metric:
        """The fitted metric: a state s lies at ``(s - centre) @ matrix``."""
        return self._policy.space.metric

    @property
    def weights_(self) -> Array:
        """w*, one value a representative: (m,)."""
        return self._policy.solution.weights

    @property
    def representatives_(self) -> Array:
        """The representative states, in the data's own units: (m, d)."""
        return self._policy.representatives.states

    @property
    def value_bandwidth_(self) -> float:
        """σ of Φ as used, in the metric's units. It is 0 for a table."""
        return 0.0 if self.is_table_ else self._policy.bandwidths.phi

    @property
    def model_bandwidth_(self) -> float:
        """σ of Ψ as used, in the metric's units. It is 0 for a table."""
        return 0.0 if self.is_table_ else self._policy.bandwidths.psi

    @property
    def model_(self) -> Model:
        """Φ, Ψ and the rewards as read-only arrays. ``help(agent.model_)`` gives their shapes.

        >>> agent = rk.RobustKBRL(beta=0).fit(rk.collect(rk.PuddleWorld(), 2000))
        >>> model, w = agent.model_, agent.weights_
        >>> z = model.rewards + 0.99 * model.continues * (model.phi * w[model.phi_index]).sum(1)
        >>> np.allclose((model.psi * z[model.psi_index]).sum(2).max(1), w)
        True
        """
        return self._fit.model

    def embed(self, states: ArrayLike) -> Array:
        """States (n, d) as points (n, k) in the metric's space, where distance is Euclidean.

        >>> data = rk.collect(rk.PuddleWorld(), 2000)
        >>> rk.RobustKBRL(metric=[[1, 0], [0, 4]]).fit(data).embed([0.5, 0.5]).tolist()
        [[0.5, 2.0]]
        """
        return self._policy.space.metric.embed(self.data_.read_states(states))

    def value(self, states: ArrayLike) -> Array:
        """v(s) = Φ(s)·w*, from states (n, d) to values (n,).

        >>> data = rk.Transitions([0, 0], ["stay", "go"], [1, 5], [0, 0], [False, True])
        >>> rk.RobustKBRL(gamma=0.9).fit(data).value([0]).round(3).tolist()
        [10.0]
        """
        policy, points = self._policy, self.embed(states)
        return unless_unknown(policy, points, policy.value(policy.near_representatives(points)))

    def q_values(self, states: ArrayLike, allowed: ArrayLike | None = None) -> Array:
        """Q(s, a) = Ψ_a(s)·z(w*), less what `caution` takes, from states (n, d) to (n, actions).

        The columns follow `data_.action_labels`. An action that is not offered, or not
        `allowed` (see `predict`), has -inf. A table gives the worst case within the ball.

        >>> data = rk.Transitions([0, 0], ["go", "stay"], [5, 1], [0, 0], [True, False])
        >>> rk.RobustKBRL(gamma=0.9).fit(data).q_values([0]).round(3).tolist()
        [[5.0, 10.0]]
        """
        policy, points = self._policy, self.embed(states)
        return unless_unknown(policy, points, self._in_batches(policy.q_values, points, allowed))

    def predict(self, states: ArrayLike, allowed: ArrayLike | None = None) -> Array:
        """The best actions (n,) in states (n, d), as the data label them.

        Ties go to the action that was logged nearest, and then to the first.

        Parameters
        ----------
        states : array (n, d), table or names
        allowed : booleans of shape (n, actions) or (actions,), optional
            The actions that may be chosen, in the order of `data_.action_labels`. A table or a
            dict is read by the actions' labels.

        Examples
        --------
        >>> data = rk.Transitions([0, 0], ["go", "stay"], [5, 1], [0, 0], [True, False])
        >>> rk.RobustKBRL(gamma=0.9).fit(data).predict([0]).tolist()
        ['stay']
        >>> rk.RobustKBRL(gamma=0.9).fit(data).predict([0], allowed=[True, False]).tolist()
        ['go']
        """
        actions = self._in_batches(self._policy.actions, self.embed(states), allowed)
        return self.data_.action_labels[actions]

    def _in_batches(self, ask: Callable[..., Array], points: Array, allowed: Any) -> Array:
        policy, n = self._policy, len(points)
        masks = [] if allowed is None else [as_mask(allowed, n, self.data_.action_labels)]
        size = 1 + QUERY_BATCH // policy.neighbourhoods.psi.sites[0].size
        parts = [[a[i : i + size] for a in (points, *masks)] for i in range(0, max(1, n), size)]
        return np.concatenate([ask(policy.near_samples(some), *mask) for some, *mask in parts])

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

        >>> rk.RobustKBRL().fit(rk.collect(rk.PuddleWorld(), 8000)).report().samples_per_action
        {0: 2000, 1: 2000, 2: 2000, 3: 2000}
        """
        return make_report(self._fit)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the fit, with its data, to one .npz file at exactly this path. See `load`."""
        own = [n for n in ACTING if getattr(type(self), n) is not getattr(RobustKBRL, n)]
        storage.save(self._fit, path)
        if own:
            warnings.warn(
                f"A file holds no code, so rk.load will not give {type(self).__name__}'s own "
                f"{' and '.join(own)}. Open it with {type(self).__name__}.load(path).",
                stacklevel=2,
            )

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """As `rk.load`, but as an agent of this class, with the methods that it defines."""
        fit = storage.read(path)
        agent = cls()
        agent.__dict__.update(copy.deepcopy(fit.given))
        return agent._adopt(fit)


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
    return RobustKBRL.load(path)
