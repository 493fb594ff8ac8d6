"""How long `autofit` keeps a user waiting, search and score together."""

import warnings
from functools import partial

import rkrl_lab as rk
from tools.benchmarks.timing import seconds, show
from tools.study.autofit import problems
from tools.study.noisy.problems import PROBLEMS


def waited(source):
    with warnings.catch_warnings(action="ignore"):
        return seconds(partial(rk.autofit, source, progress=False))


def run():
    waited(PROBLEMS["Trial"].log(0, 500))
    for name in ("Machine", "Battery", "Trading"):
        data = PROBLEMS[name].log(0)
        ours, trees = waited(data), seconds(partial(rk.fitted_q_iteration, data))
        what = f"`autofit` on 20,000 rows of {name}, against `fitted_q_iteration`"
        show(what, f"{ours:.1f} s against {trees:.1f} s: {ours / trees:.2f} of its time")
    logs = [problems.log("random log", name, seed=0) for name in problems.RANDOM]
    show("`autofit` from each random log", ", ".join(f"{waited(log):.1f} s" for log in logs))
    show("`autofit` from MountainCar itself", f"{waited(problems.make('MountainCar-v0')):.1f} s")
