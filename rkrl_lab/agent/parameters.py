"""scikit-learn's conventions for an estimator's parameters, which `sklearn.base.clone` needs.

We do not inherit them from its `BaseEstimator`. Importing that would make a script's first fit,
or the first panel, take over 1.5 times as long.
"""

import inspect
from typing import TYPE_CHECKING, Any, Self

import numpy as np

if TYPE_CHECKING:
    from sklearn.utils import Tags


class Parameters:
    """The constructor only stores its arguments, each under its own name."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's arguments, by name."""
        return {name: getattr(self, name) for name in _defaults(type(self))}

    def set_params(self, **changes: object) -> Self:
        """Change parameters for the next `fit`, and return this agent."""
        names = list(self.get_params())
        for name in changes:
            if name not in names:
                raise ValueError(f"Invalid parameter {name!r}. The parameters are {names}.")
        vars(self).update(changes)
        return self

    def __repr__(self) -> str:
        defaults = _defaults(type(self))
        changed = [
            f"{name}=<array {np.shape(value)}>" if np.ndim(value) > 1 else f"{name}={value!r}"
            for name, value in self.get_params().items()
            if not np.array_equal(value, defaults[name])
        ]
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_tags__(self) -> "Tags":
        from sklearn.utils import Tags, TargetTags

        return Tags(estimator_type=None, target_tags=TargetTags(required=False))


def _defaults(kind: type) -> dict[str, Any]:
    """Return the default of each parameter of a class.

    If its constructor takes **keywords, it passes them on, so its parent's parameters count too.
    """
    named = {}
    passes_on = False
    for name, parameter in inspect.signature(kind).parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            passes_on = True
        elif parameter.kind is not parameter.VAR_POSITIONAL:
            named[name] = parameter.default
    if passes_on:
        parent = kind.__mro__[1]
        return _defaults(parent) | named
    return named
