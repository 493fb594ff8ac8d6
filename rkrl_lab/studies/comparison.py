"""A fair comparison: choose on some data seeds, and judge in pairs on others."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rkrl_lab.studies.grids import setting_columns
from rkrl_lab.studies.jobs import AGENT


def tune(table: pd.DataFrame) -> dict[str, list[Any]]:
    """The setting of a sweep with the best mean return, as a grid for the next sweep.

    The mean is over all seeds and systems. Ties go to the first, and baselines take no part.

    Examples
    --------
    >>> import pandas as pd
    >>> rk.tune(pd.DataFrame({"beta": [0, 0.5], "seed": 0, "mean_return": [-50, -40]}))
    {'beta': [0.5]}
    """
    table = split_baselines(table)[0]
    if table.empty:
        raise ValueError("The table holds no row of the agent.")
    if not (names := setting_columns(table)):
        return {}
    groups = table.groupby(names, dropna=False, sort=False)["mean_return"]
    if groups.size().nunique() != 1:
        raise ValueError("Every setting must have the same number of rows: finish the sweep.")
    best = table.iloc[[int(groups.transform("mean").argmax())]]
    return {name: [_parameter(best[name].tolist()[0])] for name in names}


def compare(candidate: pd.DataFrame, baseline: pd.DataFrame) -> pd.DataFrame:
    """Two settings' rows of a sweep, paired by data seed: one row a system.

    Either side may also be one of the sweep's baselines. The table has both mean returns and
    their `difference`, which `low` and `high` bound by a 95% bootstrap interval over seeds. The
    `verdict` on the candidate is "better" or "worse" only if that interval excludes 0. In a
    `LogSimulator`, `unknown` counts both sides' episodes that left the data.

    Examples
    --------
    >>> import pandas as pd
    >>> plain = pd.DataFrame({"seed": [0, 1, 2], "system": "test", "mean_return": [10, 50, 30]})
    >>> rk.compare(plain.assign(mean_return=[20, 61, 39]), plain).verdict.item()
    'better'
    """
    sides = [_returns(side) for side in (candidate, baseline)]
    if set(sides[0].index) != set(sides[1].index) or sides[0].empty:
        raise ValueError("Both sides must hold the same systems and seeds, and at least one.")
    pairs = pd.DataFrame({"candidate": sides[0], "baseline": sides[1].reindex(sides[0].index)})
    rows = {}
    for system, group in pairs.groupby("system", sort=False):
        gains = (group["candidate"] - group["baseline"]).sort_index()
        if len(gains) < 2:
            raise ValueError("An interval over data seeds needs at least two of them.")
        low, high = mean_interval(gains)
        verdict = "better" if low > 0 else "worse" if high < 0 else "tie"
        summary = {"difference": gains.mean(), "low": low, "high": high, "verdict": verdict}
        rows[system] = {"seeds": len(gains), **group.mean(), **summary}
        if "unknown" in candidate or "unknown" in baseline:
            both = pd.concat([candidate, baseline])
            rows[system]["unknown"] = int(both["unknown"][both["system"] == system].sum())
    return pd.DataFrame(rows.values(), pd.Index(rows, name="system"))


def split_baselines(table: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, pd.DataFrame]]:
    """The agent's rows of a sweep, and each baseline's by its name."""
    if "method" not in table or not (table["method"] == AGENT).any():
        return table, {}
    parts = dict(iter(table.groupby("method", sort=False)))
    return parts.pop(AGENT), parts


def mean_interval(values: ArrayLike) -> tuple[float, float]:
    """The 95% percentile bootstrap interval of a mean, widened for a small sample.

    Resamples spread too little, and take that spread as known. The widening mends both, as
    Student's t does. Without it, pure noise on a few seeds too often wins or loses.
    """
    from scipy.stats import bootstrap, norm, t

    values = np.asarray(values, dtype=float)
    if np.ptp(values) == 0:
        return values[0], values[0]
    rng, n, mean = np.random.default_rng(0), len(values), values.mean()
    ends = bootstrap([values], np.mean, method="percentile", rng=rng).confidence_interval
    widening = np.sqrt(n / (n - 1)) * t.ppf(0.975, n - 1) / norm.ppf(0.975)
    low, high = mean + widening * (np.array(ends) - mean)
    return float(low), float(high)


def _returns(side: pd.DataFrame) -> pd.Series:
    if not {"system", "seed", "mean_return"} <= set(getattr(side, "columns", ())):
        raise TypeError("Each side must be rows of a sweep, with system, seed and mean_return.")
    settings = side[["system", *setting_columns(side), *side.columns.intersection(["method"])]]
    settings = settings.drop_duplicates()
    if side.duplicated(["system", "seed"]).any() or not settings["system"].is_unique:
        raise ValueError("Each side must hold one setting: one row a system and seed.")
    return side.set_index(["system", "seed"])["mean_return"]


def _parameter(cell: object) -> object:
    """Undo what pandas does to a column of counts that holds a None."""
    if isinstance(cell, float):
        return None if np.isnan(cell) else int(cell) if cell.is_integer() else cell
    return cell
