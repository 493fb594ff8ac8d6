"""The `rkrl-lab` command: JupyterLab on the first notebook. It passes its arguments on."""

import os
import shutil
import sys
from collections.abc import Callable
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


def jupyter_arguments(given: list[str], find_folder: Callable[[], Path]) -> list[str]:
    """The user's arguments, and our defaults for what they leave open."""
    named = {word.split("=")[0].split(".")[-1].lstrip("-").replace("-", "_") for word in given}
    arguments = ["--allow-root"]
    if "ip" not in named:
        arguments.append("--ip=127.0.0.1")
    opens_own_path = bool(given) and not given[0].startswith("-")
    if not (opens_own_path or named & {"root_dir", "notebook_dir", "h", "help", "version"}):
        arguments.append(f"--ServerApp.root_dir={find_folder()}")
        if "default_url" not in named:
            arguments.append(f"--LabApp.default_url=/lab/tree/{FIRST_NOTEBOOK}")
    return [*given, *arguments]


def main() -> None:
    from jupyterlab.labapp import main as jupyter_lab

    try:
        arguments = jupyter_arguments(sys.argv[1:], lambda: notebook_folder(PACKAGE, Path.cwd()))
    except OSError as error:
        sys.exit(f"rkrl-lab cannot copy the notebooks here: {error}. Run it in a folder of yours.")
    jupyter_lab(arguments)
