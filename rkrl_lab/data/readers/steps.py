"""Which row of a table follows which: by episode, and by a step counter or a clock."""

import re
import warnings

import numpy as np
import pandas as pd

from rkrl_lab._types import Array
from rkrl_lab.data.columns import as_episodes, as_numbers, first_bad, refuse_first
from rkrl_lab.data.readers import clocks
from rkrl_lab.data.readers.spellings import refuse_markup
from rkrl_lab.data.words import MISSING, folded

NO_STEP = "If the rows are complete, put them in time order and leave out step"
LONGEST_RUN = 10  # so many gaps in a row are another pace, and no bad luck


class Timeline:
    """Each row's episode, in `ids`, and its time.

    `idle` rows have no action and no reward. After a row that `ends`, only an idle one may come.
    """

    def __init__(
        self, episodes: pd.Series, steps: pd.Series | None, idle: Array, ends: Array
    ) -> None:
        self.episodes, self.steps, self.idle, self.ends = episodes, steps, idle, ends
        refuse_markup(episodes)
        spelled = pd.factorize(as_episodes(episodes.name, episodes))[0]
        words = [re.sub(r"\.0?$", "", folded(name)) for name in episodes.unique()]
        are_numbers = all(re.fullmatch(r"0|[1-9]\d{0,17}", word) for word in words)
        self.ids = as_episodes("episode", list(map(int, words)) if are_numbers else words)[spelled]
        self.times = np.arange(len(spelled)) if steps is None else _times(steps, self.ids, idle)
        if len(set(words)) < len(words):
            self._part_spellings(spelled)

    def _part_spellings(self, spelled: Array) -> None:
        """Spellings such as "a" and "A" are two episodes after all where they cannot be one."""
        ids, times, idle = self.ids, self.times, self.idle
        before, after = _neighbours(ids, times)
        apart = (times[before] == times[after]) | idle[before] | (self.ends[before] & ~idle[after])
        if self.steps is None and (np.diff(spelled) >= 0).all():  # each spelling is one block
            apart |= after - before > 1
        apart &= spelled[before] != spelled[after]
        if self.steps is None and not apart.any():
            usual = pd.Series(spelled).where(np.bincount(spelled)[spelled] > 1)
            unsure = usual > usual.groupby(ids).transform("min")
            advice = "spelled two ways, it may be one episode or two. Name the step column"
            refuse_first(self.episodes.name, self.episodes, unsure, advice)
        self.ids = np.where(np.isin(ids, ids[before[apart]]), ids.max() + 1 + spelled, ids)

    def in_time_order(self, rows: Array) -> Array:
        """These rows, with each episode's sorted among the places that it holds."""
        ids, ordered = self.ids[rows], rows.copy()
        ordered[np.argsort(ids, kind="stable")] = rows[np.lexsort((self.times[rows], ids))]
        return ordered

    def successors(self) -> Array:
        """For each row, the row that follows it, or -1. It warns of rows that are not joined."""
        (before, after), steps = _neighbours(self.ids, self.times), self.steps
        _warn("are alone in their episode, and are left out", self.episodes, self._lone_rows())
        if steps is not None:
            start, end = self.times[before], self.times[after]
            advice = f"its episode has it twice. Drop a row that was logged twice. {NO_STEP}"
            refuse_first(steps.name, steps.iloc[after], start == end, advice)
            timed, skips = np.isfinite(end), np.zeros(len(end), dtype=bool)
            if timed.any():
                skips[timed] = _skips(steps.iloc[after[timed]], start[timed], end[timed])
            late = np.isin(np.arange(len(steps)), after[skips])
            _warn("come after a gap, and are not joined to the row before", steps, late)
            before, after = before[~skips], after[~skips]
        successor = np.full(len(self.ids), -1)
        successor[before] = after
        return successor

    def _lone_rows(self) -> Array:
        """A row alone in its episode leads nowhere. Many, or one amid another, are a mistake."""
        episodes, ids = self.episodes, pd.factorize(self.ids)[0]
        single = np.bincount(ids)[ids] == 1
        alone = single & ~self.ends
        if alone.mean() > 0.5 or single.all():
            advice = (
                f"its episode has no other row, as with {single.sum():,} of the {len(ids):,} rows. "
                "Is this a row number? Name the episode column, or else the next_state columns"
            )
            refuse_first(episodes.name, episodes, alone, advice)
        if self.steps is None and (np.diff(ids[~alone]) >= 0).all():
            amid = alone[1:-1] & (ids[:-2] == ids[2:])
            advice = "it stands alone amid the rows of another episode. Mend its name, or drop it"
            refuse_first(episodes.name, episodes.iloc[1:-1], amid, advice)
        return alone


def _warn(what: str, column: pd.Series, rows: Array) -> None:
    if rows.any():
        where = first_bad(column.name, column, rows)
        warnings.warn(f"{rows.sum():,} of {len(rows):,} rows {what}. First: {where}.", stacklevel=5)


def _neighbours(ids: Array, times: Array) -> tuple[Array, Array]:
    """The rows that are neighbours in time within an episode."""
    order = np.lexsort((times, ids))
    same = np.diff(ids[order]) == 0
    return order[:-1][same], order[1:][same]


def _skips(steps: pd.Series, start: Array, end: Array) -> Array:
    """Which gaps hide a lost row, which must not make one transition of two."""
    gaps = end - start
    ratios = gaps / np.quantile(gaps, 0.5, method="lower")
    is_multiple = (ratios > 1.6) & (np.abs(ratios - ratios.round()) < 0.15)
    is_steady = np.mean(is_multiple | (np.abs(ratios - 1) < 0.4)) >= 0.8
    skips = (ratios > 1.6) & is_steady  # an irregular clock gives only the order
    is_slow = np.convolve(skips, np.ones(LONGEST_RUN))[LONGEST_RUN - 1 :] == LONGEST_RUN
    faults = {"from here the steps are slower than most. Resample the log to one pace": is_slow}
    if not clocks.is_clock(steps):
        ticks, carries = gaps / gaps.min(), end // 100 > start // 100
        if np.abs(ticks - ticks.round()).max() < 0.01 and 1.5 < ticks[ratios == 1][0] < 10:
            faults["some steps are small, but most skip, as if rows were lost"] = ticks > 1.5
        if skips[carries].all() and (np.r_[start, end] % 100 < 60).all():
            faults["its last digits start again, as minutes do. Make it a date or a time"] = carries
    for cause, bad in faults.items():
        refuse_first(steps.name, steps, bad, f"{cause}. {NO_STEP}")
    return skips


def _times(steps: pd.Series, ids: Array, idle: Array) -> Array:
    """Each row's time. A closing row that has none comes last in its episode."""
    untimed = idle.copy()
    untimed[idle] = [pd.isna(cell) or folded(cell) in MISSING for cell in steps[idle]]
    if untimed.any() and not pd.Series(ids).duplicated()[untimed].any():
        advice = (
            "the row has only a state, and stands first in its episode. Give it its step. If the "
            "episode began there, also shift each action and reward up a row"
        )
        refuse_first(steps.name, steps, untimed, advice)
    times, given = np.full(len(steps), np.inf), steps[~untimed]
    if clocks.is_clock(steps):
        times[~untimed] = clocks.seconds(given, ids[~untimed])
    else:
        times[~untimed] = clocks.unpack_dates(as_numbers(steps.name, given))
    return times
