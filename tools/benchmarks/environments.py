"""`evaluate` and `collect` on Gymnasium's environments, against release 0.2.0."""

from tools.benchmarks.release import now_and_then
from tools.benchmarks.timing import show_ratio

HOLDS = {"CartPole-v1": 1, "MountainCar-v0": 20, "Acrobot-v1": 4}
WORKS = ["`evaluate`", "`collect` under an agent", "`collect` at random"]
# Seconds for 1,000 steps, since the two releases' default agents may play different episodes.
SCRIPT = """
import time, warnings, gymnasium, rkrl_lab as rk
warnings.simplefilter("ignore")
env = gymnasium.make({name!r})
agent = rk.RobustKBRL().fit(rk.collect(env, hold={hold}))
rk.evaluate(agent, env, 2)
for work in (
    lambda: rk.evaluate(agent, env).steps.sum(),
    lambda: len(rk.collect(env, 10_000, agent)),
    lambda: len(rk.collect(env, 10_000)),
):
    start = time.perf_counter()
    steps = work()
    print(1000 * (time.perf_counter() - start) / steps)
"""


def run():
    for name, hold in HOLDS.items():
        now, then = now_and_then(SCRIPT.format(name=name, hold=hold))
        for work, ours, theirs in zip(WORKS, now, then, strict=True):
            show_ratio(f"1,000 steps of {work} on {name}, against 0.2.0", ours, theirs)
