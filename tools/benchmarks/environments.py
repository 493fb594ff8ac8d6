"""`evaluate` and `collect` on Gymnasium's environments, against release 0.1.0."""

import json
import os
import subprocess
import sys

import numpy as np

from tools.benchmarks.release import ROOT, released
from tools.benchmarks.timing import show_ratio

NAMES = ["CartPole-v1", "MountainCar-v0", "Acrobot-v1"]
# Seconds for 1,000 steps, since the two releases' default agents may play different episodes.
SCRIPT = """
import json, sys, time, gymnasium, rkrl_lab as rk
env = gymnasium.make(sys.argv[1])
agent = rk.RobustKBRL().fit(rk.collect(env, hold=4 if env.action_space.n > 2 else 1))
rk.evaluate(agent, env, 2)
works = {
    "`evaluate`": lambda: rk.evaluate(agent, env).steps.sum(),
    "`collect` under an agent": lambda: len(rk.collect(env, 10_000, agent)),
    "`collect` at random": lambda: len(rk.collect(env, 10_000)),
}
times = {}
for name, work in works.items():
    start = time.perf_counter()
    steps = work()
    times[name] = 1000 * (time.perf_counter() - start) / steps
print(json.dumps(times))
"""


def measure(folder, name):
    command = [sys.executable, "-W", "ignore", "-c", SCRIPT, name]
    variables = os.environ | {"PYTHONPATH": str(folder)}
    return json.loads(subprocess.check_output(command, cwd=folder, env=variables))


def run(names=NAMES, repeats=3):
    with released() as old:
        for name in names:
            runs = [(measure(ROOT, name), measure(old, name)) for _ in range(repeats)]
            for work in runs[0][0]:
                times = np.median([[side[work] for side in pair] for pair in runs], axis=0)
                show_ratio(f"1,000 steps of {work} on {name}, against 0.1.0", *times)
