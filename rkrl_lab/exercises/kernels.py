"""Notebooks 03 and 05."""

from typing import Any

import numpy as np

from rkrl_lab._types import Array
from rkrl_lab.agent.estimator import RobustKBRL
from rkrl_lab.data.transitions import Transitions
from rkrl_lab.exercises.judge import Answer, Verdict, judge
from rkrl_lab.solver.adversary import worst_case_l1
from rkrl_lab.solver.averager import averager_matrix


def check_averager(answer: Answer) -> Verdict:
    """averager(points, query, k, sigma) -> one weight a point"""

    def right(points: Array, query: Array, k: int, sigma: float) -> Array:
        return averager_matrix(points, query[None], k, sigma)[0]

    def raw(points: Array, query: Array, k: int, sigma: float, *, power: int = 2) -> Array:
        distance = np.linalg.norm(points - query, axis=1)
        return np.exp(-(distance**power) / (2 * sigma**2)) * (distance.argsort().argsort() < k)

    rng = np.random.default_rng(0)
    sizes = (6, 2, 3, 0.3), (7, 3, 1, 0.5), (4, 2, 9, 0.2), (6, 2, 3, 1e-4)
    cases = [(rng.random((n, d)), rng.random(d), k, sigma) for n, d, k, sigma in sizes]
    mistakes: dict[str, Answer] = {
        "The weights must sum to 1.": raw,
        "Nearly there: now make the weights sum to 1.": lambda *c: right(*c) / right(*c).max(),
        "Only the k nearest points get any weight.": lambda x, s, k, sigma: right(
            x, s, len(x), sigma
        ),
        "The exponent is -d² / (2σ²): mind the 2.": lambda x, s, k, sigma: right(
            x, s, k, sigma / 2**0.5
        ),
        "With a tiny σ every exponential is 0. Subtract the smallest d² first.": (
            lambda *case: raw(*case) / raw(*case).sum()
        ),
        "The exponent needs the squared distance.": lambda *c: (
            raw(*c, power=1) / raw(*c, power=1).sum()
        ),
        "Return a weight for every point, with 0 outside the k nearest.": (
            lambda x, s, k, sigma: -np.sort(-right(x, s, k, sigma))[:k]
        ),
    }
    return judge(answer, right, cases, mistakes)


def check_operator(answer: Answer) -> Verdict:
    """operator(w, data, centres, value_kernel, model_kernel, gamma, beta) -> Tw

    Each kernel is a pair (k, sigma). The right answer is the solver's own backup.
    """

    def right(w: Array, data: Transitions, centres: Array, *rest: Any, slip: str = "") -> Array:
        (k_phi, sigma_phi), (k_psi, sigma_psi), gamma, beta = rest
        agent = RobustKBRL(0, 0, centres, sigma_phi, sigma_psi, 1, 1, k_phi, k_psi, "euclidean")
        model = agent.set_params(caution=0).fit(data).model_
        if slip == "endless":
            model = model._replace(continues=np.ones(len(data)))
        if slip == "rows":
            within_action = np.tril(data.actions[:, None] == data.actions, -1).sum(axis=1)
            model = model._replace(psi_index=within_action.astype(np.uint32)[model.psi_index])
        z = model.rewards + gamma * model.continues * (model.phi * w[model.phi_index]).sum(axis=1)
        z = z[model.psi_index]
        return (worst_case_l1(model.psi, z, beta) * z).sum(axis=2).max(axis=1)

    def staying(data: Transitions) -> Transitions:
        return Transitions(data.states, data.actions, data.rewards, data.states, data.terminated)

    rng, n = np.random.default_rng(0), 90
    states, after = rng.random((2, n, 2))
    data = Transitions(
        states, rng.integers(3, size=n), rng.normal(size=n), after, rng.random(n) < 0.2
    )
    kernels = (3, 0.2), (6, 0.1)
    cases = [
        (rng.normal(size=7), data, rng.random((7, 2)), *kernels, gamma, beta)
        for gamma, beta in ((0.9, 0.4), (0.7, 1.5), (0.8, 0))
    ]
    mistakes: dict[str, Answer] = {
        "A terminated sample has no future: its z is its reward.": lambda *case: right(
            *case, slip="endless"
        ),
        "Ψ's row numbers count the samples of one action. Select those from z first.": (
            lambda *case: right(*case, slip="rows")
        ),
        "That is β = 0. Weigh z by the worst case, not by Ψ.": lambda *case: right(*case[:-1], 0),
        "The next state's value needs its discount γ.": lambda *case: right(
            *case[:-2], 1, case[-1]
        ),
        "The kernels are swapped: Φ is the value kernel, and Ψ the model kernel.": (
            lambda w, data, x, phi, psi, *rest: right(w, data, x, psi, phi, *rest)
        ),
        "Φ is asked about each sample's next state, not its start.": (
            lambda w, data, *rest: right(w, staying(data), *rest)
        ),
    }
    return judge(answer, right, cases, mistakes)
