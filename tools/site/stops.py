"""Which settings of each panel are solved ahead.

A grid maps controls to their stops, or to None for all of them, and every combination is solved.
A panel's main slider, such as β, takes all its stops unless the grid says otherwise.
"""

from rkrl_lab.views.episodes import CURVE_BETAS
from rkrl_lab.views.presets import NAMED_TASKS

QUICK_STORIES = ["grown_puddle"]
QUICK_LESSONS = ["02_the_adversary.ipynb"]

# "Return against β" has scored these already, so they cost little.
FEW_BETAS = {"beta": CURVE_BETAS}
ONE_BETA = {"beta": []}
SEEDS = {"seed": [1, 2, 3, 4]}

STORY_SLIDERS = {
    "value_bandwidth": [0.25, 1, 4],
    "model_bandwidth": [0.25, 1, 4],
    "representatives": [100, 400, 1500],
}

# For each panel of a lesson, the grids that its questions need. By default, just the main slider.
LESSONS = {
    "00_start_here.ipynb": [
        [{}, FEW_BETAS | {"mismatch": [0.1, 0.15, 0.25]}],
        [{}],
        [FEW_BETAS, FEW_BETAS | {"preset": ["narrow_kernels"], "seed": [1, 2]}],
    ],
    "02_the_adversary.ipynb": [[{"p": ["0.2, 0.5, 0.3", "0, 0.5, 0.5", "0.6, 0.2, 0.2"]}]],
    "03_robust_values.ipynb": [[{"sweeps": [1, 2, 3, 5, 8, 13, 20, 30, 250], "slip": [0.1]}]],
    "04_kernel_averagers.ipynb": [[{"k": [2, 4, 8, 20], "side": [4, 16]}]],
    "05_the_theorem.ipynb": [[{"solver": None}], [{"k": None, "bandwidth": [0.25, 1, 2]}]],
    "07_samples_to_policy.ipynb": [
        [
            {"state": ["0.3, 0.6", "0.7, 0.3"]},  # a puddle's edge, and open ground
            FEW_BETAS | {"model_neighbors": [1, 5]},
            FEW_BETAS | {"value_bandwidth": [0.25, 4], "model_bandwidth": [0.25, 4]},
        ]
    ],
    "08_acrobot.ipynb": [
        [{}, FEW_BETAS | {"mismatched": ["link2_mass"], "mismatch": [0.5, 1.5, 2]}],
        [ONE_BETA | SEEDS],
    ],
    "09_double_pole.ipynb": [
        [
            FEW_BETAS
            | {
                "task": ["double_pole", "hanging_double_pole"],
                "metric": ["standardized", "riccati"],
            }
        ],
        [ONE_BETA | SEEDS, ONE_BETA | {"value_bandwidth": [4], "model_bandwidth": [1]}],
    ],
    "11_noisy_logs.ipynb": [[{"rows": None, "seed": [1, 2]}]],
    "12_your_own_data.ipynb": [[FEW_BETAS]],
}


def story_grids(lab):
    """All of β at the story's own settings, and a few β at a few stops of each other slider."""
    now, controls = lab.settings, lab.offered(lab.settings)
    trained = getattr(NAMED_TASKS[now.task], now.mismatched)
    low, *_, high = controls["mismatch"].stops
    wanted = STORY_SLIDERS | {"mismatch": [trained, (low + high) / 2, high]}
    return [{}, *(FEW_BETAS | {key: stops} for key, stops in wanted.items())]
