"""Try an answer on some cases, and recognise the usual mistakes by what they return."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

Answer = Callable[..., Any]


@dataclass(frozen=True, repr=False)
class Verdict:
    """True if the answer is right."""

    correct: bool
    message: str

    def __bool__(self) -> bool:
        return self.correct

    def __repr__(self) -> str:
        return self.message


def judge(
    answer: Answer,
    right: Answer,
    cases: Iterable[tuple[Any, ...]],
    mistakes: dict[str, Answer],
    names: Sequence[str] = (),
) -> Verdict:
    """`mistakes` maps a hint to a function that makes the mistake. Named arguments are shown."""
    for case in cases:
        arguments = [np.copy(x) if isinstance(x, np.ndarray) else x for x in case]
        try:
            with np.errstate(all="ignore"):
                given = answer(*arguments)
            if given is None or given is Ellipsis:
                return _wrong("Your function returns nothing. Is a `return` missing?")
            given = np.asarray(given, dtype=float)
        except NotImplementedError:
            return Verdict(False, "Not done yet: write the function, and run this cell again.")
        except Exception as error:
            message = f"Your function raised {type(error).__name__}: {error}"
            if "matmul" in str(error):
                message += "\nFor a dot product along the last axis, write (a * b).sum(axis=-1)."
            return _wrong(message)
        pairs = zip(arguments, case, strict=True)
        if any(isinstance(x, np.ndarray) and not np.array_equal(x, y) for x, y in pairs):
            return _wrong("Your function changes an array that it was given. Work on a copy.")
        expected = np.asarray(right(*case), dtype=float)
        if not _same(given, expected):
            with np.errstate(all="ignore"):
                hints = [hint for hint, make in mistakes.items() if _same(given, make(*case))]
            if given.shape != expected.shape:
                hints.append(f"The result needs shape {expected.shape}, not {given.shape}.")
            with np.printoptions(precision=3, threshold=8, suppress=True):
                shown = ", ".join(f"{name} = {x}" for name, x in zip(names, case, strict=False))
                where = shown and f"For {shown}: "
                return _wrong(
                    "\n".join([*hints[:1], f"{where}expected {expected}, but got {given}."])
                )
    return Verdict(True, "✓ Correct.")


def _same(given: Any, expected: Any) -> bool:
    return given.shape == np.shape(expected) and np.allclose(given, expected, 1e-6, 1e-8, True)


def _wrong(message: str) -> Verdict:
    return Verdict(False, f"✗ Not yet. {message}")
