"""Try an answer on many cases, and recognise the usual mistakes by what they return."""

import copy
import io
import linecache
import traceback
from collections.abc import Callable, Iterable, Mapping
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from rkrl_lab._types import Array

Answer = Callable[..., Any]  # a student's function may take and return anything
Case = tuple[Any, ...]
Result = TypeVar("Result")
NOT_YET = "✗ Not yet."
LONGEST_CALL = 400  # characters of a call that is worth printing in full


@dataclass(frozen=True, repr=False)
class Verdict:
    """What a checker says of an answer. It is true if the answer is right.

    `message` is the verdict in words, with a hint if the mistake is a usual one. `inputs` are the
    arguments on which the answer failed, so that ``answer(*inputs)`` repeats it. `score` is the
    share of the points, from 0 to 1: only the final challenge can be partly right.

    >>> verdict = rk.exercises.check_worst_case(lambda p, z, beta: p)
    >>> bool(verdict), len(verdict.inputs)
    (False, 3)
    """

    correct: bool
    message: str
    inputs: Case = ()
    score: float = 0.0

    def __bool__(self) -> bool:
        return self.correct

    def __repr__(self) -> str:
        return self.message


class Refusal(Exception):
    """Why an answer is wrong."""


def judge(
    answer: Answer,
    name: str,
    right: Answer,
    cases: Iterable[Case],
    hints: Mapping[str, str],
    fault: Callable[..., str | None] | None = None,
) -> Verdict:
    """The verdict on the first case that `answer` fails. `name` is the exercise's.

    `hints` has one for each usual slip, which `right(*case, slip=...)` makes on request. Where
    several results are right, `fault(given, *case)` decides: it returns None, or what is wrong.
    """

    def examine(given: object, *case: object) -> None:
        result = right(*case)
        numbers, expected = as_numbers(given), as_numbers(result)
        if same(numbers, expected):
            return
        flaw: str | None = ""
        if numbers.shape != expected.shape:
            if not isinstance(result, list):  # a list's length is part of the answer
                flaw = f"The result needs shape {expected.shape}, not {numbers.shape}."
        elif fault and (flaw := fault(numbers, *case)) is None:
            return
        hint = next((hints[s] for s in hints if same(numbers, right(*case, slip=s))), flaw)
        raise Refusal(f"{hint}\nExpected {_brief(expected)}, but got {_brief(numbers)}.".strip())

    for case in cases:
        outcome = attempt(answer, name, case, examine)
        if isinstance(outcome, Verdict):
            return outcome
    return Verdict(True, "✓ Correct.", score=1.0)


def attempt(answer: Answer, name: str, case: Case, use: Callable[..., Result]) -> Result | Verdict:
    """`use(answer(*case), *case)`, or the verdict on whatever goes wrong in either."""
    if not callable(answer):
        return Verdict(False, f"{NOT_YET} Pass the function itself, as in check_{name}({name}).")
    arguments = [copy.copy(x) if isinstance(x, np.ndarray | list) else x for x in case]
    # Only the failing case's prints are of use, and nbgrader fails any cell that warns.
    printed = io.StringIO()
    try:
        with np.errstate(all="ignore"), redirect_stdout(printed), redirect_stderr(printed):
            given = answer(*arguments)
            _check_conduct(given, arguments, case)
            return use(given, *case)
    except NotImplementedError:
        return Verdict(False, "Not done yet: write the function, run it, and check again.")
    except Refusal as refusal:
        reason = str(refusal)
    except Exception as error:
        reason = _explain(error, answer)
    if printed.getvalue():
        reason += f"\nIt printed:\n{printed.getvalue()[-2000:].rstrip()}"
    return Verdict(False, f"{NOT_YET} {reason}\n{_rerun(answer, name, case)}", case)


def as_numbers(given: object) -> Array:
    try:
        return np.asarray(given, dtype=float)
    except (TypeError, ValueError):
        raise Refusal(f"The result must be numbers in an array, not {given!r:.200}.") from None


def same(given: Array, expected: Array | float | list[float]) -> bool:
    return given.shape == np.shape(expected) and np.allclose(given, expected, 1e-6, 1e-8, True)


def _check_conduct(given: object, arguments: list[Any], case: Case) -> None:
    if given is None or given is Ellipsis:
        raise Refusal("Your function returns nothing. Is a `return` missing?")
    for argument, original in zip(arguments, case, strict=True):
        if argument is not original and not np.array_equal(argument, original):
            raise Refusal("Your function changes an argument. Work on a copy.")


def _explain(error: Exception, answer: Answer) -> str:
    """The error, and the last line of the student's own that led to it."""
    text = f"{type(error).__name__}: {error}"
    for frame, number in reversed(list(traceback.walk_tb(error.__traceback__))):
        if frame.f_globals is getattr(answer, "__globals__", None):
            line = linecache.getline(frame.f_code.co_filename, number).strip()
            text = f"Line {number}, in {frame.f_code.co_name}:\n    {line}\nraised {text}"
            break
    if "matmul" in str(error):
        text += "\nFor a dot product along the last axis, write (a * b).sum(axis=-1)."
    return text


def _rerun(answer: Answer, name: str, case: Case) -> str:
    """Code that repeats the failure."""
    own = getattr(answer, "__name__", "")
    own = own if own.isidentifier() else name
    if all(isinstance(x, np.ndarray | int | float) for x in case):
        words = [f"np.array({x.tolist()})" if isinstance(x, np.ndarray) else str(x) for x in case]
        if len(call := f"{own}({', '.join(words)})") <= LONGEST_CALL:
            return f"To try this case yourself:\n    {call}"
    return (
        "To try this case yourself:\n"
        f"    inputs = rk.exercises.check_{name}({own}).inputs\n    {own}(*inputs)"
    )


def _brief(numbers: Array) -> str:
    return np.array2string(numbers, precision=5, threshold=24, suppress_small=True)
