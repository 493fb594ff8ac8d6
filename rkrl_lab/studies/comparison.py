"""A fair comparison of two agents: choose their settings on some data seeds, and test on others.

A data seed is one random draw of the training data. The best of many settings is partly best by
chance, so its return on the seeds that chose it is too high. Fresh seeds remove that bias.
"""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rkrl_lab.studies.grids import AGENT, setting_columns


def tune(table: pd.DataFrame) -> dict[str, list[Any]]:
    """Find the setting with the highest mean return in the table of a `sweep`.

    The mean is over all seeds and systems. In a tie the first setting wins, and baselines are
    ignored. The result is a grid with one value for each name, ready for the next sweep.

    Examples
    --------
    >>> import pandas as pd
    >>> rk.tune(pd.DataFrame({"beta": [0, 0.5], "seed": 0, "mean_return": [-50, -40]}))
    {'beta': [0.5]}
    """
    agent_rows, _ = split_baselines(table)
    if agent_rows.empty:
        raise ValueError("The table has no rows of the agent, so there is no setting to choose.")
    names = setting_columns(agent_rows)
    if not names:
        return {}

    returns_by_setting = agent_rows.groupby(names, dropna=False, sort=False)["mean_return"]
    if returns_by_setting.size().nunique() != 1:
        raise ValueError("Every setting must have the same number of rows: finish the sweep.")

    # Give each row the mean return of its setting, and find a row of the best setting.
    best_row = int(returns_by_setting.transform("mean").argmax())
    return {name: [_as_parameter(agent_rows[name].tolist()[best_row])] for name in names}


def compare(candidate: pd.DataFrame, baseline: pd.DataFrame) -> pd.DataFrame:
    """Say whether one setting earns more than another, from their rows in a `sweep`.

    The comparison is paired: on each data seed, the baseline's return is subtracted from the
    candidate's. A good or a bad draw of the data affects both, and so cancels.

    Parameters
    ----------
    candidate, baseline : pandas.DataFrame
        The rows of one setting each, or of one of the sweep's baselines. Both must cover the
        same systems and seeds.

    Returns
    -------
    pandas.DataFrame
        One row for each system. `seeds` is the number of seeds, and `candidate` and `baseline`
        are the mean returns. `low` and `high` are the ends of a 95% bootstrap interval for their
        `difference`. The `verdict` on the candidate is "better" if the whole interval is above 0,
        "worse" if it is below 0, and otherwise "tie". For tests in a `LogSimulator`, `unknown`
        counts the episodes of both sides that went where the log has no data.

    Examples
    --------
    >>> import pandas as pd
    >>> plain = pd.DataFrame({"seed": [0, 1, 2], "system": "test", "mean_return": [10, 50, 30]})
    >>> robust = plain.assign(mean_return=[20, 61, 39])
    >>> rk.compare(robust, plain).verdict.item()
    'better'
    """
    pairs = _paired_returns(candidate, baseline)
    rows = {}
    for system, returns in pairs.groupby("system", sort=False):
        gains = (returns["candidate"] - returns["baseline"]).sort_index()  # one for each seed
        if len(gains) < 2:
            raise ValueError("A comparison needs at least two data seeds. Sweep over more seeds.")
        low, high = mean_interval(gains)
        rows[system] = {
            "seeds": len(gains),
            "candidate": returns["candidate"].mean(),
            "baseline": returns["baseline"].mean(),
            "difference": gains.mean(),
            "low": low,
            "high": high,
            "verdict": verdict(low, high),
        }
        if "unknown" in candidate or "unknown" in baseline:
            both = pd.concat([candidate, baseline])
            rows[system]["unknown"] = int(both["unknown"][both["system"] == system].sum())
    return pd.DataFrame(rows.values(), index=pd.Index(rows, name="system"))


def verdict(low: float, high: float) -> str:
    """Judge a gain by its confidence interval. It is a tie if the interval includes 0."""
    if low > 0:
        return "better"
    if high < 0:
        return "worse"
    return "tie"


def mean_interval(values: ArrayLike) -> tuple[float, float]:
    """Return a 95% confidence interval for the mean of these values, by the bootstrap.

    The bootstrap draws n of the n values with replacement, thousands of times, and takes the mean
    of each draw. The interval holds the middle 95% of those means.
    """
    from scipy import stats  # imported here because it is slow to load

    values = np.asarray(values, dtype=float)
    if np.ptp(values) == 0:  # all the values are equal
        return values[0], values[0]
    rng = np.random.default_rng(0)
    result = stats.bootstrap([values], np.mean, method="percentile", rng=rng)
    ends = np.array(result.confidence_interval)

    # With few values, that interval is too narrow, and pure noise would too often look like a
    # win or a loss. So widen it by the two corrections that Student's t interval makes: for a
    # sample's spread being too small on average, and for that spread being uncertain.
    n = len(values)
    widening = np.sqrt(n / (n - 1)) * stats.t.ppf(0.975, n - 1) / stats.norm.ppf(0.975)
    mean = values.mean()
    low, high = mean + widening * (ends - mean)
    return float(low), float(high)


def split_baselines(table: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, pd.DataFrame]]:
    """Split the table of a sweep into the agent's rows, and each baseline's rows by its name."""
    if "method" not in table or not (table["method"] == AGENT).any():
        return table, {}
    rows_by_method = dict(iter(table.groupby("method", sort=False)))
    agent_rows = rows_by_method.pop(AGENT)
    return agent_rows, rows_by_method


def _paired_returns(candidate: pd.DataFrame, baseline: pd.DataFrame) -> pd.DataFrame:
    """Put the returns of the two sides next to each other, in a row for each system and seed."""
    candidate_returns = _returns_by_system_and_seed(candidate)
    baseline_returns = _returns_by_system_and_seed(baseline)
    index = candidate_returns.index
    if index.empty or set(index) != set(baseline_returns.index):
        raise ValueError("Both sides must hold the same systems and seeds, and must not be empty.")
    return pd.DataFrame(
        {"candidate": candidate_returns, "baseline": baseline_returns.reindex(index)}
    )


def _returns_by_system_and_seed(side: pd.DataFrame) -> pd.Series:
    """Check that these rows belong to a single setting, and return their returns."""
    columns = set(getattr(side, "columns", ()))
    if not columns.issuperset({"system", "seed", "mean_return"}):
        raise TypeError(
            "Each side must be rows of a sweep, with the columns system, seed and mean_return."
        )
    # Different systems may have different settings, as each may have been tuned separately.
    labels = ["system", *setting_columns(side)]
    if "method" in columns:
        labels.append("method")
    one_setting_per_system = side[labels].drop_duplicates()["system"].is_unique
    if not one_setting_per_system or side.duplicated(["system", "seed"]).any():
        raise ValueError(
            "Each side must hold one setting, with one row for each system and seed. "
            "Select its rows first, as in table[table.beta == 0]."
        )
    return side.set_index(["system", "seed"])["mean_return"]


def _as_parameter(cell: object) -> object:
    """Turn a table's cell back into a parameter. pandas stores [50, None] as [50.0, NaN]."""
    if isinstance(cell, float) and np.isnan(cell):
        return None
    if isinstance(cell, float) and cell.is_integer():
        return int(cell)
    return cell
