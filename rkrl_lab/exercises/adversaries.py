"""The adversaries of notebooks 02 and 15. Where targets tie, any worst case is right."""

from dataclasses import replace

import numpy as np

from rkrl_lab._types import Array
from rkrl_lab.exercises.cases import budget, distributions, values
from rkrl_lab.exercises.judge import NOT_YET, Answer, Case, Verdict, judge
from rkrl_lab.solver.adversary import worst_case_l1

SLACK = 1e-7  # for rounding, and for an answer by a linear programme
UNSORT = "Put the probabilities back in the order of the outcomes."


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

    rng, p, z = np.random.default_rng(0), np.array([0.5, 0.2, 0.3]), np.array([6.0, 0, 10])
    cases: list[Case] = [(p, z, beta) for beta in (0.2, 1.0, 2.0, 0.0)]
    cases.append((np.array([0.4, 0, 0.6]), z, 0.2))
    for k in np.repeat([2, 3, 4, 5, 8, 1, 20], 15):
        cases.append((distributions(rng, k), values(rng, k), budget(rng)))
    cases += [(rng.dirichlet(np.ones(k)), rng.normal(size=k), k / 7) for k in range(2, 12)]
    slips = {
        "β": "Moved mass counts twice in the L1 distance, as it leaves and as it lands: move β/2.",
        "best": "That is the best case. The adversary moves mass onto the lowest z.",
        "debt": "An outcome cannot give more than it has. Take the rest from the next highest z.",
        "one": "Once the highest z is drained there may be budget left. Go on to the next highest.",
        "low first": "Mass costs most where z is highest: drain that outcome first.",
        "support": "The adversary may use an outcome whose nominal probability is 0.",
        "sorted": UNSORT,
        "value": "Return the distribution q, not its value.",
    }
    return judge(answer, "worst_case", _l1, cases, slips, fault)


def _l1(p: Array, z: Array, beta: float, slip: str = "") -> Array:
    if slip in ("debt", "one"):  # only the highest z gives
        taken = (z == z.max()) * (np.minimum(p, beta / 2) if slip == "one" else beta / 2)
        return p - taken + (np.arange(len(z)) == z.argmin()) * taken.sum()
    ranks = {"best": -z, "support": np.where(p > 0, z, z.max())}
    ranks["low first"] = np.where(z > z.min(), -z, -z.max() - 1)
    q = worst_case_l1(p, ranks.get(slip, z), min(2 * beta, 2) if slip == "β" else beta)
    return {"sorted": q[z.argsort()], "value": q @ z}.get(slip, q)


def check_worst_case_cvar(answer: Answer) -> Verdict:
    """Check ``worst_case_cvar(p, z, beta)`` for β below 2, with the outcomes on the last axis.

    >>> bool(rk.exercises.check_worst_case_cvar(rk.worst_case_l1))
    False
    """

    def right(p: Array, z: Array, beta: float, slip: str = "") -> Array:
        beta = {"β": 2 * beta, "kept": 2 - beta}.get(slip, beta)
        q = (worst_case_l1 if slip == "l1" else cvar)(p, -z if slip == "best" else z, beta)
        slipped = {"unscaled": q * (1 - beta / 2), "sorted": np.take_along_axis(q, z.argsort(), -1)}
        return slipped.get(slip, q)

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
    slips = {
        "l1": "That is the L1 adversary. CVaR shares the mass among all that is left.",
        "β": "Drop a mass of β/2, not β.",
        "kept": "Drop a mass of β/2, and keep 1 - β/2.",
        "best": "That is the best case. Drop the highest z.",
        "unscaled": "Scale what is left, so that it sums to 1.",
        "sorted": UNSORT,
    }
    verdict = judge(answer, "worst_case_cvar", right, cases, slips, fault)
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
