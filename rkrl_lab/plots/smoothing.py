"""An agent beside the exact solution, where the state is one number."""

import numpy as np

from rkrl_lab.agent.estimator import RobustKBRL
from rkrl_lab.drawing.marks import Axis, Bars, Chart, Line, Rule, Symbols, Text
from rkrl_lab.theory import LineMDP

MOST_DOTS = 1000


def smoothing_charts(agent: RobustKBRL, exact: LineMDP) -> dict[str, Chart]:
    """The first action's samples, the last one's gain over it, and what the policy is worth."""
    data, x, best = agent.data_, exact.states[:, 0], exact.optimal_values()
    first, *_, last = (data.action_names.get(label, label) for label in data.action_labels)
    along, shown = Axis(data.state_names[0]), data[data.action_numbers == 0][:MOST_DOTS]
    z = shown.rewards + agent.gamma * agent.value(shown.next_states)
    q, exact_q, v = agent.q_values(exact.states).T, exact.q_values(best), agent.value(exact.states)
    samples = [
        Symbols(shown.states[:, 0], z, size=3, colour="faint"),
        Line(x, q[0], colour="blue", label="Ψ's average", name="agent"),
        Line(x, exact.q_values(v)[0], dashed=True, label="true mean", name="exact"),
    ]
    gains = [
        Rule(y=0, colour="muted"),
        Line(x, q[-1] - q[0], colour="blue", label="the agent's", name="agent"),
        Line(x, exact_q[-1] - exact_q[0], dashed=True, label="exact", name="exact"),
    ]
    start = exact.nearest(data.states[0, 0])
    worth = np.array([v, exact.policy_values(q.argmax(axis=0)), best])[:, start]
    room = 0.12 * np.ptp([0, *worth])
    bars = [
        Bars([0, 1], worth[:2], colour="blue", name="agent"),
        Bars([2], worth[2:], colour="muted", name="exact"),
        Text(range(3), worth.clip(0) + room / 2, [f"{value:z.0f}" for value in worth]),
    ]
    names = Axis("", (-0.6, 2.6), dict(enumerate(["promises", "earns", "optimum"])))
    heights = Axis("", (min(0, *worth), max(0, *worth) + room))
    return {
        "samples": Chart(samples, along, title=f"Targets z of “{first}”"),
        "gain": Chart(gains, along, title=f"Gain in Q from “{last}”"),
        "worth": Chart(bars, names, heights, title="Value at the start"),
    }
