"""How long `autofit` keeps a user waiting, on the problems of its study."""

import warnings
from functools import partial

import rkrl_lab as rk
from tools.benchmarks.timing import seconds, show
from tools.study.autofit import problems


def run():
    sources = {"random log": [], "good log": []}
    for kind, name in problems.LOGS:
        sources[kind].append(problems.log(kind, name, seed=0))
    sources["environment"] = list(map(problems.make, problems.RANDOM))
    rk.RobustKBRL().fit(sources["random log"][0]).predict([0, 0, 0, 0])
    for kind, each in sources.items():
        with warnings.catch_warnings(action="ignore"):
            times = [seconds(partial(rk.autofit, source, progress=False)) for source in each]
        show(f"`autofit` from each {kind}", ", ".join(f"{time:.1f} s" for time in times))
