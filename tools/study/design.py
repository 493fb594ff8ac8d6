"""What the study varies, and which data seeds it uses."""

from dataclasses import dataclass, replace

from rkrl_lab.views.presets import NAMED_TASKS


@dataclass(frozen=True)
class Scale:
    """How large the study is. The defaults give the published results."""

    tasks: tuple[str, ...] = tuple(NAMED_TASKS)

    # A seed that helps to choose a setting is never used to report on that setting.
    tuning_seeds: range = range(100, 110)
    paper_tuning_seeds: range = range(100, 105)
    report_seeds: range = range(20)
    confirming_seeds: range = range(300, 360)
    # The slowest experiments use only the first few of the report's seeds.
    figure_seeds: range = range(10)
    long_run_seeds: range = range(5)
    tree_seeds: range = range(3)

    episodes: int = 30  # for each seed
    few_episodes: int = 10  # for tuning, and for figures with many settings
    paper_episodes: int = 20
    long_run_steps: int = 100_000
    tree_iterations: int = 100
    max_values: int | None = None  # try at most this many values from any list
    n_jobs: int = -1

    def limit(self, values):
        """Return the values that a study of this size tries: all of them, unless it is quick."""
        return list(values)[: self.max_values]


FULL = Scale()
# This size only checks that the study runs. Its numbers mean nothing.
QUICK = Scale(
    tasks=("puddle_world",),  # the parts that do not read this list cover the other tasks
    tuning_seeds=range(100, 101),
    paper_tuning_seeds=range(100, 102),
    report_seeds=range(2),
    confirming_seeds=range(300, 302),
    figure_seeds=range(2),
    long_run_seeds=range(1),
    tree_seeds=range(1),
    episodes=2,
    few_episodes=1,
    paper_episodes=1,
    long_run_steps=1000,
    tree_iterations=1,
    max_values=1,
    n_jobs=1,
)

TASK_TITLES = {
    "puddle_world": "Puddle world",
    "acrobot": "Acrobot",
    "double_pole": "Upright poles",
    "hanging_double_pole": "Hanging poles",
}

# A mismatch is a test system in which one field differs from training.
# In each list of values, the first is the value in training.
POLE_MISMATCHES = {
    "actuator_noise": [1, 5, 8],
    "pole1_mass": [0.1, 0.4],
    "pole1_half_length": [0.5, 0.35, 0.75],
}
MISMATCHES = {
    "puddle_world": {"puddle_radius": [0.1, 0.15, 0.2, 0.25, 0.3]},
    "acrobot": {"actuator_noise": [0.1, 0.3, 0.5], "link2_mass": [1.0, 0.5, 1.5, 2.0]},
    "double_pole": POLE_MISMATCHES,
    "hanging_double_pole": POLE_MISMATCHES,
}
LINK_LENGTHS = {"link2_length": [1, 0.6, 0.5, 0.7, 0.8, 1.3, 1.6], "link1_length": [1, 0.7, 1.3]}
# The mismatch that the paper gives each task, as a field and its value.
PAPER_MISMATCH = {
    "puddle_world": ("puddle_radius", 0.2),
    "acrobot": ("actuator_noise", 0.5),
    "double_pole": ("actuator_noise", 5.0),
    "hanging_double_pole": ("actuator_noise", 5.0),
}

# Weaker Acrobot agents, which might have more to gain from β.
ACROBOT_REGIMES = {
    "6,000 samples, m = 300": {"n_samples": 6000, "representatives": 300},
    "aggregation (Φ has one neighbour)": {"value_neighbors": 1},
    "standardized metric": {"metric": "standardized"},
}


def system_name(field, value):
    return f"{field}={value:g}"


def mismatched_systems(task, values_by_field, scale):
    """Return the task as trained, and a copy of it for each other value of each field."""
    mismatched = {}
    for field, values in values_by_field.items():
        for value in values[1:]:
            mismatched[system_name(field, value)] = replace(task, **{field: value})
    return {"training": task} | dict(scale.limit(mismatched.items()))


def paper_systems(task_name):
    """Return the named task as trained, and with the mismatch that the paper gives it."""
    task = NAMED_TASKS[task_name]
    field, value = PAPER_MISMATCH[task_name]
    return {"training": task, system_name(field, value): replace(task, **{field: value})}
