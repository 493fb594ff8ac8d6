"""The adversaries of notebooks 01 and 12. Where targets tie, any worst case is right."""

from dataclasses import replace

import numpy as np

from rkrl_lab._types import Array
from rkrl_lab.exercises.cases import budget, distributions, values
from rkrl_lab.exercises.judge import NOT_YET, Answer, Case, Verdict, judge
from rkrl_lab.solver.adversary import worst_case_l1

SLACK = 1e-7  # for rounding, and for an answer by a linear programme


def check_worst_case(answer: Answer) -> Verdict:
    """Check ``worst_case(p, z, beta)``, which returns q. All three are vectors.

    >>> rk.exercises.check_worst_case(rk.worst_case_l1)
    ✓ Correct.
    """

    def fault(q: Array, p: Array, z: Array, beta: float) -> str | None:
        if flaw := _no_distribution(q):
            tied = q.sum() > 1 + SLACK and (z == z.min()).sum() > 1
            return f"{flaw} Outcomes tie for the lowest z: give the mass to one." if tied else flaw
        if (distance := np.abs(q - p).sum()) > beta + SLACK:
            return f"Your q is {distance:.4g} from p, which is more than β."
        if q @ z > (least := worst_case_l1(p, z, beta) @ z) + SLACK:
            return f"Your q is in the ball, with q·z = {q @ z:.5g}, but {least:.5g} is possible."
        return None

    def moved(p: Array, z: Array, taken: Array) -> Array:
        return p - taken + (np.arange(len(z)) == z.argmin()) * taken.sum()

    rng, p, z = np.random.default_rng(0), np.array([0.5, 0.2, 0.3]), np.array([6.0, 0, 10])
    cases: list[Case] = [(p, z, beta) for beta in (0.2, 1.0, 2.0, 0.0)]
    cases.append((np.array([0.4, 0, 0.6]), z, 0.2))
    for k in np.repeat([2, 3, 4, 5, 8, 1, 20], 15):
        cases.append((distributions(rng, k), values(rng, k), budget(rng)))
    cases += [(rng.dirichlet(np.ones(k)), rng.normal(size=k), k / 7) for k in range(2, 12)]
    mistakes: dict[str, Answer] = {
        "Moved mass counts twice in the L1 distance, as it leaves and as it lands: move β/2.": (
            lambda p, z, beta: worst_case_l1(p, z, min(2 * beta, 2))
        ),
        "That is the best case. The adversary moves mass onto the lowest z.": (
            lambda p, z, beta: worst_case_l1(p, -z, beta)
        ),
        "An outcome cannot give more than it has. Take the rest from the next highest z.": (
            lambda p, z, beta: moved(p, z, (z == z.max()) * beta / 2)
        ),
        "Once the highest z is drained there may be budget left. Go on to the next highest.": (
            lambda p, z, beta: moved(p, z, (z == z.max()) * np.minimum(p, beta / 2))
        ),
        "Mass costs most where z is highest: drain that outcome first.": (
            lambda p, z, beta: worst_case_l1(p, np.where(z > z.min(), -z, -z.max() - 1), beta)
        ),
        "The adversary may use an outcome whose nominal probability is 0.": (
            lambda p, z, beta: worst_case_l1(p, np.where(p > 0, z, z.max()), beta)
        ),
        "Put the probabilities back in the order of the outcomes.": (
            lambda p, z, beta: worst_case_l1(p, z, beta)[z.argsort()]
        ),
        "Return the distribution q, not its value.": lambda p, z, beta: (
            worst_case_l1(p, z, beta) @ z
        ),
    }
    return judge(answer, "worst_case", worst_case_l1, cases, mistakes, fault)


def check_worst_case_cvar(answer: Answer) -> Verdict:
    """Check ``worst_case_cvar(p, z, beta)`` for β below 2, with the outcomes on the last axis.

    >>> bool(rk.exercises.check_worst_case_cvar(rk.worst_case_l1))
    False
    """

    def fault(q: Array, p: Array, z: Array, beta: float) -> str | None:
        if flaw := _no_distribution(q):
            return flaw
        if (q > p / (1 - beta / 2) + SLACK).any():
            return "No outcome may have more than p / (1 - β/2)."
        if (((q - cvar(p, z, beta)) * z).sum(axis=-1) > SLACK).any():
            return "Your q is allowed, but another is worse. Keep the mass with the lowest z."
        return None

    rng = np.random.default_rng(0)
    cases: list[Case] = [(np.array([0.5, 0.2, 0.3]), np.array([6.0, 0, 10]), 0.8)]
    for axes in np.repeat([1, 2, 3], 25):
        shape = rng.integers(1, [4, 4, 8][-axes:])
        cases.append((distributions(rng, *shape), values(rng, *shape), min(budget(rng), 1.95)))
    mistakes: dict[str, Answer] = {
        "That is the L1 adversary. CVaR shares the mass among all that is left.": worst_case_l1,
        "Drop a mass of β/2, not β.": lambda p, z, beta: cvar(p, z, 2 * beta),
        "Drop a mass of β/2, and keep 1 - β/2.": lambda p, z, beta: cvar(p, z, 2 - beta),
        "That is the best case. Drop the highest z.": lambda p, z, beta: cvar(p, -z, beta),
        "Scale what is left, so that it sums to 1.": (
            lambda p, z, beta: cvar(p, z, beta) * (1 - beta / 2)
        ),
        "Put the probabilities back in the order of the outcomes.": (
            lambda p, z, beta: np.take_along_axis(cvar(p, z, beta), z.argsort(), -1)
        ),
    }
    verdict = judge(answer, "worst_case_cvar", cvar, cases, mistakes, fault)
    if verdict.inputs and verdict.inputs[0].ndim > 1:  # the vectors come first
        progress = f"{NOT_YET} It is right on vectors, but not on arrays with more axes.\n"
        return replace(verdict, message=verdict.message.replace(f"{NOT_YET} ", progress, 1))
    return verdict


def cvar(p: Array, z: Array, beta: float) -> Array:
    """By comparing every pair of outcomes, which is slow but shares no step with a sort."""
    places = np.arange(z.shape[-1])
    mine, others = z[..., None], z[..., None, :]
    ahead = (others < mine) | ((others == mine) & (places < places[:, None]))
    room = 1 - beta / 2 - (ahead * p[..., None, :]).sum(axis=-1)
    return room.clip(0, p) / (1 - beta / 2)


def _no_distribution(q: Array) -> str | None:
    """Why the last axis of q holds no distribution, if it does not."""
    if not (q >= -SLACK).all():
        return f"Your q is no distribution: it has an entry of {q.min():.4g}."
    sums = np.ravel(q.sum(axis=-1))
    if abs((furthest := sums[np.abs(sums - 1).argmax()]) - 1) > SLACK:
        return f"Your q is no distribution: it sums to {furthest:.7g}, not 1."
    return None
