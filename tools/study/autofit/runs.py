"""One run of autofit, or of the simulator, as rows."""

import time
import warnings
from itertools import product

import rkrl_lab as rk
from tools.study.autofit import problems

EPISODES = 30  # for each of the simulator's estimates, and for the truth beside it


def autofit(source, name, seed):
    env = problems.make(name)
    given = env if source == "environment" else problems.log(source, name, seed)
    start = time.process_time()
    with warnings.catch_warnings(action="ignore"):
        agent = rk.autofit(given, seed, progress=False)
    seconds = time.process_time() - start
    chosen = agent.search_[agent.search_.chosen].iloc[0]
    row = {"source": source, "environment": name, "seed": seed}
    row |= {"true": problems.true_return(agent, name, seed), "score": agent.score_.mean}
    row |= {"left_data": agent.score_.unknown.mean(), "steps": agent.search_.attrs["steps"]}
    row |= {"cpu_seconds": seconds, "trials": len(agent.search_)}
    return [row | chosen[["samples", "metric", "beta"]].to_dict()]


def unseen(name, seed):
    """autofit, beside random actions and the default agent."""
    data = rk.collect(problems.make(name), seed=seed)
    with warnings.catch_warnings(action="ignore"):
        others = {"random": rk.random_policy(data, seed), "default": rk.RobustKBRL().fit(data)}
    others = {key: problems.true_return(policy, name, seed) for key, policy in others.items()}
    return [autofit("environment", name, seed)[0] | others]


def _policies(data, name, seed):
    """Good and poor ones. Each is made twice, so that a random one repeats its draws."""
    yield "random", lambda: rk.random_policy(data, seed)
    for slips in (0, 0.3) if name in problems.CONTROLLERS else ():
        yield f"controller, {slips:.0%} random", lambda s=slips: problems.behaviour(name, s, seed)
    with warnings.catch_warnings(action="ignore"):
        agent = rk.RobustKBRL().fit(data)
    for metric, m, beta in product(("standardized", "euclidean"), (100, 1500), (0, 0.4)):
        agent = agent.refit(metric=metric, representatives=m, beta=beta)
        yield f"{metric}, m = {m}, β = {beta}", lambda agent=agent: agent


def simulator(source, name, seed):
    data = problems.log(source, name, seed)
    model = rk.LogSimulator(data, max_steps=problems.make(name).spec.max_episode_steps)
    rows = []
    for label, policy in _policies(data, name, seed):
        estimate = rk.evaluate(policy(), model, EPISODES)
        row = {"source": source, "environment": name, "seed": seed, "policy": label}
        row |= {"estimate": estimate.mean, "left_data": estimate.unknown.mean()}
        rows.append(row | {"true": problems.true_return(policy(), name, seed, EPISODES)})
    return rows
