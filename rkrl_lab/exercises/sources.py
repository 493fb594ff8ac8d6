"""For each exercise, the package's own code that does the same job."""

import ast
import inspect
import textwrap
from dataclasses import dataclass
from html import escape

from rkrl_lab import theory
from rkrl_lab.exercises.judge import Answer
from rkrl_lab.offline import caution, cross_validation, defaults, riccati
from rkrl_lab.solver import adversary, averager, bellman
from rkrl_lab.studies import comparison
from rkrl_lab.theory.cliff import Cliff

# Functions, not paths and line numbers, so that code can move and a link stay right.
COUNTERPARTS: dict[str, tuple[Answer, ...]] = {
    "worst_case": (adversary.shift_mass,),
    "robust_backup": (Cliff.robust_q, Cliff.sweeps),
    "averager": (averager.gaussian_weights,),
    "epsilon": (theory.best_approximation,),
    "l0": (theory.smoothness,),
    "operator": (bellman.targets, bellman.backup),
    "fair_comparison": (comparison.tune, comparison.compare),
    "useful_betas": (comparison.mean_interval,),
    "pole_metric": (riccati.riccati_metric,),
    "thinness": (caution.thinness,),
    "cautious_q": (caution.extra_budget, adversary.worst_case_q),
    "worst_case_cvar": (adversary.shift_mass,),
    "model_backup": (bellman.targets, bellman.backup),
    "leave_one_out": (cross_validation.leave_one_out, defaults.cross_validate_neighbours),
}


@dataclass(frozen=True, repr=False)
class Source:
    """Functions that a notebook shows folded, as they stand in the installed package."""

    functions: tuple[Answer, ...]

    def __repr__(self) -> str:
        places = ", and ".join(map(_place, self.functions))
        return f"Run this cell to read {places}."

    def _repr_markdown_(self) -> str:
        folds = []
        for function in self.functions:
            lines, first = inspect.getsourcelines(function)
            title = escape(f"{_place(function)}, lines {first} to {first + len(lines) - 1}")
            code = _without_docstring(textwrap.dedent("".join(lines)))
            folds.append(
                f"<details><summary>{title}</summary>\n\n```python\n{code}\n```\n</details>"
            )
        return "\n\n".join(folds)


def source(exercise: str) -> Source:
    """The package's lines for the exercise of this name. In a notebook they unfold.

    >>> rk.exercises.source("l0")
    Run this cell to read smoothness in rkrl_lab/theory/bound.py.
    """
    if exercise not in COUNTERPARTS:
        raise ValueError(f"exercise must be one of {list(COUNTERPARTS)}, not {exercise!r}.")
    return Source(COUNTERPARTS[exercise])


def _place(function: Answer) -> str:
    return f"{function.__qualname__} in {function.__module__.replace('.', '/')}.py"


def _without_docstring(code: str) -> str:
    lines = code.splitlines()
    match ast.parse(code).body:
        case [ast.FunctionDef(body=[ast.Expr(ast.Constant(str(text))) as docstring, *_])]:
            summary = f'    """{text.splitlines()[0]}"""'
            lines[docstring.lineno - 1 : docstring.end_lineno] = [summary]
    return "\n".join(lines)
