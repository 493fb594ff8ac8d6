"""Notebooks 01 and 02."""

import numpy as np

from rkrl_lab._types import Array
from rkrl_lab.exercises.cases import budget, discount, distributions, values
from rkrl_lab.exercises.judge import Answer, Case, Verdict, judge, slipping
from rkrl_lab.solver.adversary import worst_case_l1

SLACK = 1e-7  # for rounding, and for an answer by a linear programme


def check_worst_case(answer: Answer) -> Verdict:
    """Check notebook 01's adversary. Where targets tie, any worst case is right.

    Parameters
    ----------
    answer : function
        ``worst_case(p, z, beta)`` returns q. All three vectors have shape (outcomes,).

    Returns
    -------
    Verdict

    Examples
    --------
    >>> rk.exercises.check_worst_case(rk.worst_case_l1)
    ✓ Correct.
    """

    def fault(q: Array, p: Array, z: Array, beta: float) -> str | None:
        if flaw := no_distribution(q):
            tied = q.sum() > 1 + SLACK and (z == z.min()).sum() > 1
            return flaw + " Several outcomes tie for the lowest z: give the mass to one." * int(
                tied
            )
        if (distance := np.abs(q - p).sum()) > beta + SLACK:
            return f"Your q is {distance:.4g} from p, which is more than β."
        if q @ z > (least := worst_case_l1(p, z, beta) @ z) + SLACK:
            return (
                f"Your q is in the ball and gives q·z = {q @ z:.5g}, but {least:.5g} is possible."
            )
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


def no_distribution(q: Array) -> str | None:
    """Why the last axis of q holds no distribution, if it does not."""
    if not (q >= -SLACK).all():
        return f"Your q is no distribution: it has an entry of {q.min():.4g}."
    sums = np.ravel(q.sum(axis=-1))
    if abs((furthest := sums[np.abs(sums - 1).argmax()]) - 1) > SLACK:
        return f"Your q is no distribution: it sums to {furthest:.7g}, not 1."
    return None


def check_robust_backup(answer: Answer) -> Verdict:
    """Check notebook 02's backup.

    Parameters
    ----------
    answer : function
        ``robust_backup(v, p, reward, next_state, gamma, beta)`` returns Tv. `v` has shape
        (states,), and the three tables have shape (states, actions, outcomes).

    Returns
    -------
    Verdict

    Examples
    --------
    >>> bool(rk.exercises.check_robust_backup(lambda v, *model: v))
    False
    """

    def right(
        v: Array, p: Array, r: Array, after: Array, gamma: float, beta: float, slip: str = ""
    ) -> Array:
        z = r + (1 if slip == "undiscounted" else gamma) * v[after]
        worst = worst_case_l1(p, v[after] if slip == "blind" else z, beta)
        q = ((p if slip == "nominal" else worst) * z).sum(axis=2)
        slipped = {"min": q.min(1), "q": q, "axis": q.max(0), "from zero": q.max(1, initial=0)}
        return slipped.get(slip, q.max(axis=1))

    def case(*shape: int) -> Case:
        model = distributions(rng, *shape), values(rng, *shape), rng.integers(shape[0], size=shape)
        return values(rng, shape[0]), *model, discount(rng), budget(rng)

    rng = np.random.default_rng(0)
    p, reward = np.tile([0.5, 0.25, 0.25], (2, 2, 1)), np.arange(12.0).reshape(2, 2, 3) % 5
    cases = [(np.array([1.0, -2]), p, reward, np.arange(12).reshape(2, 2, 3) % 2, 0.5, 0.5)]
    cases += [case(3, 2, 4)] + [case(*rng.integers(1, 8, 3)) for _ in range(50)]
    slips = {
        "nominal": "That is the ordinary backup. Weigh z by the worst case, not by p.",
        "undiscounted": "The next state's value needs its discount γ.",
        "min": "The adversary minimises, but the agent takes the best action.",
        "q": "Those are the action values. Take the largest for each state.",
        "axis": "The actions are on axis 1. Take the maximum over that one.",
        "blind": "The adversary ranks outcomes by z, reward included, not by v alone.",
        "from zero": "Values may be negative, so a running maximum cannot start at 0.",
    }
    return judge(answer, "robust_backup", right, cases, slipping(right, slips))
