"""Whether episodes may run side by side, on copies, with the same result as one after another.

That holds if nothing records, or carries state from one episode to the next. It is known only of
Gymnasium's parts and ours. For all else the answer is no, which costs only time.
"""

import gymnasium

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
    parts = [kind, *filter(callable, vars(layer).values())]  # a user's function may remember
    return all(str(getattr(part, "__module__", "")).startswith(KNOWN_MODULES) for part in parts)
