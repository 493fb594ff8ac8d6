"""Whether to trust a fit. The words avoid Greek letters, which not every console can print."""

import sys
from dataclasses import dataclass

import numpy as np

from rkrl_lab._types import Array
from rkrl_lab.agent.fitted import Fit
from rkrl_lab.agent.outliers import wild_cells

FAR = 2  # in automatic model bandwidths
RARE = 20  # an action has fewer samples than this, and another this many times as many
FEW = 50  # rows in all
SHOWN = 5  # items of a list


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
    doubts: list[str]

    def __repr__(self) -> str:
        counts = [f"{action!r}: {n:,}" for action, n in self.samples_per_action.items()]
        facts = {
            "Taken for": f"a table of {self.representatives:,} states, and solved exactly",
            "Samples for each action": _some(counts, 20),
            "Terminal samples": f"{self.terminal_samples:,}",
            "Certified error": f"{self.certified_error:.1e} (of the solve, not of the model)",
        }
        if not self.is_table:
            facts["Taken for"] = "continuous states, and smoothed"
            facts["Effective neighbours"] = (
                f"{self.value_neighbors:.1f} for values, {self.model_neighbors:.1f} for the model"
            )
            facts["Far from some action"] = (
                f"{len(self.far_representatives):,} of {self.representatives:,} representatives"
            )
        text = "\n".join([f"{name:<25}{fact}" for name, fact in facts.items()] + self.doubts)
        encoding = getattr(sys.stdout, "encoding", None) or "utf-8"  # for the user's own names
        return text.encode(encoding, "backslashreplace").decode(encoding)


def make_report(fit: Fit) -> Report:
    data, near, model = fit.samples.data, fit.neighbourhoods, fit.kernels.model
    starts = model.psi_starts[:-1][np.diff(model.psi_starts) > 0]
    model_neighbors = float(np.median(1 / np.add.reduceat(model.psi**2, starts)))
    far = np.flatnonzero(near.psi.distance[:, :, 0].max(axis=1) > FAR * near.model_spacing)
    far, m, tied = far[:0] if fit.is_table else far, len(model.extra_budget), _tied_share(fit)

    doubts = grave_doubts(fit)
    if fit.samples.n_actions == 1:
        doubts.append("The data hold one action only, so there is no choice to learn.")
    elif 0.5 < tied < 1:
        doubts.append(
            f"The data cannot tell the actions apart at {int(100 * tied)}% of the "
            f"representatives. {_advice_on_ties(fit)}"
        )
    if len(data) < FEW and (data.weights == 1).all():
        doubts.append(
            f"The log has only {len(data)} rows. Unless they list all that can happen, that is "
            "too few to trust: log more."
        )
    if fit.is_table:
        doubts += _unknown_successors(fit)
    else:
        if model_neighbors < 1.5:
            doubts.append(
                "The model kernel has about one effective neighbour, so it trusts single samples. "
                "Raise model_neighbors if that is 1, and otherwise widen the model bandwidth."
            )
        if len(far) > m / 10:
            outcome = (
                "caution keeps the policy from it"
                if fit.settings.caution
                else "its value is a guess"
            )
            doubts.append(
                f"Many representatives are far from every sample of some action. There {outcome}. "
                "To learn whether it is better, log more varied actions."
            )
        doubts += _wild_cells(fit)
    return Report(
        is_table=fit.is_table,
        samples_per_action=_samples_per_action(fit),
        terminal_samples=int(data.terminated.sum()),
        value_neighbors=float(np.median(1 / np.einsum("ik,ik->i", model.phi, model.phi))),
        model_neighbors=model_neighbors,
        representatives=m,
        far_representatives=far,
        tied_share=tied,
        certified_error=fit.solution.error,
        doubts=doubts,
    )


def grave_doubts(fit: Fit) -> list[str]:
    """The doubts of which `fit` warns."""
    doubts, counts = [], _samples_per_action(fit)
    few = min(RARE, max(counts.values()) / RARE)
    rare = [f"{action!r}: {count}" for action, count in counts.items() if count < few]
    if rare and not fit.is_table:
        where = "near them alone" if fit.settings.caution else "anywhere"
        doubts.append(
            f"Some actions have very few samples: {{{_some(rare)}}}. The policy may choose such "
            f"an action {where}. Mend or drop those rows, or log more."
        )
    if len(counts) > 1 and _tied_share(fit) == 1:
        policy = "only follows the log" if fit.settings.caution else "is arbitrary"
        doubts.append(
            "The data cannot tell the actions apart: at every representative state they have "
            f"the same value, so the policy {policy}. {_advice_on_ties(fit)}"
        )
    return doubts


def _samples_per_action(fit: Fit) -> dict[object, int]:
    data = fit.samples.data
    return dict(
        zip(data.action_labels.tolist(), np.bincount(data.action_numbers).tolist(), strict=True)
    )


def _tied_share(fit: Fit) -> float:
    """A state of a table with one action has no choice to tie on."""
    near = fit.neighbourhoods.psi
    logged = np.isfinite(near.distance[:, :, 0])
    q = (fit.space.weigh(near, fit.kernels.sigma_psi) * fit.site_targets(near.sites)).sum(axis=2)
    spread = q.max(axis=1, where=logged, initial=-np.inf) - q.min(
        axis=1, where=logged, initial=np.inf
    )
    return float(np.mean((spread <= fit.resolution) & (logged.sum(axis=1) >= min(2, q.shape[1]))))


def _advice_on_ties(fit: Fit) -> str:
    data = fit.samples.data
    if np.ptp(data.rewards) == 0 and not data.terminated.any():
        return (
            "No episode ended and all rewards are equal: the goal was never reached, or nothing "
            "ever failed. Explore further, as with rk.collect(env, hold=20), which repeats each "
            "random action."
        )
    if fit.is_table:
        return "They may be equally good, or beta too large."
    return (
        "The goal or failure may be too rare in the data, or beta too large. Lower beta, raise "
        "representatives, or log more of it, as with rk.collect(env, hold=20)."
    )


def _unknown_successors(fit: Fit) -> list[str]:
    rows = np.sort(fit.samples.rows[fit.samples.successors < 0]).astype(str).tolist()
    if not rows:
        return []
    return [
        f"Some rows lead to a state that no row starts from: {_some(rows)}. "
        "The policy expects no good of it. If it ends the episode, mark those rows as terminated."
    ]


def _wild_cells(fit: Fit) -> list[str]:
    data, cells = fit.samples.data, []
    next_names = [f"next {name}" for name in data.state_names]
    for names, table in (
        (data.state_names, data.states),
        (next_names, fit.samples.next_states(slice(None))),
        (["reward"], data.rewards[:, None]),
    ):
        wild = wild_cells(table)
        if names is next_names:
            wild[data.terminated] = False
        if table.base is data.rewards and wild.sum() > SHOWN:
            continue  # so many are the task's own prizes or penalties
        cells += [
            f"{names[k]!r} in row {i} is {table[i, k]:g}" for i, k in np.argwhere(wild)[: SHOWN + 1]
        ]
    if not cells:
        return []
    return [
        f"Some cells lie far outside their columns: {_some(cells)}. Such states do not shape the "
        "metric or the representatives, but such rewards count. If they stand for missing values, "
        "drop their rows. These numbers are those of data.to_frame(), and a file's may differ."
    ]


def _some(items: list[str], most: int = SHOWN) -> str:
    return ", ".join(items[:most]) + (" and more" if len(items) > most else "")
