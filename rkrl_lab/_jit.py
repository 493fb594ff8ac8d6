"""The one way in which this package compiles a function."""

from collections.abc import Callable
from typing import Any

from numba import njit


def jit(function: Callable[..., Any]) -> Any:
    """Compile `function` on first use and keep the machine code on disk.

    Jitted functions that call each other must share a file, or the cache misses edits.
    There is no `parallel=True`: two concurrent calls can abort the process.
    """
    compile_with: dict[str, Any] = {"nogil": True, "error_model": "numpy"}
    try:
        return njit(function, cache=True, **compile_with)
    except RuntimeError:  # no writable cache folder
        return njit(function, **compile_with)
