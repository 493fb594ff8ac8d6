"""What a fit rests on, and what it chose."""

import sys
from dataclasses import dataclass

import numpy as np

from rkrl_lab._types import Array
from rkrl_lab.agent.choices import Fit
from rkrl_lab.agent.doubts import all_doubts, samples_per_action, some, tied_share
from rkrl_lab.solver.tables import TablePolicy

FAR = 2  # in automatic model bandwidths


@dataclass(frozen=True, repr=False)
class Report:
    """What a fit rests on, and `doubts`: the reasons, in words, not to trust it."""

    is_table: bool
    samples_per_action: dict[object, int]
    terminal_samples: int
    value_neighbors: float  # effective: the median of 1 / Σ weight²
    model_neighbors: float
    representatives: int
    far_representatives: Array  # row numbers in `representatives_`
    tied_share: float  # of the representatives, where all actions have the same value
    certified_error: float
    settings: dict[str, float]  # beta, model_neighbors and caution, as used
    reasons: dict[str, str]  # for those that were chosen, and for the "kind" of fit
    doubts: list[str]

    def __repr__(self) -> str:
        counts = [f"{action!r}: {n:,}" for action, n in self.samples_per_action.items()]
        facts = {
            "Taken for": f"a table of {self.representatives:,} states, and solved exactly",
            "Samples for each action": some(counts, 20),
            "Terminal samples": f"{self.terminal_samples:,}",
            "Certified error": f"{self.certified_error:.1e} (of the solve, not of the model)",
        }
        if not self.is_table:
            facts["Taken for"] = "measurements, and smoothed"
            facts["Effective neighbours"] = (
                f"{self.value_neighbors:.1f} for values, {self.model_neighbors:.1f} for the model"
            )
            facts["Far from some action"] = (
                f"{len(self.far_representatives):,} of {self.representatives:,} representatives"
            )
        facts["Taken for"] += f": {self.reasons['kind']}"
        for name, value in self.settings.items():
            why = f", chosen: {self.reasons[name]}" if name in self.reasons else ""
            facts[name] = f"{value:.4g}{why}"
        text = "\n".join([f"{name:<25}{fact}" for name, fact in facts.items()] + self.doubts)
        encoding = getattr(sys.stdout, "encoding", None) or "utf-8"  # for the user's own names
        return text.encode(encoding, "backslashreplace").decode(encoding)


def make_report(whole: Fit) -> Report:
    fit, is_table = whole.policy, isinstance(whole.policy, TablePolicy)
    samples, near, model = fit.space.samples, fit.neighbourhoods, fit.model
    starts = model.psi.starts[:-1][np.diff(model.psi.starts) > 0]
    model_neighbors = float(np.median(1 / np.add.reduceat(model.psi.p**2, starts)))
    far = np.flatnonzero(near.psi.distance[:, :, 0].max(axis=1) > FAR * near.spacing.psi)
    far, m = far[:0] if is_table else far, len(model.extra_budget)

    names = ["beta", "caution"] if is_table else ["beta", "model_neighbors", "caution"]
    return Report(
        is_table=is_table,
        samples_per_action=samples_per_action(fit),
        terminal_samples=int(samples.counts[~samples.continues].sum()),
        value_neighbors=float(np.median(1 / np.einsum("ik,ik->i", model.phi, model.phi))),
        model_neighbors=model_neighbors,
        representatives=m,
        far_representatives=far,
        tied_share=tied_share(fit),
        certified_error=fit.solution.error,
        settings={name: getattr(fit.settings, name) for name in names},
        reasons=whole.reasons,
        doubts=all_doubts(fit, model_neighbors, len(far) / m),
    )
