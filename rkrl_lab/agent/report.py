"""Whether to trust a fit."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rkrl_lab._types import Array
from rkrl_lab.agent.stages import Chain

FAR = 2  # in automatic model bandwidths
RARE = 20  # an action has fewer samples than this, and another this many times as many
ACTIONS_TIE = (
    "The data cannot tell the actions apart: at every representative state they have the "
    "same value, so the policy is arbitrary. Usually the goal was never reached, or so rarely "
    "that no representative is near it. Log longer or bolder episodes, or raise "
    "representatives and model_neighbors."
)


@dataclass(frozen=True, repr=False)
class Report:
    samples_per_action: dict[Any, int]
    terminal_samples: int
    value_neighbors: float  # effective: the median of 1 / Σ weight²
    model_neighbors: float
    representatives: int
    far_representatives: Array  # row numbers in `representatives_`
    tied_share: float  # of the representatives, where all actions have the same value
    certified_error: float

    @property
    def doubts(self) -> list[str]:
        doubts = [rare] if (rare := rare_actions(self.samples_per_action)) else []
        if len(self.samples_per_action) == 1:
            doubts.append("The data hold one action only, so there is no choice to learn.")
        elif self.tied_share == 1:
            doubts.append(ACTIONS_TIE)
        elif self.tied_share > 0.5:
            doubts.append(
                f"The data cannot tell the actions apart at {int(100 * self.tied_share)}% of the "
                "representatives. The goal may be too rare in them, or β too large."
            )
        if len(self.far_representatives) > self.representatives / 10:
            doubts.append(
                "Many representatives are far from every sample of some action. "
                "That action's value there is a guess."
            )
        return doubts

    def __repr__(self) -> str:
        counts = ", ".join(f"{a!r}: {n:,}" for a, n in self.samples_per_action.items())
        facts = {
            "Samples for each action": counts,
            "Terminal samples": f"{self.terminal_samples:,}",
            "Effective neighbours": (
                f"{self.value_neighbors:.1f} for Φ, {self.model_neighbors:.1f} for Ψ"
            ),
            "Far from some action": (
                f"{len(self.far_representatives):,} of {self.representatives:,} representatives"
            ),
            "Certified error": f"{self.certified_error:.1e} (of the solve, not of the model)",
        }
        return "\n".join([f"{name:<25}{fact}" for name, fact in facts.items()] + self.doubts)


def samples_per_action(chain: Chain) -> dict[Any, int]:
    labels = chain.space.data.action_labels.tolist()
    return dict(zip(labels, map(len, chain.space.rows), strict=True))


def rare_actions(counts: dict[Any, int]) -> str:
    """A doubt about actions that were hardly tried, or else nothing."""
    few = min(RARE, max(counts.values()) / RARE)
    if rare := {action: count for action, count in counts.items() if count < few}:
        return (
            f"Some actions have very few samples: {rare}. These stand for every state, so the "
            "policy may choose such an action anywhere. Mend or drop those rows, or log more."
        )
    return ""


def share_tied(chain: Chain) -> float:
    model, solution = chain.kernels.whole, chain.solution
    q = (model.psi * solution.targets[model.psi_index]).sum(axis=2)
    return float(np.mean(np.ptp(q, axis=1) <= 2 * solution.error + 1e-14 * np.abs(q).max()))


def make_report(chain: Chain) -> Report:
    data, model, near = chain.space.data, chain.kernels.whole, chain.neighbourhoods
    to_nearest_sample = near.psi.distance[:, :, 0].max(axis=1)
    return Report(
        samples_per_action=samples_per_action(chain),
        terminal_samples=int(data.terminated.sum()),
        value_neighbors=_effective_neighbours(model.phi),
        model_neighbors=_effective_neighbours(model.psi),
        representatives=len(model.psi),
        far_representatives=np.flatnonzero(to_nearest_sample > FAR * near.h_psi),
        tied_share=share_tied(chain),
        certified_error=chain.solution.error,
    )


def _effective_neighbours(weights: Array) -> float:
    return float(np.median(1 / np.einsum("...k,...k", weights, weights)))
