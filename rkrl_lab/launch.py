"""The `rkrl-lab` command, which opens JupyterLab on the course's first notebook.

Any arguments of the command are passed on to JupyterLab.
"""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from rkrl_lab._course import NOTEBOOKS, PACKAGE, TABLES, course_folder

WORKING_FOLDER = "rkrl_lab_notebooks"
# With any of these options, the user has chosen a folder, or only wants JupyterLab to print text.
OPTIONS_THAT_NEED_NO_COURSE = {"root_dir", "notebook_dir", "h", "help", "version"}


def main() -> None:
    try:
        arguments = jupyter_arguments(sys.argv[1:], lambda: notebook_folder(PACKAGE, Path.cwd()))
    except OSError as error:
        sys.exit(
            f"rkrl-lab cannot copy the notebooks to this folder: {error}. "
            "Run it in a folder that you can write to."
        )

    # Compile the solver in a second process while JupyterLab starts. Its errors are hidden,
    # because the first fit would meet the same error and show it in the notebook.
    # Python's -P option stops files in the current folder from replacing installed modules.
    command = [sys.executable, "-P", "-m", "rkrl_lab.precompile"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as compiler:
        try:
            from jupyterlab.labapp import main as jupyter_lab  # slow, so the compiler starts first

            jupyter_lab(arguments)
        finally:
            compiler.terminate()


def jupyter_arguments(given: list[str], find_folder: Callable[[], Path]) -> list[str]:
    """Return the user's arguments, followed by our defaults for the options that they left out.

    `find_folder` may copy the notebooks, so it is called only if the course is to be opened.
    """
    options = {_option_name(argument) for argument in given}
    defaults = ["--allow-root"]
    if "ip" not in options:
        defaults.append("--ip=127.0.0.1")

    starts_with_a_path = len(given) > 0 and not given[0].startswith("-")
    if not starts_with_a_path and options.isdisjoint(OPTIONS_THAT_NEED_NO_COURSE):
        defaults.append(f"--ServerApp.root_dir={find_folder()}")
        if "default_url" not in options:
            defaults.append(f"--LabApp.default_url=/lab/tree/{NOTEBOOKS[0]}")
    return given + defaults


def _option_name(argument: str) -> str:
    """Reduce "--ServerApp.root_dir=x" to "root_dir", and "--notebook-dir" to "notebook_dir"."""
    without_value = argument.split("=")[0]
    without_class = without_value.split(".")[-1]
    return without_class.lstrip("-").replace("-", "_")


def notebook_folder(package: Path, here: Path) -> Path:
    """Return the folder of notebooks to open.

    In a clone of the repository, that is the clone's own folder. An installed package has its
    notebooks inside it, where an upgrade would overwrite them, so they are first copied to a
    folder in `here`. A file that is already there is left as it is.
    """
    course = course_folder(package)
    is_a_clone = course.parent != package
    if is_a_clone:
        return course

    folder = here if here.name == WORKING_FOLDER else here / WORKING_FOLDER
    folder.mkdir(exist_ok=True)
    for name in NOTEBOOKS + TABLES:
        if not os.path.lexists(folder / name):
            _copy_whole_file(course / name, folder / name)
    return folder


def _copy_whole_file(source: Path, target: Path) -> None:
    """Copy to a temporary place and then rename, so that a full disk never leaves half a file."""
    with TemporaryDirectory(dir=target.parent) as temporary_folder:
        temporary_copy = Path(temporary_folder, target.name)
        shutil.copyfile(source, temporary_copy)
        os.replace(temporary_copy, target)
