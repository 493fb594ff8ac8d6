"""Which row of a table follows which: by episode, and by a step counter or a clock."""

import re
import warnings

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from rkrl_lab._types import Array
from rkrl_lab.data.columns import as_numbers, refuse_first
from rkrl_lab.data.words import MARKUP, MISSING, folded

CLOCK_TEXT = re.compile(r"\d[-/:]\d|\d\.\d+\.\d{4}|[A-Za-z]{3}.*[ -]\d{4}")
NO_STEP = "If the rows are complete, put them in time order and leave out step"


def is_clock(steps: pd.Series) -> bool:
    """Whether a step column holds dates or times, and not numbers."""
    if steps.dtype != object:
        return steps.dtype.kind in "mM"
    return any(CLOCK_TEXT.search(str(cell)) for cell in steps.dropna().iloc[:3])


def successors(
    episodes: pd.Series, steps: pd.Series | None, idle: Array, ends: Array
) -> tuple[Array, Array, Array]:
    """For each row, the position of the row that follows it in its episode, or -1.

    `idle` rows have no action and no reward. After a row that `ends`, only an idle one may come.
    """
    refuse_first(str(episodes.name), episodes, episodes.isna(), "every row needs an episode")
    spelled, names = pd.factorize(episodes)
    ids = spelled
    if episodes.dtype == object:
        words = [re.sub(r"\.0?$", "", folded(name)) for name in names]
        ids = pd.factorize(np.array(words, dtype=object))[0][spelled]
    times = np.arange(len(ids), dtype=float) if steps is None else _times(steps, ids, idle)
    before, after = _pairs(ids, times)

    # Spellings such as "a" and "A" are two episodes after all where they cannot be one.
    respelled = spelled[before] != spelled[after]
    clash = (times[before] == times[after]) | idle[before] | (ends[before] & ~idle[after])
    clash &= respelled
    if steps is None and respelled.any():
        far = respelled & (after - before > 1)
        if (np.diff(spelled) >= 0).all():  # each spelling is one block of rows
            clash |= far
        unsure = far | (respelled & _hands_over(spelled, before, after))
        if not clash.any():
            advice = (
                "an earlier row spells this another way, and they may be one episode or two. "
                "Name the step column, or give each episode one name that differs by more than case"
            )
            refuse_first(str(episodes.name), episodes.iloc[after], unsure, advice)
        clash |= unsure
    if clash.any():
        ids = np.where(np.isin(ids, ids[before[clash]]), len(names) + spelled, ids)
        before, after = _pairs(ids, times)

    _refuse_lone_rows(episodes, ids, ends, has_steps=steps is not None)
    if steps is not None:
        advice = f"its episode has it twice. Drop a row that was logged twice. {NO_STEP}"
        refuse_first(str(steps.name), steps.iloc[after], times[before] == times[after], advice)
        timed = np.isfinite(times[after])
        joined = np.ones(len(after), dtype=bool)
        gaps = times[after[timed]] - times[before[timed]]
        joined[timed] = ~_skips(steps.iloc[after[timed]], gaps)
        before, after = before[joined], after[joined]
    successor = np.full(len(ids), -1)
    successor[before] = after
    return successor, ids, times


def _hands_over(spelled: Array, before: Array, after: Array) -> Array:
    """Where one spelling stops for good and another starts, each with several rows."""
    names = pd.Series(spelled)
    has_earlier, has_later = (names.duplicated(keep).to_numpy() for keep in ("first", "last"))
    return (has_earlier & ~has_later)[before] & (has_later & ~has_earlier)[after]


def _refuse_lone_rows(episodes: pd.Series, ids: Array, ends: Array, has_steps: bool) -> None:
    """A row alone in its episode gives no transition. Many, or one amid another, are a mistake."""
    name, single = str(episodes.name), np.bincount(ids)[ids] == 1
    alone = single & ~ends
    if alone.mean() > 0.5 or single.all():
        advice = (
            f"its episode has no other row, as with {single.sum():,} of the {len(ids):,} rows, so "
            "they lead nowhere. The rows of an episode must share a name. Is this a row number? "
            "Name the episode column, or else the next_state columns"
        )
        refuse_first(name, episodes, alone, advice)
    lone = episodes[single]
    if lone.dtype == object:
        has_markup = [bool(MARKUP.search(str(cell))) for cell in lone]
        refuse_first(name, lone, has_markup, "stray formatting parts it from its episode")
    if not has_steps and (np.diff(ids[~alone]) >= 0).all():
        advice = "it stands alone amid the rows of another episode. Mend its name, or drop it"
        refuse_first(name, episodes.iloc[1:-1], alone[1:-1] & (ids[:-2] == ids[2:]), advice)


def _pairs(ids: Array, times: Array) -> tuple[Array, Array]:
    """The rows that are neighbours in time within an episode."""
    order = np.lexsort((times, ids))
    same = np.diff(ids[order]) == 0
    return order[:-1][same], order[1:][same]


def _skips(steps: pd.Series, gaps: Array) -> Array:
    """Which gaps hide a lost row, which must not make one transition of two."""
    if not len(gaps):
        return np.zeros(0, dtype=bool)
    ticks = gaps / gaps.min()
    if np.abs(ticks - ticks.round()).max() < 0.01 and np.median(ticks) < 10:
        skips = ticks > 1.5
        if skips.mean() <= 0.5:
            return skips
        if not is_clock(steps):
            advice = f"some steps rise by {gaps.min():g}, but most skip, as if rows were lost"
            refuse_first(str(steps.name), steps, skips, f"{advice}. {NO_STEP}")
    ratios = gaps / np.median(gaps)
    is_steady = np.mean(np.abs(ratios - 1) < 0.4) >= 0.8
    return (ratios > 1.6) & is_steady  # an irregular clock gives only the order


def _times(steps: pd.Series, ids: Array, idle: Array) -> Array:
    """Each row's time. A closing row that has none comes last in its episode."""
    name = str(steps.name)
    blank = steps.isna().to_numpy()
    if steps.dtype == object and idle.any():
        blank = blank | (idle & steps.astype(str).str.lower().isin(MISSING).to_numpy())
    timed = ~(idle & blank)
    times = np.full(len(steps), np.inf)
    if is_clock(steps):
        times[timed] = _seconds(name, steps[timed], ids[timed])
    else:
        times[timed] = as_numbers(name, steps[timed])

    if not timed.all():
        before, after = _pairs(ids, np.arange(len(ids)))
        if timed[after].all() and (times[before] < times[after])[timed[before]].all():
            advice = (
                "the row has only a state, and stands first in its episode. If it is where the "
                "episode ended, give it the last step plus one. If it is where the episode began, "
                "give it the first step, and shift each action and reward up a row"
            )
            refuse_first(name, steps, ~timed, advice)
    return times


def _seconds(name: str, steps: pd.Series, ids: Array) -> Array:
    """Seconds since the start of the episode, from dates, times of day or durations."""
    readings = _read_clock(steps) if steps.dtype == object else [steps]
    fewest = min(reading.isna().sum() for reading in readings)
    readings = [reading for reading in readings if reading.isna().sum() == fewest]
    advice = "expected a time in the same form as the others, such as 2024-01-31 12:00:00"
    refuse_first(name, steps, readings[0].isna(), advice)
    first, *others = (
        (reading - reading.groupby(ids).transform("min")).dt.total_seconds().to_numpy()
        for reading in readings
    )
    for other in others:
        advice = "the day or the month may come first. Write dates as 2024-01-31"
        refuse_first(name, steps, first != other, advice)
    return first


def _read_clock(steps: pd.Series) -> list[pd.Series]:
    """The ways to read a column of times, with NaT where a cell does not fit."""
    text = steps.astype(str).str.replace(r"(:\d\d),(\d)", r"\1.\2", regex=True)
    sample = str(text[steps.notna()].iloc[0])
    if re.fullmatch(r"(\d+ days? )?[\d:.]+", sample) and ":" in sample:
        return [pd.to_timedelta(text if sample.count(":") > 1 else "00:" + text, errors="coerce")]
    forms = {"ISO8601"}
    if not re.match(r"\d{4}-", sample):
        with warnings.catch_warnings(action="ignore"):  # that a guess goes against dayfirst
            forms |= {guess_datetime_format(sample, dayfirst=first) for first in (False, True)}
    forms = {form for form in forms if form and not re.match("%Y.%d", form)}
    return [pd.to_datetime(text, format=form, utc=True, errors="coerce") for form in sorted(forms)]
