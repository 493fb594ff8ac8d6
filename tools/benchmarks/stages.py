"""Where the time goes, on each task at its defaults, without a browser."""

from functools import partial

import numpy as np
from sklearn.cluster import KMeans

import rkrl_lab as rk
from rkrl_lab.agent.stages import LINKS
from rkrl_lab.solver.metric import Metric
from rkrl_lab.solver.representatives import ITERATIONS, choose_representatives
from tools.benchmarks.panel import TASKS
from tools.benchmarks.timing import medians, show, show_ratio


def stages(task):
    lab = rk.Lab(task)
    chain, inputs = lab.agent.chain_, (lab.agent.data_, *lab.agent.chain_)
    works = {
        link.__name__: partial(link, before, *(chain.settings[name] for name in link.settings))
        for link, before in zip(LINKS, inputs, strict=False)
    }
    works["Drawing"] = lab.set
    return dict(zip(works, medians(*works.values(), repeats=9), strict=True))


def run():
    results = [stages(task) for task in TASKS]
    for name in results[0]:
        show(name, ", ".join(f"{result[name] * 1e3:.0f} ms" for result in results))
    states, plain = np.random.default_rng(0).normal(size=(100_000, 6)), Metric(0, np.eye(6))
    theirs = KMeans(5000, init="random", n_init=1, max_iter=ITERATIONS, random_state=0)
    ours = partial(choose_representatives, states, plain, 5000, 0)
    times = medians(ours, partial(theirs.fit, states), repeats=3)
    show_ratio("k-means for m = 5,000, against scikit-learn's", *times)
