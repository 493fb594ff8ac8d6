"""The decorator `@jit`, with which the package compiles its inner loops to machine code."""

from collections.abc import Callable
from typing import Any

from numba import njit

# Numba's `parallel=True` is left out: if two threads call such code at once, Python can abort.
OPTIONS: dict[str, Any] = {
    "nogil": True,  # other threads may run at the same time
    "error_model": "numpy",  # dividing by zero gives inf or NaN, as in NumPy, and not an error
}


def jit(function: Callable[..., Any]) -> Any:
    """Have Numba compile `function` on its first call, and cache the machine code on disk.

    Compiled functions that call each other must be in the same file. Numba's cache only notices
    edits to a function's own file, so it would keep an old copy of a function from another.
    """
    try:
        return njit(function, cache=True, **OPTIONS)
    except RuntimeError:  # Numba found no folder in which it may write the cache
        return njit(function, **OPTIONS)
