"""The lab's named tasks and stories. docs/results.md backs each story."""

from typing import NamedTuple

from rkrl_lab.tasks import Acrobot, DoublePole, PuddleWorld, Task

NAMED_TASKS: dict[str, Task] = {
    "puddle_world": PuddleWorld(),
    "acrobot": Acrobot(),
    "double_pole": DoublePole(),
    "hanging_double_pole": DoublePole(hanging=True),
}


class Preset(NamedTuple):
    title: str
    story: str
    task: str
    settings: dict[str, float | str]  # where the agent differs from the task's default
    mismatch: dict[str, float]  # where the test system differs from the task
    data_seeds: int = 0  # if its gain is too small for one draw of the data to show


PRESETS = {
    "grown_puddle": Preset(
        "A grown puddle",
        "The puddles are twice as wide as in training. The robust agent's wider berth pays off.",
        "puddle_world",
        {},
        {"puddle_radius": 0.2},
    ),
    "narrow_kernels": Preset(
        "Narrow kernels",
        "Narrow kernels trust too few samples, and the episodes fail. Robustness rescues them.",
        "double_pole",
        {"representatives": 1000, "value_bandwidth_scale": 0.5, "model_bandwidth_scale": 0.125},
        {},
    ),
    "short_link": Preset(
        "A short link",
        "The second link is 0.6 as long as in training. On most data seeds, the robust agent "
        "swings up a little sooner.",
        "acrobot",
        {"beta": 0.2},
        {"link2_length": 0.6},
        data_seeds=20,
    ),
    "too_much_beta": Preset(
        "Too much β",
        "With this much β every swing looks doomed, and the agent often gives up on the goal.",
        "acrobot",
        {"beta": 1.5},
        {},
    ),
    "wrong_metric": Preset(
        "The wrong metric",
        "In the standardized metric, safe and doomed states look alike. No β saves the poles.",
        "double_pole",
        {"metric": "standardized"},
        {},
    ),
}
