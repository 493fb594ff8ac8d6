"""The `rkrl-lab` command: JupyterLab on the first notebook. It passes its arguments on."""

import os
import shutil
import sys
from pathlib import Path

FIRST_NOTEBOOK = "00_start_here.ipynb"
WORKING_FOLDER = "rkrl_lab_notebooks"
PACKAGE = Path(__file__).resolve().parent


def notebook_folder(package: Path, here: Path) -> Path:
    """A checkout's own notebooks, or else a copy of the installed ones that is safe to edit."""
    installed = package / "notebooks"
    if not installed.is_dir():
        return package.parent / "notebooks"
    folder = here if here.name == WORKING_FOLDER else here / WORKING_FOLDER
    folder.mkdir(exist_ok=True)
    for source in installed.iterdir():
        if source.is_file() and not os.path.lexists(folder / source.name):
            shutil.copyfile(source, folder / source.name)
    return folder


def main() -> None:
    from jupyterlab.labapp import LabApp
    from traitlets.config import Config

    try:
        folder = notebook_folder(PACKAGE, Path.cwd())
    except OSError as error:
        sys.exit(f"rkrl-lab cannot copy the notebooks here: {error}. Run it in a folder of yours.")
    # As defaults, not arguments, so that the user's own arguments win.
    defaults = Config(
        ServerApp={"ip": "127.0.0.1", "root_dir": str(folder), "allow_root": True},
        LabApp={"default_url": f"/lab/tree/{FIRST_NOTEBOOK}"},
    )
    LabApp.launch_instance(sys.argv[1:], config=defaults)
