"""The backups of notebooks 03, 07 and 15. They end alike, and so share most of their slips."""

import numpy as np

from rkrl_lab._types import Array
from rkrl_lab.agent.model import Model
from rkrl_lab.data.transitions import Transitions
from rkrl_lab.exercises.adversaries import cvar
from rkrl_lab.exercises.cases import budget, discount, distributions, values
from rkrl_lab.exercises.judge import Answer, Case, Verdict, judge
from rkrl_lab.exercises.kernels import kernel
from rkrl_lab.solver.adversary import worst_case_l1

Kernel = tuple[int, float]  # k and sigma
SLIPS = {
    "undiscounted": "The next state's value needs its discount γ.",
    "endless": "A terminated sample has no future: its z is its reward.",
    "flipped": "You keep the future of the terminated samples alone. It is the others that go on.",
    "nominal": "That is β = 0, the ordinary backup. Weigh z by the worst case.",
    "halved": "Pass β as it is: the adversary halves it for you.",
    "min": "The adversary minimises, but the agent takes the best action.",
    "q": "Those are the action values. Take the largest for each state.",
    "axis": "You take the maximum over states. Take it over the axis of the actions.",
    "from zero": "Values may be negative, so a running maximum cannot start at 0.",
}


def _targets(rewards: Array, continues: Array, future: Array, gamma: float, slip: str) -> Array:
    alive = {"endless": np.ones_like(continues), "flipped": 1 - continues}.get(slip, continues)
    return rewards + (1 if slip == "undiscounted" else gamma) * alive * future


def _best(p: Array, z: Array, beta: float, slip: str, adversary: Answer = worst_case_l1) -> Array:
    """From arrays of shape (states, actions, outcomes) to a value for each state."""
    q = (adversary(p, z, {"nominal": 0, "halved": beta / 2}.get(slip, beta)) * z).sum(axis=2)
    slipped = {"min": q.min(1), "q": q, "axis": q.max(0), "from zero": q.max(1, initial=0)}
    return slipped.get(slip, q.max(axis=1))


def check_robust_backup(answer: Answer) -> Verdict:
    """Check ``robust_backup(v, p, reward, next_state, gamma, beta)``, which returns Tv.

    >>> bool(rk.exercises.check_robust_backup(lambda v, *model: v))
    False
    """

    def right(
        v: Array, p: Array, r: Array, after: Array, gamma: float, beta: float, slip: str = ""
    ) -> Array:
        z = _targets(r, np.ones_like(r), v[after], gamma, slip)
        if slip == "blind":
            return _best(worst_case_l1(p, v[after], beta), z, 0, slip)
        return _best(p, z, beta, slip)

    def case(*shape: int) -> Case:
        model = distributions(rng, *shape), values(rng, *shape), rng.integers(shape[0], size=shape)
        return values(rng, shape[0]), *model, discount(rng), budget(rng)

    rng = np.random.default_rng(0)
    p, reward = np.tile([0.5, 0.25, 0.25], (2, 2, 1)), np.arange(12.0).reshape(2, 2, 3) % 5
    cases = [(np.array([1.0, -2]), p, reward, np.arange(12).reshape(2, 2, 3) % 2, 0.5, 0.5)]
    cases += [case(3, 2, 4)] + [case(*rng.integers(1, 8, 3)) for _ in range(50)]
    slips = SLIPS | {"blind": "The adversary ranks outcomes by z, reward included, not by v alone."}
    del slips["flipped"]  # nothing terminates here
    return judge(answer, "robust_backup", right, cases, slips)


def check_operator(answer: Answer) -> Verdict:
    """Check ``operator(w, data, centres, value_kernel, model_kernel, gamma, beta)``: Tw.

    >>> bool(rk.exercises.check_operator(lambda w, *rest: w))
    False
    """

    def case(m: int, width: int, n_actions: int) -> Case:
        n = int(rng.integers(8, 16)) * n_actions
        states, after = rng.normal(size=(2, n, width))
        actions = rng.permutation(np.r_[np.arange(n) % n_actions, np.zeros(3, int)])[:n]
        data = Transitions(states, actions, values(rng, n), after, rng.random(n) < 0.25)
        phi = int(rng.integers(min(2, m - 1), m)), float(rng.choice([0.4, 0.8]))
        psi = int(rng.integers(2, 5)), float(rng.choice([0.3, 1.5]))
        return values(rng, m), data, rng.normal(size=(m, width)), phi, psi, discount(rng)

    rng = np.random.default_rng(0)
    cases = [(*case(7, 2, 4), 0.5)]
    for n_actions in np.repeat([4, 7, 5, 3, 2, 1], 4):
        m, width = rng.integers([2, 1], [10, 5])
        cases.append((*case(m, width, n_actions), budget(rng)))
    slips = SLIPS | {
        "rows": "Ψ's row numbers count the samples of one action. Select those from z first.",
        "swapped": "The kernels are swapped: Φ is the value kernel, and Ψ the model kernel.",
        "staying": "Φ is asked about each sample's next state, not its start.",
        "arriving": "Ψ seeks the samples that start near a representative, not that end there.",
        "three actions": "You leave out an action: loop over np.unique(data.actions).",
        "four actions": "Other data have other actions: loop over np.unique(data.actions).",
    }
    return judge(answer, "operator", _operator, cases, slips)


def _operator(
    w: Array,
    data: Transitions,
    centres: Array,
    phi: Kernel,
    psi: Kernel,
    gamma: float,
    beta: float,
    slip: str = "",
) -> Array:
    """Tw, or what it becomes by one named slip."""
    if slip == "swapped":
        phi, psi = psi, phi
    index, shares = kernel(centres, data.states if slip == "staying" else data.next_states, *phi)
    z = _targets(data.rewards, ~data.terminated, (shares * w[index]).sum(axis=1), gamma, slip)
    starts, by_action = data.next_states if slip == "arriving" else data.states, []
    for action in data.action_labels[: {"three actions": 3, "four actions": 4}.get(slip)]:
        rows = np.flatnonzero(data.actions == action)
        index, p = kernel(starts[rows], centres, *psi)
        by_action.append((p, z[index if slip == "rows" else rows[index]]))
    p, targets = np.stack(by_action, axis=2)
    return _best(p, targets, beta, slip)


def check_model_backup(answer: Answer) -> Verdict:
    """Check ``model_backup(w, model, adversary, gamma, beta)``: Tw, on an agent's `model_`.

    >>> bool(rk.exercises.check_model_backup(lambda w, *rest: w))
    False
    """

    def right(
        w: Array, model: Model, adversary: Answer, gamma: float, beta: float, slip: str = ""
    ) -> Array:
        future = (model.phi * w[model.phi_index]).sum(axis=1)
        z = _targets(model.rewards, model.continues, future, gamma, slip)[model.psi_index]
        return _best(model.psi, z, beta, slip, worst_case_l1 if slip == "l1" else adversary)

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
        return values(rng, m), model, (worst_case_l1, cvar)[n % 2], discount(rng)

    rng = np.random.default_rng(0)
    cases = [(*case(21, 5, 3, 2, 4), 0.5)]
    cases += [(*case(*rng.integers(1, [30, 8, 6, 5, 7])), min(budget(rng), 1.9)) for _ in range(40)]
    slips = SLIPS | {"l1": "Call the adversary that you are given, not rk.worst_case_l1."}
    return judge(answer, "model_backup", right, cases, slips)
