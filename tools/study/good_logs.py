"""What `caution` does on logs of a good controller: python -m tools.study.good_logs

It prints the table of docs/agents.md.
"""

import warnings

import gymnasium
import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import rkrl_lab as rk

CONTROLLERS = {
    "CartPole-v1": lambda s: (s @ [0.1, 0.5, 5, 1] > 0).astype(int),
    "MountainCar-v0": lambda s: 2 * (s[:, 1] > 0),
    "Acrobot-v1": lambda s: 2 * (s[:, 5] - 2 * s[:, 4] > 0),
}
RANDOM = {  # samples, and the steps for which an action is held
    "CartPole-v1": (20_000, 1),
    "MountainCar-v0": (50_000, 20),
    "Acrobot-v1": (50_000, 4),
}


def good_log(name, slips, seed):
    """10,000 steps of the controller, which acts at random on a share `slips` of them."""
    env, rng = gymnasium.make(name), np.random.default_rng(seed)

    def policy(states):
        slipped = rng.random(len(states)) < slips
        at_random = rng.integers(env.action_space.n, size=len(states))
        return np.where(slipped, at_random, CONTROLLERS[name](states))

    return rk.collect(env, 10_000, policy=policy, seed=seed)


def scores(name, slips, seed):
    env, (samples, hold) = gymnasium.make(name), RANDOM[name]
    data = (
        good_log(name, slips, seed) if slips < 1 else rk.collect(env, samples, seed=seed, hold=hold)
    )
    with warnings.catch_warnings(action="ignore"):
        agent = rk.RobustKBRL().fit(data)
    returns = {c: rk.evaluate(agent.refit(caution=c), env, 20, seed + 1).mean for c in (0, 1)}
    return {"environment": name, "random actions": slips} | returns


if __name__ == "__main__":
    cases = [(n, slips, s) for n in CONTROLLERS for slips in (0, 0.05, 0.3, 1) for s in range(10)]
    rows = pd.DataFrame(Parallel(-1)(delayed(scores)(*case) for case in cases))
    for name, part in rows.groupby("environment", sort=False):
        means = part.groupby("random actions")[[0, 1]].mean().to_numpy()
        print(f"| {name} |", *(f"{plain:.0f} → {careful:.0f} |" for plain, careful in means))
