"""Notebook 14. No one metric is right, so the checker tries it on the poles."""

from collections import Counter

import numpy as np

from rkrl_lab.exercises.judge import NOT_YET, Answer, Refusal, Verdict, as_numbers, attempt
from rkrl_lab.rollouts.collection import collect
from rkrl_lab.rollouts.evaluation import evaluate
from rkrl_lab.tasks import DoublePole
from rkrl_lab.tasks.defaults import default_agent

SEEDS, EPISODES, ENOUGH = range(3), 8, 950
# Moves of the state: across the band (one lean by 1), along it (the leans by 1 and 3), and of v.
MOVES = np.array([[0, 0, 0, 0, 4, 0], [0, 0, 0, 0, 4, 36], [0, 1, 0, 0, 0, 0]])


def check_pole_metric(answer: Answer) -> Verdict:
    """Check ``pole_metric()``, a matrix W with 6 rows for the distance ‖(s - t) W‖.

    With it, the default agent's episodes must last 950 steps on average, over three data seeds.

    >>> bool(rk.exercises.check_pole_metric(lambda: np.eye(6)))
    False
    """
    return attempt(answer, "pole_metric", (), _balance)


def _balance(given: object) -> Verdict:
    if isinstance(given, str):
        raise Refusal("Return a matrix of your own, not the name of a metric.")
    matrix = as_numbers(given)
    if matrix.ndim != 2 or len(matrix) != 6:
        raise Refusal(f"W needs 6 rows and a column for each feature, not shape {matrix.shape}.")
    task = DoublePole()
    agent = default_agent(task).set_params(metric=matrix)
    runs = [evaluate(agent.fit(collect(task, seed=s)), task, EPISODES, s + 1) for s in SEEDS]
    steps = np.mean([run.mean for run in runs])
    endings = Counter(ending.reason for run in runs for ending in run.endings)
    counts = "; ".join(f"{reason} in {count}" for reason, count in endings.most_common())
    summary = f"Episodes last {steps:.0f} steps on average, and {ENOUGH} are needed.\n"
    summary += f"Of {endings.total()} episodes, {counts}"
    if steps >= ENOUGH:
        return Verdict(True, f"✓ Correct. {summary}.", score=1.0)
    failures = Counter(end.reason for run in runs for end in run.endings if not end.success)
    across, along, cart = np.linalg.norm(MOVES @ matrix, axis=1)
    if np.count_nonzero(matrix, axis=0).max() <= 1:
        hint = "Your W only scales the coordinates. Give it columns that mix them."
    elif "cart" in failures.most_common(1)[0][0] or not matrix[:2].any():
        hint = "Can the agent see where the cart is heading, and does that count for enough?"
    elif across > 5 * along:  # good metrics stretch it between about 1 and 7 times
        hint = "The direction across the band counts for so much that the one along it is lost."
    elif cart > 2 * along:
        hint = "The cart counts for so much that the poles are lost."
    else:
        hint = "Stretch the direction that a push cannot mend, and keep the one that it can."
    return Verdict(False, f"{NOT_YET} {summary}.\n{hint}")
