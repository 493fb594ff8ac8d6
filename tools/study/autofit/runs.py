"""One run of autofit, as a row."""

import time
import warnings

import rkrl_lab as rk
from tools.study.autofit import problems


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
    row |= {"margin": agent.score_.margin, "steps": agent.search_.attrs["steps"]}
    row |= {"cpu_seconds": seconds, "trials": len(agent.search_)}
    return [row | chosen[["samples", "change", "metric"]].to_dict()]


def unseen(name, seed):
    """autofit, beside random actions and the default agent."""
    data = rk.collect(problems.make(name), seed=seed)
    with warnings.catch_warnings(action="ignore"):
        others = {"random": rk.random_policy(data, seed), "default": rk.RobustKBRL().fit(data)}
    others = {key: problems.true_return(policy, name, seed) for key, policy in others.items()}
    return [autofit("environment", name, seed)[0] | others]
