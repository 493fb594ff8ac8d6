"""What the study varies, and on which seeds."""

from dataclasses import dataclass, replace
from itertools import product

from rkrl_lab.views.presets import NAMED_TASKS


@dataclass(frozen=True)
class Scale:
    tasks: tuple[str, ...] = tuple(NAMED_TASKS)
    report: range = range(20)
    tuning: range = range(100, 110)
    confirming: range = range(300, 360)
    paper_tuning: range = range(100, 105)
    maps: range = range(10)
    forests: range = range(3)
    long_runs: range = range(5)
    episodes: int = 30
    few_episodes: int = 10
    paper_episodes: int = 20
    long_run: int = 100_000
    forest_iterations: int = 100
    most: int | None = None  # of the values in any list
    jobs: int = -1

    def some(self, values):
        return list(values)[: self.most]


QUICK = Scale(
    tasks=("puddle_world",),  # the other parts meet the other tasks
    report=range(2),
    tuning=range(100, 101),
    confirming=range(300, 302),
    paper_tuning=range(100, 102),
    maps=range(2),
    forests=range(1),
    long_runs=range(1),
    episodes=2,
    few_episodes=1,
    paper_episodes=1,
    long_run=1000,
    forest_iterations=1,
    most=1,
    jobs=1,
)

POLE_MISMATCH = {
    "actuator_noise": [1, 5, 8],
    "pole1_mass": [0.1, 0.4],
    "pole1_half_length": [0.5, 0.35, 0.75],
}
MISMATCH = {  # the training value comes first
    "puddle_world": {"puddle_radius": [0.1, 0.15, 0.2, 0.25, 0.3]},
    "acrobot": {
        "actuator_noise": [0.1, 0.3, 0.5],
        "link2_mass": [1.0, 0.5, 1.5, 2.0],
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
LINK_LENGTHS = {"link2_length": [1, 0.6, 0.5, 0.7, 0.8, 1.3, 1.6], "link1_length": [1, 0.7, 1.3]}
ACROBOT_REGIMES = {
    "6,000 samples, m = 300": {"n_samples": 6000, "representatives": 300},
    "aggregation (Φ has one neighbour)": {"value_neighbors": 1},
    "standardized metric": {"metric": "standardized"},
}

# Where returns tie, tuning takes the first, so the automatic bandwidths lead.
BANDWIDTHS = [1, 2, 4, 0.5], [1, 2, 0.5, 0.25]
BETAS = [0.2, 0.05, 0.5, 1.0]


def changed(task, fields, scale):
    """The task, and the task with one field changed to each value but its first."""
    systems = {
        f"{field}={value:g}": replace(task, **{field: value})
        for field, values in fields.items()
        for value in values[1:]
    }
    return {"training": task} | dict(scale.some(systems.items()))


def two_systems(name):
    """The named task as trained, and under the mismatch that the paper gives it."""
    task, (field, value) = NAMED_TASKS[name], PAPER_MISMATCH[name].split("=")
    return {"training": task, PAPER_MISMATCH[name]: replace(task, **{field: float(value)})}


def candidates(robust, scale, fixed):
    """16 settings a side. Each β > 0 meets each bandwidth of either kernel once."""
    return scale.some(
        {name: [value] for name, value in fixed.items()}
        | {
            "value_bandwidth_scale": [BANDWIDTHS[0][i]],
            "model_bandwidth_scale": [BANDWIDTHS[1][j]],
            "beta": [BETAS[(i + j) % 4] if robust else 0.0],
        }
        for i, j in product(range(4), repeat=2)
    )
