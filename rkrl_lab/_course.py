"""The one list of the course's files. Whatever else lies beside them is never passed on."""

from pathlib import Path

NOTEBOOKS = [
    "00_start_here.ipynb",
    "01_the_adversary.ipynb",
    "02_robust_values.ipynb",
    "03_kernel_averagers.ipynb",
    "04_the_theorem.ipynb",
    "05_samples_to_policy.ipynb",
    "06_acrobot.ipynb",
    "07_double_pole.ipynb",
    "08_your_own_data.ipynb",
    "09_the_paper.ipynb",
    "10_design_a_metric.ipynb",
    "11_a_good_controller.ipynb",
    "12_another_adversary.ipynb",
    "13_the_challenge.ipynb",
    "14_noisy_logs.ipynb",
]
TABLES = ["cart_log.csv", "paper_rows.csv"]
PACKAGE = Path(__file__).resolve().parent


def course_folder(package: Path) -> Path:
    """Where the files are: inside an installed package, or beside a checkout's."""
    installed = package / "notebooks"
    return installed if installed.is_dir() else package.parent / "notebooks"
