"""What `caution` does on logs of a good controller: python -m tools.study.good_logs

It prints the table of docs/agents.md.
"""

import warnings
from itertools import product

import pandas as pd
from joblib import Parallel, delayed

import rkrl_lab as rk
from tools.study.autofit.problems import CONTROLLERS, good_log, log, make

SEEDS = range(300, 330)  # no rule or constant was chosen on these


def scores(name, slips, seed):
    env = make(name)
    data = good_log(name, slips, seed) if slips < 1 else log("random log", name, seed)
    with warnings.catch_warnings(action="ignore"):
        agent = rk.RobustKBRL().fit(data)
    returns = {c: rk.evaluate(agent.refit(caution=c), env, 20, seed + 1).mean for c in (0, 1)}
    return {"environment": name, "random actions": slips} | returns


if __name__ == "__main__":
    cases = product(CONTROLLERS, (0, 0.05, 0.3, 1), SEEDS)
    rows = pd.DataFrame(Parallel(-1)(delayed(scores)(*case) for case in cases))
    for name, part in rows.groupby("environment", sort=False):
        means = part.groupby("random actions")[[0, 1]].mean().to_numpy()
        print(f"| {name} |", *(f"{plain:.0f} → {careful:.0f} |" for plain, careful in means))
