"""What it costs to choose the settings from a noisy log."""

from functools import partial

import rkrl_lab as rk
from tools.benchmarks.timing import medians, seconds, show_ratio
from tools.study.noisy.problems import PROBLEMS


def run():
    for name in ("Machine", "Thermostat"):
        log = PROBLEMS[name].log(0, 20_000)
        (ours,) = medians(partial(rk.RobustKBRL().fit, log), repeats=5)
        trees = seconds(partial(rk.fitted_q_iteration, log))
        show_ratio(f"{name}, 20,000 rows: a default fit, against FQI", ours, trees)
    for name in ("Machine", "Battery"):
        log = PROBLEMS[name].log(0, 1_000_000)
        agent = rk.RobustKBRL().fit(log)
        told = rk.RobustKBRL(
            agent.beta_, model_neighbors=agent.model_neighbors_, caution=agent.caution_
        )
        times = medians(partial(agent.fit, log), partial(told.fit, log), repeats=3)
        show_ratio(f"{name}, 1,000,000 rows: a default fit, against one told its choices", *times)
