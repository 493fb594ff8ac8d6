"""autofit beside a plain random search, which has the same judge, race and number of candidates."""

import time
import warnings

from rkrl_lab.estimates.shortcut import remembering
from rkrl_lab.search.run import Search
from tools.study.autofit import problems
from tools.study.noisy.held_back import HELD_BACK

PROBLEMS = [*HELD_BACK, "MountainCar-v0", "Pendulum-v1"]
CANDIDATES = {True: 4, False: 9}  # about as many as autofit fits, with noise and without


class RandomSearch(Search):
    def propose(self, best, metrics, is_noisy, *_):
        default, rng = best(), self.rng
        scaling = default.base.metric_.matrix
        for _ in range(CANDIDATES[is_noisy]):
            yield default.changed(
                "random",
                metric=scaling * 4 ** rng.uniform(-1, 1, len(scaling))
                if rng.random() < 0.5
                else scaling,
                model_neighbors=int(6 * 100 ** rng.random()),
                representatives=int(100 * 30 ** rng.random()),
                value_bandwidth_scale=rng.choice([1, 1.5, 2.5]),
                beta=rng.choice([0, 0, 0.05, 0.1]),
                caution=rng.choice([0, 0.3, 1]),
                gamma=rng.choice([0.97, 0.99, 0.997]),
            )


def both(name, seed):
    return list(_rows(name, seed))


def _rows(name, seed):
    """The true return of each one's choice. Neither goes on to score it."""
    noisy = HELD_BACK.get(name)
    data = noisy.log(seed) if noisy else problems.log("random log", name, seed)
    for method, kind in {"autofit": Search, "random search": RandomSearch}.items():
        start, search = time.process_time(), kind(data, seed)
        with warnings.catch_warnings(action="ignore"):
            next(_ for _ in search if search.stage == "scoring the winner")
        agent, seconds = search.result(), time.process_time() - start
        true = (
            noisy.true_return(remembering(agent))
            if noisy
            else problems.true_return(agent, name, seed)
        )
        yield {
            "problem": name,
            "seed": seed,
            "method": method,
            "true": true,
            "cpu_seconds": seconds,
        }
