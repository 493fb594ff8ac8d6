"""Remake the README's picture: python -m tools.screenshot"""

import tempfile
from pathlib import Path

from tests.jupyterlab import notebook, run_all, scored

if __name__ == "__main__":
    cells = ["import rkrl_lab as rk\nrk.Lab()"]
    with tempfile.TemporaryDirectory() as folder, notebook(folder, cells, "lab.ipynb") as page:
        run_all(page)
        scored(page)
        page.get_by_label("Time").fill("110")
        page.locator(".jp-CodeCell").first.screenshot(
            path=Path(__file__).parents[1] / "docs/lab.png"
        )
