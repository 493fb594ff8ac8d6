"""Starting, fitting, loading and solving, against release 0.2.0."""

from tools.benchmarks.release import now_and_then
from tools.benchmarks.timing import show, show_ratio

START = """
import time
start = time.perf_counter()
import rkrl_lab as rk
print(time.perf_counter() - start)
task = rk.PuddleWorld()
rk.default_agent(task).fit(rk.collect(task)).predict([0.5, 0.5])
print(time.perf_counter() - start)
"""
COLD = "import os, tempfile; folder = tempfile.TemporaryDirectory()\n"
COLD += "os.environ['NUMBA_CACHE_DIR'] = folder.name" + START
# A log, one action a state, that fills all six dimensions: a hard case for a KD-tree.
LARGE = """
import resource, tempfile, time, numpy as np, rkrl_lab as rk
def log(n):
    rng = np.random.default_rng(0)
    states, actions = rng.normal(size=(n, 6)), rng.integers(3, size=n)
    after = 0.95 * states + 0.1 * (actions[:, None] - 1) + 0.05 * rng.normal(size=(n, 6))
    return rk.Transitions(states, actions, -np.abs(states[:, 0]), after, np.abs(after[:, 0]) > 3)
given = {'model_neighbors': 20, 'caution': 1}
def timed(make):
    start = time.perf_counter()
    agent = make()
    agent.predict(np.eye(6))
    print(time.perf_counter() - start)
    return agent
rk.RobustKBRL().fit(log(1000)).predict(np.eye(6))
with tempfile.NamedTemporaryFile() as file:
    for n in (10**5, 10**6):
        data = log(n)
        timed(lambda: rk.RobustKBRL(0.1, 0.99, 5000, **given).fit(data)).save(file.name)
    del data
    timed(lambda: rk.load(file.name))
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000)
"""
SOLVE = """
import timeit, numpy as np, rkrl_lab as rk
task = rk.Acrobot()
agents = [rk.default_agent(task).fit(rk.collect(task, seed=seed)) for seed in range(5)]
print(np.mean([min(timeit.repeat(lambda: a.refit(beta=0.1), number=1, repeat=20)) for a in agents]))
"""


def run():
    importing, first_policy = now_and_then(START, repeats=7).T
    show_ratio("`import rkrl_lab`", *importing)
    show_ratio("The same, then a fit and an action on puddle world", *first_policy)
    show_ratio("The same, the first time after an install", *now_and_then(COLD, repeats=1)[:, 1])
    show_ratio("A refit at β = 0.1 on Acrobot", *now_and_then(SOLVE)[:, 0])
    small, fit, load, memory = now_and_then(LARGE).T
    show_ratio("`fit` and a first action: 1,000,000 transitions, 6 columns, m = 5,000", *fit)
    show_ratio("`load` of that fit, and a first action", *load)
    show("Their peak memory", "{:.0f} MB against {:.0f} MB".format(*memory))
    show("That fit, against one on a tenth of the rows", f"{fit[0] / small[0]:.1f}× the time")
