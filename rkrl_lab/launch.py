"""The `rkrl-lab` command: JupyterLab on the first notebook. It passes its arguments on."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from rkrl_lab._course import NOTEBOOKS, PACKAGE, TABLES, course_folder

WORKING_FOLDER = "rkrl_lab_notebooks"


def notebook_folder(package: Path, here: Path) -> Path:
    """A checkout's own notebooks, or else a copy of the installed ones that is safe to edit."""
    course = course_folder(package)
    if course.parent != package:
        return course
    folder = here if here.name == WORKING_FOLDER else here / WORKING_FOLDER
    folder.mkdir(exist_ok=True)
    for name in NOTEBOOKS + TABLES:
        if not os.path.lexists(folder / name):
            # A copy gets its name only when whole, or a full disk would leave half of it for good.
            with TemporaryDirectory(dir=folder) as scratch:
                os.replace(shutil.copyfile(course / name, Path(scratch, name)), folder / name)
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
            arguments.append(f"--LabApp.default_url=/lab/tree/{NOTEBOOKS[0]}")
    return [*given, *arguments]


def main() -> None:
    try:
        arguments = jupyter_arguments(sys.argv[1:], lambda: notebook_folder(PACKAGE, Path.cwd()))
    except OSError as error:
        sys.exit(f"rkrl-lab cannot copy the notebooks here: {error}. Run it in a folder of yours.")
    # Numba compiles while JupyterLab starts. If that fails, the first fit will say why.
    command = [sys.executable, "-P", "-m", "rkrl_lab.precompile"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as compiling:
        try:
            from jupyterlab.labapp import main as jupyter_lab

            jupyter_lab(arguments)
        finally:
            compiling.terminate()
