"""Reasons not to trust a fit. The words avoid Greek letters, which not every console can print."""

import numpy as np

from rkrl_lab.solver.far_cells import far_cells
from rkrl_lab.solver.policy import Policy
from rkrl_lab.solver.table_choice import chance_share
from rkrl_lab.solver.tables import TablePolicy, has_unmarked_ends

RARE = 20  # an action has fewer samples than this, and another this many times as many
FEW = 50  # rows in all
SHOWN = 5  # items of a list


def all_doubts(fit: Policy, model_neighbors: float, far_share: float) -> list[str]:
    samples, tied = fit.space.samples, tied_share(fit)
    doubts = grave_doubts(fit)
    if samples.n_actions == 1:
        doubts.append("The data hold one action only, so there is no choice to learn.")
    elif 0.5 < tied < 1:
        doubts.append(
            f"The data cannot tell the actions apart at {int(100 * tied)}% of the "
            f"representatives. {_advice_on_ties(fit)}"
        )
    if samples.is_counted and (rows := samples.counts.sum()) < FEW:
        doubts.append(
            f"The log has only {rows:.0f} rows. Unless they list all that can happen, that is "
            "too few to trust: log more."
        )
    if isinstance(fit, TablePolicy):
        doubts += _unknown_successors(fit) + _thin_pairs(fit)
    else:
        if model_neighbors < 1.5:
            doubts.append(
                "The model kernel has about one effective neighbour, so it trusts single samples. "
                "Raise model_neighbors if that is 1, and otherwise widen the model bandwidth."
            )
        if far_share > 0.1:
            outcome = (
                "caution keeps the policy from it"
                if fit.settings.caution
                else "its value is a guess"
            )
            doubts.append(
                f"Many representatives are far from every sample of some action. There {outcome}. "
                "To learn whether it is better, log more varied actions."
            )
        doubts += _far_cells(fit)
    return doubts


def grave_doubts(fit: Policy) -> list[str]:
    """The doubts of which `fit` warns."""
    counts = samples_per_action(fit)
    rare = {a: n for a, n in counts.items() if 0 < n < min(RARE, max(counts.values()) / RARE)}
    doubts = [_all_tied(fit)] if len(counts) > 1 and tied_share(fit) == 1 else []
    if isinstance(fit, TablePolicy):
        return _unmarked_ends(fit) + doubts
    return [_rare_actions(fit, rare), *doubts] if rare else doubts


def _rare_actions(fit: Policy, rare: dict[object, int]) -> str:
    counts = some([f"{action!r}: {count}" for action, count in rare.items()])
    where = "near them alone" if fit.settings.caution else "anywhere"
    return (
        f"Some actions have very few samples: {{{counts}}}. The policy may choose such "
        f"an action {where}. Mend or drop those rows, or log more."
    )


def _all_tied(fit: Policy) -> str:
    policy = "only follows the log" if fit.settings.caution else "is arbitrary"
    return (
        "The data cannot tell the actions apart: at every representative state they have "
        f"the same value, so the policy {policy}. {_advice_on_ties(fit)}"
    )


def samples_per_action(fit: Policy) -> dict[object, int]:
    samples = fit.space.samples
    counts = np.bincount(samples.site_actions, samples.site_counts, samples.n_actions)
    return dict(zip(samples.data.action_labels.tolist(), map(int, counts), strict=True))


def tied_share(fit: Policy) -> float:
    """A state of a table with one action has no choice to tie on."""
    near = fit.neighbourhoods.psi
    logged, z = np.isfinite(near.distance[:, :, 0]), fit.site_targets(near.sites)
    q = (fit.space.psi(near, fit.bandwidths.psi) * z[near.sites]).sum(axis=2)
    spread = np.where(logged, q, -np.inf).max(axis=1) - np.where(logged, q, np.inf).min(axis=1)
    return float(np.mean((spread <= fit.resolution) & (logged.sum(axis=1) >= min(2, q.shape[1]))))


def _advice_on_ties(fit: Policy) -> str:
    data = fit.space.samples.data
    if np.ptp(data.rewards) == 0 and not data.terminated.any():
        return (
            "No episode ended and all rewards are equal: the goal was never reached, or nothing "
            "ever failed. Explore further, as with rk.collect(env, hold=20), which repeats each "
            "random action."
        )
    if isinstance(fit, TablePolicy):
        return "They may be equally good, or beta too large."
    return (
        "The goal or failure may be too rare in the data, or beta too large. Lower beta, raise "
        "representatives, or log more of it, as with rk.collect(env, hold=20)."
    )


def _unmarked_ends(fit: Policy) -> list[str]:
    if not has_unmarked_ends(fit.space.samples):
        return []
    return [
        "No row is terminated, but some states are reached again and again and never left. They "
        "were taken for the ends of episodes. To say so yourself, mark those rows as terminated."
    ]


def _unknown_successors(fit: Policy) -> list[str]:
    samples = fit.space.samples
    rows = np.sort(samples.rows[samples.successors < 0])[: SHOWN + 1].astype(str).tolist()
    if not rows or has_unmarked_ends(samples):
        return []
    return [
        f"Some rows lead to a state that no row starts from: {some(rows)}. It is taken to be as "
        "bad as the worst state known. If it ends the episode, mark those rows as terminated."
    ]


def _thin_pairs(fit: Policy) -> list[str]:
    samples = fit.space.samples
    thin = np.mean(samples.site_counts <= 2)
    if thin < 0.1 or not samples.is_counted or not chance_share(samples):
        return []
    return [
        f"Outcomes vary, and {thin:.0%} of the logged pairs of state and action were tried only "
        "once or twice. The best of few tries is partly luck, so the values flatter the policy. "
        "Judge it by rk.estimate, or log more."
    ]


def _far_cells(fit: Policy) -> list[str]:
    data, cells = fit.space.samples.data, []
    live = data.weights > 0
    next_names = [f"next {name}" for name in data.state_names]
    for names, table in (
        (data.state_names, data.states),
        (next_names, fit.space.samples.next_states(slice(None))),
        (["reward"], data.rewards[:, None]),
    ):
        far = np.zeros(table.shape, bool)
        far[live] = far_cells(table[live])
        if names is next_names:
            far[data.terminated] = False
        if table.base is data.rewards and far.sum() > SHOWN:
            continue  # so many are the task's own prizes or penalties
        cells += [
            f"{names[k]!r} in row {i} is {table[i, k]:g}" for i, k in np.argwhere(far)[: SHOWN + 1]
        ]
    if not cells:
        return []
    return [
        f"Some cells lie far outside their columns: {some(cells)}. They do not set the metric's "
        "scale, but in all else they count. If they stand for missing values, "
        "drop their rows. These numbers are those of data.to_frame(), and a file's may differ."
    ]


def some(items: list[str], most: int = SHOWN) -> str:
    return ", ".join(items[:most]) + (" and more" if len(items) > most else "")
