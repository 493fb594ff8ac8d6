"""Notebook 12."""

from collections.abc import Callable

import numpy as np

from rkrl_lab._types import Array
from rkrl_lab.agent.model import Model
from rkrl_lab.exercises.cases import budget, discount, distributions, values
from rkrl_lab.exercises.judge import Answer, Case, Verdict, judge, slipping
from rkrl_lab.exercises.robustness import SLACK, no_distribution
from rkrl_lab.solver.adversary import worst_case_l1

Adversary = Callable[[Array, Array, float], Array]


def check_worst_case_cvar(answer: Answer) -> Verdict:
    """Check notebook 12's CVaR adversary. Where targets tie, any worst case is right.

    Parameters
    ----------
    answer : function
        ``worst_case_cvar(p, z, beta)`` returns q, for β below 2. The three arrays have one
        shape, with the outcomes on the last axis.

    Returns
    -------
    Verdict

    Examples
    --------
    >>> bool(rk.exercises.check_worst_case_cvar(rk.worst_case_l1))
    False
    """

    def fault(q: Array, p: Array, z: Array, beta: float) -> str | None:
        if flaw := no_distribution(q):
            return flaw
        if (q > p / (1 - beta / 2) + SLACK).any():
            return "No outcome may have more than p / (1 - β/2)."
        if (((q - _cvar(p, z, beta)) * z).sum(axis=-1) > SLACK).any():
            return "Your q is allowed, but another is worse. Keep the mass with the lowest z."
        return None

    rng = np.random.default_rng(0)
    cases: list[Case] = [(np.array([0.5, 0.2, 0.3]), np.array([6.0, 0, 10]), 0.8)]
    for axes in np.repeat([1, 2, 3], 25):
        shape = rng.integers(1, [4, 4, 8][-axes:])
        cases.append((distributions(rng, *shape), values(rng, *shape), min(budget(rng), 1.95)))
    mistakes: dict[str, Answer] = {
        "That is the L1 adversary. CVaR shares the mass among all that is left.": worst_case_l1,
        "Drop a mass of β/2, not β.": lambda p, z, beta: _cvar(p, z, 2 * beta),
        "Drop a mass of β/2, and keep 1 - β/2.": lambda p, z, beta: _cvar(p, z, 2 - beta),
        "That is the best case. Drop the highest z.": lambda p, z, beta: _cvar(p, -z, beta),
        "Scale what is left, so that it sums to 1.": (
            lambda p, z, beta: _cvar(p, z, beta) * (1 - beta / 2)
        ),
        "Put the probabilities back in the order of the outcomes.": (
            lambda p, z, beta: np.take_along_axis(_cvar(p, z, beta), z.argsort(), -1)
        ),
    }
    return judge(answer, "worst_case_cvar", _cvar, cases, mistakes, fault)


def check_model_backup(answer: Answer) -> Verdict:
    """Check notebook 12's backup on the arrays of ``agent.model_``.

    Parameters
    ----------
    answer : function
        ``model_backup(w, model, adversary, gamma, beta)`` returns Tw, of shape (m,).
        ``adversary(p, z, beta)`` is a function like `worst_case_l1`.

    Returns
    -------
    Verdict

    Examples
    --------
    >>> bool(rk.exercises.check_model_backup(lambda w, *rest: w))
    False
    """

    def right(
        w: Array, model: Model, adversary: Adversary, gamma: float, beta: float, slip: str = ""
    ) -> Array:
        future = np.einsum("ik,ik->i", model.phi, w[model.phi_index])
        future *= 1 if slip == "endless" else model.continues
        z = (model.rewards + (1 if slip == "undiscounted" else gamma) * future)[model.psi_index]
        worst = (worst_case_l1 if slip == "l1" else adversary)(model.psi, z, beta)
        q = np.einsum("jak,jak->ja", model.psi if slip == "nominal" else worst, z)
        return q.min(axis=1) if slip == "min" else q.max(axis=1)

    def case(n: int, m: int, n_actions: int, k_phi: int, k_psi: int) -> Case:
        rows = (m, n_actions, k_psi)
        model = Model(
            rewards=values(rng, n),
            continues=1.0 * (rng.random(n) < 0.7),
            phi_index=rng.integers(m, size=(n, k_phi)),
            phi=distributions(rng, n, k_phi),
            psi_index=rng.integers(n, size=rows),
            psi=distributions(rng, *rows),
            extra_budget=np.zeros(rows[:2]),
            offered=np.ones(rows[:2], dtype=bool),
        )
        for array in model:
            array.flags.writeable = False
        return values(rng, m), model, (worst_case_l1, _cvar)[n % 2], discount(rng)

    rng = np.random.default_rng(0)
    cases = [(*case(21, 5, 3, 2, 4), 0.5)]
    cases += [(*case(*rng.integers(1, [30, 8, 6, 5, 7])), min(budget(rng), 1.9)) for _ in range(40)]
    slips = {
        "endless": "A terminated sample has no future: multiply by model.continues.",
        "undiscounted": "The next state's value needs its discount γ.",
        "l1": "Call the adversary that you are given, not rk.worst_case_l1.",
        "nominal": "That is β = 0. Weigh z by the worst case, not by Ψ.",
        "min": "The adversary minimises, but the agent takes the best action.",
    }
    return judge(answer, "model_backup", right, cases, slipping(right, slips))


def _cvar(p: Array, z: Array, beta: float) -> Array:
    """By comparing every pair of outcomes, which is slow but shares no step with a sort."""
    places = np.arange(z.shape[-1])
    mine, others = z[..., None], z[..., None, :]
    ahead = (others < mine) | ((others == mine) & (places < places[:, None]))
    room = 1 - beta / 2 - (ahead * p[..., None, :]).sum(axis=-1)
    return room.clip(0, p) / (1 - beta / 2)
