"""Decide from the study's rows whether β > 0 is better than β = 0, worse, or tied with it."""

import pandas as pd
from scipy import stats

import rkrl_lab as rk
from rkrl_lab.studies.comparison import verdict
from tools.study.design import FULL


def robust_against_plain(rows):
    """Compare the rows with β > 0 against those with β = 0, on each system."""
    return rk.compare(rows[rows.beta > 0], rows[rows.beta == 0])


def confirm(table):
    """Repeat each comparison of the links on the confirming seeds, with stricter intervals.

    By Bonferroni's rule, each of n intervals may be wrong with probability 0.05 / n. The chance
    that any of them is wrong is then at most 0.05.
    """
    rows = table[table.seed.isin(FULL.confirming_seeds)].set_index(["tuned_on", "system", "seed"])
    gains = rows.mean_return[rows.beta > 0] - rows.mean_return[rows.beta == 0]
    comparisons = gains.groupby(["tuned_on", "system"])

    error_rate = 0.05 / comparisons.ngroups
    t_value = stats.t.ppf(1 - error_rate / 2, df=comparisons.size() - 1)
    margin = t_value * comparisons.sem()
    difference = comparisons.mean()
    result = pd.DataFrame(
        {"difference": difference, "low": difference - margin, "high": difference + margin}
    )
    result["verdict"] = list(map(verdict, result.low, result.high))
    return result
