"""A step column of dates, durations or times of day, as seconds."""

import re
import warnings

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from rkrl_lab._types import Array
from rkrl_lab.data.columns import refuse_first

CLOCK_TEXT = re.compile(r"\d[-/:]\d|\d\.\d+\.\d{4}|[A-Za-z]{3}.*[ -]\d{4}")
PACKED_DATE = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])?")  # 202012 or 20201231


def is_clock(steps: pd.Series) -> bool:
    """Whether a step column holds dates or times, and not numbers."""
    if steps.dtype != object:
        return steps.dtype.kind in "mM"
    return any(CLOCK_TEXT.search(str(cell)) for cell in steps.dropna().iloc[:3])


def unpack_dates(numbers: Array) -> Array:
    """Days, if every number is a date such as 202012 or 20201231. Otherwise the same numbers."""
    if not all(PACKED_DATE.fullmatch(f"{number:.15g}") for number in pd.unique(numbers)):
        return numbers
    days = np.where(numbers < 1e6, numbers * 100 + 1, numbers).astype(int)
    dates = pd.to_datetime(days.astype(str), format="%Y%m%d", errors="coerce")
    return numbers if dates.hasnans else (dates - dates[0]).days.to_numpy(float)


def seconds(steps: pd.Series, ids: Array) -> Array:
    """Seconds since the start of each row's episode."""
    readings, cycle = _read_text(steps) if steps.dtype == object else ([steps], None)
    fewest = min(reading.isna().sum() for reading in readings)
    readings = [reading for reading in readings if reading.isna().sum() == fewest]
    advice = "expected a time in the same form as the others, such as 2024-01-31 12:00:00"
    refuse_first(steps.name, steps, readings[0].isna(), advice)
    first, *others = (
        (reading - reading.groupby(ids).transform("min")).dt.total_seconds().to_numpy()
        for reading in readings
    )
    for other in others:
        advice = "the day or the month may come first. Write dates as 2024-01-31"
        refuse_first(steps.name, steps, first != other, advice)
    return first if cycle is None else _past_midnight(steps, pd.Series(first), ids, cycle)


def _read_text(steps: pd.Series) -> tuple[list[pd.Series], int | None]:
    """The ways to read it, with NaT where a cell does not fit; and the seconds after which a
    clock with no date starts again."""
    text = steps.astype(str).str.replace(r"(:\d\d),(\d)", r"\1.\2", regex=True)
    sample = str(text[steps.notna()].iloc[0])
    if re.fullmatch(r"(\d+ days? )?[\d:.]+", sample) and ":" in sample:
        is_short = sample.count(":") == 1  # 23:59 or 59:59, which need only a common unit
        times = pd.to_timedelta("00:" + text if is_short else text, errors="coerce")
        cycles = (24 * 60, 3600) if is_short else () if "day" in sample else (24 * 3600,)
        return [times], next((c for c in cycles if times.dt.total_seconds().max() < c), None)
    forms = {"ISO8601"}
    if not re.match(r"\d{4}-", sample):
        with warnings.catch_warnings(action="ignore"):  # that a guess goes against dayfirst
            forms |= {guess_datetime_format(sample, dayfirst=first) for first in (False, True)}
    usable = sorted(form for form in forms if form and not re.match("%Y.%d", form))
    return [pd.to_datetime(text, format=form, utc=True, errors="coerce") for form in usable], None


def _past_midnight(steps: pd.Series, times: pd.Series, ids: Array, day: int) -> Array:
    """Rows in time order show each new day. Rows out of order must clearly lie within one."""
    onward = times + day * (times.groupby(ids).diff() <= -day / 2).groupby(ids).cumsum()
    if not (onward.groupby(ids).diff() < 0).any():
        return onward.to_numpy()
    gaps = times.sort_values().groupby(pd.Series(ids)).diff().sort_index()
    night = day - times.groupby(ids).transform("max")
    advice = "its episode may run past midnight. Put the rows in time order, or add the date"
    refuse_first(steps.name, steps, gaps >= night, advice)
    return times.to_numpy()
