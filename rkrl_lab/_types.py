"""Types that the whole package shares."""

from collections.abc import Callable
from typing import Any

from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
Policy = Callable[[Array], ArrayLike]  # from a batch of states to their actions
