"""Remake the README's picture: python -m tools.screenshot"""

import tempfile
from pathlib import Path

from tests import jupyterlab

if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as folder,
        jupyterlab.server(folder) as details,
        jupyterlab.chromium() as browser,
    ):
        jupyterlab.write_notebook(Path(folder, "lab.ipynb"), ["import rkrl_lab as rk\nrk.Lab()"])
        size = {"width": 1560, "height": 1000}
        page = browser.new_page(viewport=size, device_scale_factor=1.5, reduced_motion="reduce")
        jupyterlab.open_notebook(page, details, "lab.ipynb")
        jupyterlab.run_all(page)
        panel = page.locator(".rkrl-panel")
        jupyterlab.settled(panel)
        scrubber = panel.get_by_label("Time")
        scrubber.fill(str(int(scrubber.get_attribute("max")) * 3 // 4))
        scrubber.blur()
        panel.screenshot(path=Path(__file__).parents[1] / "docs/lab.png")
