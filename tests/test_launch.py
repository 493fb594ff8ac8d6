import subprocess
import sys
from pathlib import Path

import pytest

from rkrl_lab import launch


def test_a_checkout_opens_its_own_notebooks(tmp_path):
    assert (launch.notebook_folder(launch.PACKAGE, tmp_path) / launch.FIRST_NOTEBOOK).is_file()


def test_an_installed_copy_never_overwrites_edits(tmp_path):
    installed = tmp_path / "package/notebooks"
    installed.mkdir(parents=True)
    for name in ("a.ipynb", "b.csv"):
        (installed / name).write_text("ours")
    folder = launch.notebook_folder(installed.parent, tmp_path)
    (folder / "a.ipynb").write_text("edited")
    (folder / "b.csv").unlink()
    for here in (tmp_path, folder):
        assert launch.notebook_folder(installed.parent, here) == folder
        assert {p.name: p.read_text() for p in folder.iterdir()} == {
            "a.ipynb": "edited",
            "b.csv": "ours",
        }


@pytest.mark.parametrize(
    ("given", "added"),
    [
        (
            ["--port", "9"],
            [
                "--ip=127.0.0.1",
                "--ServerApp.root_dir=nb",
                "--LabApp.default_url=/lab/tree/00_start_here.ipynb",
            ],
        ),
        (["--ServerApp.ip=::1", "--notebook-dir", "mine"], []),
        (["mine.ipynb"], ["--ip=127.0.0.1"]),
    ],
)
def test_the_users_arguments_win(given, added):
    assert launch.jupyter_arguments(given, lambda: Path("nb")) == [*given, "--allow-root", *added]


def test_a_solver_script_imports_neither_widgets_nor_matplotlib():
    script = (
        "import sys, rkrl_lab as rk; task = rk.PuddleWorld();"
        "rk.evaluate(rk.default_agent(task).fit(rk.collect(task, 4000)), task, 2);"
        "print({'matplotlib', 'ipywidgets', 'anywidget', 'IPython'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
