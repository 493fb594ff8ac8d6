"""Where the time goes: what a change of each setting costs, on each task at its defaults."""

from functools import partial

import numpy as np
from sklearn.cluster import KMeans

import rkrl_lab as rk
from rkrl_lab.solver.metric import Metric
from rkrl_lab.solver.representatives import ITERATIONS, k_means
from tools.benchmarks.timing import medians, show, show_ratio


def changes(task):
    data = rk.collect(task)
    agent = rk.default_agent(task).fit(data)
    works = {
        "The data: every step": partial(rk.default_agent(task).fit, data),
        "m: from the representatives on": partial(agent.refit, random_state=1),
        "K: from the neighbourhoods on": partial(
            agent.refit, model_neighbors=agent.model_neighbors + 1
        ),
        "A bandwidth: the kernels and the solve": partial(agent.refit, model_bandwidth_scale=1.1),
        "β: the solve": partial(agent.refit, beta=1.01 * agent.beta),
    }
    return dict(zip(works, medians(*works.values(), repeats=9), strict=True))


def run():
    results = [changes(task) for task in (rk.PuddleWorld(), rk.Acrobot(), rk.DoublePole())]
    for name in results[0]:
        show(name, ", ".join(f"{result[name] * 1e3:.0f} ms" for result in results))
    states, plain = np.random.default_rng(0).normal(size=(100_000, 6)), Metric(0, np.eye(6))
    theirs = KMeans(5000, init="random", n_init=1, max_iter=ITERATIONS, random_state=0)
    times = medians(
        partial(k_means, states, plain, 5000, 0), partial(theirs.fit, states), repeats=3
    )
    show_ratio("k-means for m = 5,000, against scikit-learn's", *times)
