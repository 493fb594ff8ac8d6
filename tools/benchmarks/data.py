"""What getting data in costs, against release 0.2.0 or the least that the job needs."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import rkrl_lab as rk
from tools.benchmarks.release import now_and_then
from tools.benchmarks.timing import medians, show_ratio

EPISODES = """
import timeit, numpy as np, rkrl_lab as rk
rng = np.random.default_rng(0)
episodes = [
    {
        "observations": rng.normal(size=(steps + 1, 4)),
        "actions": rng.integers(2, size=steps),
        "rewards": rng.normal(size=steps),
        "terminations": np.arange(steps) == steps - 1,
        "truncations": np.zeros(steps, dtype=bool),
    }
    for steps in rng.integers(5, 30, 5000)
]
print(np.median(timeit.repeat(lambda: rk.Transitions.from_episodes(episodes), number=1, repeat=3)))
"""


def run(n=1_000_000):
    rng = np.random.default_rng(0)
    states = rng.normal(size=(n, 6)).round(6)
    arrays = states, rng.integers(3, size=n), rng.normal(size=n), states, rng.random(n) < 0.01
    times = medians(lambda: rk.Transitions(*arrays), lambda: [a.copy() for a in arrays], repeats=5)
    show_ratio(f"`Transitions` on {n:,} × 6, against copying the arrays", *times)

    times = now_and_then(EPISODES, repeats=1)[:, 0]
    show_ratio("`from_episodes` on 5,000 short episodes, against 0.2.0", *times)

    log = pd.DataFrame(states, columns=list("uvwxyz"))
    log = log.assign(run=np.arange(n) // 50, t=np.arange(n) % 50, r=arrays[2].round(3))
    log = log.assign(push=np.array(["left", "stay", "right"])[arrays[1]], done=log.t == 49)
    names = {"state": list("uvwxyz"), "action": "push", "reward": "r", "terminated": "done"}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "log.csv")
        log.to_csv(path, index=False, sep=";", decimal=",")
        times = medians(
            lambda: rk.Transitions.from_csv(path, episode="run", step="t", **names),
            lambda: pd.read_csv(path, sep=";", decimal=","),
            repeats=3,
        )
    show_ratio(f"`from_csv` on {n:,} rows with decimal commas, against `read_csv`", *times)
