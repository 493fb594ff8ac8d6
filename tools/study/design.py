"""What the study varies, and on which seeds."""

from dataclasses import dataclass, replace
from itertools import product

import rkrl_lab as rk
from rkrl_lab.experiments.presets import NAMED_TASKS


@dataclass(frozen=True)
class Scale:
    report: range = range(20)
    tuning: range = range(100, 110)
    confirming: range = range(20, 60)
    forests: range = range(3)
    episodes: int = 30
    tuning_episodes: int = 10
    long_run: int = 100_000
    forest_iterations: int = 100
    most: int | None = None  # of the values in any list

    def some(self, values):
        return list(values)[: self.most]


QUICK = Scale(range(2), range(100, 101), range(20, 22), range(1), 2, 1, 1000, 1, 2)

POLE_MISMATCH = {
    "actuator_noise": [1, 3, 5, 8],
    "pole1_mass": [0.1, 0.2, 0.4],
    "pole1_half_length": [0.5, 0.35, 0.75, 1.0],
}
MISMATCH = {  # the training value comes first
    "puddle_world": {"puddle_radius": [0.1, 0.15, 0.2, 0.25, 0.3]},
    "acrobot": {
        "actuator_noise": [0.1, 0.3, 0.5],
        "link2_mass": [1.0, 0.5, 1.5, 2.0],
        "link2_length": [1.0, 0.75, 1.25, 1.5],
    },
    "double_pole": POLE_MISMATCH,
    "hanging_double_pole": POLE_MISMATCH,
}
PAPER_MISMATCH = {
    "puddle_world": "puddle_radius=0.2",
    "acrobot": "actuator_noise=0.5",
    "double_pole": "actuator_noise=5",
    "hanging_double_pole": "actuator_noise=5",
}
ACROBOT_REGIMES = {
    "default": {},
    "6,000 samples": {"n_samples": 6000, "representatives": 300},
    "15,000 samples": {"n_samples": 15_000, "representatives": 500},
    "aggregation": {"value_neighbors": 1},
    "aggregation, m = 200": {"value_neighbors": 1, "representatives": 200},
    "standardized metric": {"metric": "standardized"},
}
HEAVY_LINKS = {"training": rk.Acrobot(), "links × 1.5 as heavy": rk.Acrobot(0.1, 1.5, 1.5)}

# Where returns tie, tuning takes the first, so the automatic bandwidths lead.
BANDWIDTHS = [1, 2, 4, 0.5], [1, 2, 0.5, 0.25]
BETAS = [0.2, 0.05, 0.5, 1.0]


def systems(name, scale):
    task = NAMED_TASKS[name]
    changed = {
        f"{field}={value:g}": replace(task, **{field: value})
        for field, values in MISMATCH[name].items()
        for value in values[1:]
    }
    kept = {*scale.some(changed), PAPER_MISMATCH[name]}
    return {"training": task} | {label: changed[label] for label in changed if label in kept}


def candidates(robust, scale, fixed):
    """16 settings a side: the same bandwidths, with β = 0 or with β from a Latin square."""
    return scale.some(
        {name: [value] for name, value in fixed.items()}
        | {
            "value_bandwidth_scale": [BANDWIDTHS[0][i]],
            "model_bandwidth_scale": [BANDWIDTHS[1][j]],
            "beta": [BETAS[(i + j) % 4] if robust else 0.0],
        }
        for i, j in product(range(4), repeat=2)
    )
