"""Whether episodes may run side by side, on copies, with the same result as one after another.

That holds if nothing records, or carries state from one episode to the next. Gymnasium's own
parts are known by name, and users' code is read. Any doubt means no, which costs only time.
"""

import builtins
import dis
from abc import ABC
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Generic

import gymnasium
import numpy as np

from rkrl_lab._types import Policy
from rkrl_lab.agent.estimator import RobustKBRL
from rkrl_lab.experiments.spaces import layers
from rkrl_lab.tasks import TASKS

FORGETFUL_WRAPPERS = """TimeLimit OrderEnforcing PassiveEnvChecker TransformAction TransformReward
    TransformObservation FlattenObservation FilterObservation ReshapeObservation RescaleObservation
    DtypeObservation DiscretizeObservation DiscretizeAction RescaleAction ClipAction ClipReward
    FrameStackObservation TimeAwareObservation StickyAction""".split()  # noqa: SIM905
HARMLESS_BUILTINS = """abs all any bool dict enumerate float int isinstance len list map max min
    range round sorted str sum super tuple zip ValueError""".split()  # noqa: SIM905
METHODS_WITH_EFFECTS = frozenset(
    """append extend insert pop popitem remove clear update setdefault sort reverse fill put place
    putmask copyto at save savez savetxt tofile random sample seed shuffle set_wrapper_attr
    __setitem__ __setattr__""".split()  # noqa: SIM905
)
CONSTANTS = int | float | str | np.generic | np.ndarray | np.dtype | range | gymnasium.Space | None


def policy_is_stateless(policy: Policy) -> bool:
    return bool(getattr(policy, "batched", False)) or _is_inert(policy)


def episodes_are_independent(env: gymnasium.Env) -> bool:
    return env.unwrapped.render_mode != "human" and all(map(_forgets, layers(env)))


def _forgets(layer: gymnasium.Env) -> bool:
    is_wrapper, methods = isinstance(layer, gymnasium.Wrapper), []
    for cls in type(layer).__mro__:
        if cls.__module__.startswith("gymnasium.wrappers."):
            if cls.__name__ not in FORGETFUL_WRAPPERS:
                return False
        elif not _is_known(cls):
            methods += [
                part for name, part in vars(cls).items() if not name.startswith(("__", "_abc"))
            ]
    parts = [part for name, part in vars(layer).items() if name not in ("env", "_np_random")]
    if _is_known(type(layer)):  # only the functions and tasks that it was given are in doubt
        return all(_is_inert(p) for p in parts if callable(p) or hasattr(p, "advance"))
    parts = [part for part in parts if not isinstance(part, gymnasium.envs.registration.EnvSpec)]
    writable = frozenset() if is_wrapper else _set_afresh(type(layer).reset)
    return all(_is_inert(part, writable) for part in methods + parts)


def _is_known(cls: type) -> bool:
    return cls.__module__.startswith(("gymnasium.", "rkrl_lab.envs")) or cls in (
        Generic,
        ABC,
        object,
    )


def _set_afresh(reset: object) -> frozenset[str]:
    """The attributes that `reset` always sets, without reading them first."""
    first_use: dict[str, str] = {}
    for step in dis.get_instructions(reset) if isinstance(reset, FunctionType) else ():
        if "JUMP" in step.opname or step.opname == "FOR_ITER":
            break
        if step.opname.endswith(("_ATTR", "_METHOD")):
            first_use.setdefault(step.argval, step.opname)
    return frozenset(name for name, use in first_use.items() if use == "STORE_ATTR")


def _is_inert(value: object, writable: frozenset[str] = frozenset(), depth: int = 0) -> bool:
    """Whether using this value can change nothing but the attributes named `writable`."""
    if depth > 8:
        return False
    if isinstance(value, FunctionType) and not _is_library_code(value):
        return _only_computes(value.__code__, writable) and all(
            _is_inert(part, depth=depth + 1) for part in _reached_from(value)
        )
    if isinstance(value, MethodType):
        return isinstance(value.__self__, RobustKBRL) and _is_inert(value.__self__)
    if isinstance(value, RobustKBRL):
        acting = ("predict", "q_values")
        return all(
            getattr(getattr(value, m), "__func__", 0) is getattr(RobustKBRL, m) for m in acting
        )
    if type(value) in (tuple, list, dict):
        parts = value.values() if isinstance(value, dict) else value
        return all(_is_inert(part, depth=depth + 1) for part in parts)  # type: ignore[attr-defined]
    return (
        isinstance(value, CONSTANTS)
        or type(value) in TASKS.values()
        or any(value is getattr(builtins, name) for name in HARMLESS_BUILTINS)
        or _is_library_code(value)
    )


def _is_library_code(value: object) -> bool:
    """Whether this is NumPy's or math's, or a function with which Gymnasium's wrappers convert."""
    if isinstance(value, ModuleType):
        return value.__name__ in ("numpy", "math")
    home = getattr(value, "__module__", None) or ""
    is_gymnasiums = isinstance(value, FunctionType) and home.startswith("gymnasium.wrappers.")
    return (
        isinstance(value, np.ufunc)
        or is_gymnasiums
        or (callable(value) and home in ("numpy", "math"))
    )


def _only_computes(code: CodeType, writable: frozenset[str]) -> bool:
    for before, step in pairwise(_instructions(code)):
        op, name = step.opname, step.argval
        writes = op.startswith(("STORE_", "DELETE_", "IMPORT_")) and "FAST" not in op
        if writes and not (op == "STORE_ATTR" and name in writable):
            return False
        if op == "BINARY_OP" and step.argrepr.endswith("=") and not writable:
            return False  # x += 1 changes an array in place
        has_effect = op.endswith(("_ATTR", "_METHOD")) and name in METHODS_WITH_EFFECTS
        if has_effect and before.argval != "np_random":  # which `reset` seeds
            return False
    return not any(isinstance(keywords, tuple) and "out" in keywords for keywords in code.co_consts)


def _reached_from(function: FunctionType) -> Iterator[object]:
    yield function.__defaults__, function.__kwdefaults__
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        if name != "__class__":
            with suppress(ValueError):  # a variable that has no value yet
                yield cell.cell_contents
    for step in _instructions(function.__code__):
        if step.opname == "LOAD_GLOBAL":
            yield function.__globals__.get(step.argval, getattr(builtins, step.argval, None))


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _instructions(inner)
