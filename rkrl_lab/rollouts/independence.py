"""Whether episodes may run side by side, on copies, with the same result as one after another.

That holds if nothing records, or carries state from one episode to the next. It is known only of
Gymnasium's parts and ours. For all else the answer is no, which costs only time.
"""

import inspect
import math

import gymnasium
import numpy as np

from rkrl_lab._types import Policy
from rkrl_lab.agent.estimator import RobustKBRL
from rkrl_lab.rollouts.spaces import layers

FORGETFUL_WRAPPERS = """TimeLimit OrderEnforcing PassiveEnvChecker TransformAction TransformReward
    TransformObservation FlattenObservation FilterObservation ReshapeObservation RescaleObservation
    DtypeObservation DiscretizeObservation DiscretizeAction RescaleAction ClipAction ClipReward
    FrameStackObservation TimeAwareObservation StickyAction""".split()  # noqa: SIM905
KNOWN_MODULES = ("gymnasium.", "rkrl_lab.envs")


def policy_is_stateless(policy: Policy) -> bool:
    is_stock = getattr(policy, "__func__", None) is RobustKBRL.predict
    return is_stock or getattr(policy, "batched", False)


def episodes_are_independent(env: gymnasium.Env) -> bool:
    return env.unwrapped.render_mode != "human" and all(map(_forgets, layers(env)))


def _forgets(layer: gymnasium.Env) -> bool:
    kind = type(layer)
    if isinstance(layer, gymnasium.Wrapper) and kind.__name__ not in FORGETFUL_WRAPPERS:
        return False
    functions = filter(callable, vars(layer).values())
    return kind.__module__.startswith(KNOWN_MODULES) and all(map(_is_formula, functions))


def _is_formula(function: object) -> bool:
    """Whether a function that a wrapper was given has nothing to use but its argument and NumPy."""
    if not inspect.isfunction(function):
        return isinstance(function, np.ufunc)
    if (function.__module__ or "").startswith(KNOWN_MODULES):
        return True
    code, used = function.__code__, inspect.getclosurevars(function)
    outside = [*used.nonlocals.values(), *used.globals.values(), *used.builtins.values()]
    hides_more = function.__defaults__ or any(map(inspect.iscode, code.co_consts))
    is_plain = all(any(part is known for known in (np, math, int, float)) for part in outside)
    return is_plain and not hides_more and "random" not in code.co_names
