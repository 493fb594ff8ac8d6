"""Text as people type it: which spellings are the same word, and which column a name means."""

import re
import unicodedata
from collections.abc import Hashable, Sequence

PADDING = " \t\r\n\0\u00a0\u2009\u200b\u202f\u3000\ufeff"
MISSING = {"na", "n/a", "nan", "#n/a", "<na>", "nat", "null", "none"}
PLACEHOLDERS = (MISSING | {"?"}) - {"none", "null"}  # doing nothing is an action
# A number, perhaps with a unit: 3, 1e-3, $3, 12 kg, (1.5) or x=0.5, but not s1 or 10-20.
MEASURE = re.compile(r"[-+−($€£]*\.?\d+([.,\s'’]\d+|e[-+]?\d+)*[^\d.]*\.?|\D*\d+[.,]\d+\D*")


def stripped(cell: Hashable) -> Hashable:
    """A cell without its padding, or None if it holds nothing else."""
    return (cell.strip(PADDING) or None) if isinstance(cell, str) else cell


def folded(word: object) -> str:
    """What all spellings of a word share, whatever their case, padding or Unicode form."""
    return unicodedata.normalize("NFKC", str(word)).strip(PADDING).casefold()


def is_name(cell: object) -> bool:
    """Whether this is text that stands for no number."""
    word = folded(cell)
    is_text = isinstance(cell, str) and word not in {*PLACEHOLDERS, "", "true", "false"}
    return is_text and not MEASURE.fullmatch(word)


def find_columns(labels: Sequence[Hashable], name: Hashable) -> list[int]:
    """The positions of the columns that a name means. Its exact spelling goes before others.

    Under a header of several rows, a column also answers to the name in any one of them.
    """
    for spelling in (_exact, _loose):
        wanted = spelling(name)
        found = [k for k, label in enumerate(labels) if spelling(label) == wanted] or [
            k
            for k, label in enumerate(labels)
            if isinstance(label, tuple) and wanted in map(spelling, label)
        ]
        if found:
            return found
    return []


def match_columns(what: str, labels: Sequence[Hashable], names: Sequence[str]) -> list[int] | None:
    """The position of each name among a table's labels, or None if it goes by other names."""
    if list(map(str, labels)) == list(names) or len(set(names)) < len(names):
        return None
    found = [find_columns(labels, name) for name in names]
    if not any(found):
        return _match_affixed(list(map(folded, labels)), list(map(folded, names)))
    if lacking := [name for name, places in zip(names, found, strict=True) if not places]:
        raise ValueError(f"{what} lacks the columns {lacking}. It has {list(labels)}.")
    positions = [place for places in found for place in places]
    if not len(positions) == len(set(positions)) == len(names):
        raise ValueError(f"{what} needs one column for each of {names}. It has {list(labels)}.")
    return positions


def _match_affixed(labels: list[str], names: list[str]) -> list[int] | None:
    """Match x and y to columns such as next_y and next_x."""
    for label in labels:
        for start in range(len(label)):
            before, after = label[:start], label[start + len(names[0]) :]
            affixed = [before + name + after for name in names]
            if affixed[0] == label and sorted(affixed) == sorted(set(labels)) == sorted(labels):
                return [labels.index(name) for name in affixed]
    return None


def _exact(name: Hashable) -> str:
    return str(name).strip(PADDING)


def _loose(name: Hashable) -> str:
    return re.sub(r"[\s_]+", " ", folded(name))
