"""Remake the README's picture: python -m tools.screenshot"""

import tempfile
from pathlib import Path

from tests import jupyterlab

PICTURE = Path(__file__).parents[1] / "docs/lab.png"
WINDOW = {"width": 1340, "height": 860}

if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as folder,
        jupyterlab.server(folder) as details,
        jupyterlab.chromium() as browser,
    ):
        jupyterlab.write_notebook(Path(folder, "lab.ipynb"), ["import rkrl_lab as rk\nrk.Lab()"])
        # With reduced motion, the panel shows the end of each episode instead of playing it.
        page = browser.new_page(viewport=WINDOW, device_scale_factor=1.5, reduced_motion="reduce")
        jupyterlab.open_notebook(page, details, "lab.ipynb")
        jupyterlab.run_all(page)
        panel = page.locator(".rkrl-panel")
        jupyterlab.settled(panel)
        panel.screenshot(path=PICTURE)
