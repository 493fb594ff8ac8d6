import shutil
import subprocess
import tarfile
import tomllib
import zipfile
from pathlib import Path

import pytest
from hatchling.builders.sdist import SdistBuilder
from hatchling.builders.wheel import WheelBuilder
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
DEPENDENCIES = [Requirement(line) for line in PROJECT["dependencies"]]
BUILD_INPUTS = [
    "pyproject.toml",
    "hatch_build.py",
    "README.md",
    "rkrl_lab/__init__.py",
    "rkrl_lab/_course.py",
]
STRAYS = [
    "notebooks/my_log.csv",
    "notebooks/agent.npz",
    "notebooks/Untitled.ipynb",
    "notebooks/14_exam_answers.ipynb",
    "notebooks/00_start_here-Copy1.ipynb",
    "notebooks/.ipynb_checkpoints/00_start_here-checkpoint.ipynb",
    "notebooks/mine/01_answers.ipynb",
    "rkrl_lab/agent.npz",
]


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="git says which files are the project's")
def test_builds_ship_every_file_of_ours_and_no_stray_one(tmp_path):
    ours = subprocess.check_output(
        ["git", "ls-files", "rkrl_lab", "notebooks"], cwd=ROOT, text=True
    )
    ours, clone = ours.splitlines(), tmp_path / "clone"
    for name in [*ours, *STRAYS]:
        (clone / name).parent.mkdir(parents=True, exist_ok=True)
        (clone / name).touch()
    for name in BUILD_INPUTS:
        shutil.copy(ROOT / name, clone / name)

    (wheel,) = WheelBuilder(str(clone)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        shipped = {name for name in archive.namelist() if ".dist-info/" not in name}
    assert shipped == {
        name if name.startswith("rkrl_lab/") else f"rkrl_lab/{name}" for name in ours
    }
    (sdist,) = SdistBuilder(str(clone)).build(directory=str(tmp_path))
    with tarfile.open(sdist) as archive:
        sources = {name.partition("/")[2] for name in archive.getnames()}
    assert sources == {*ours, *BUILD_INPUTS, "PKG-INFO"}


def applying(**platform):
    return [need for need in DEPENDENCIES if not need.marker or need.marker.evaluate(platform)]


def test_binder_pins_every_dependency_at_a_version_that_we_allow():
    lines = (ROOT / "binder/requirements.txt").read_text(encoding="utf-8").splitlines()
    pins = dict(line.split("#")[0].strip().split("==") for line in lines if "==" in line)
    needs = applying(sys_platform="linux")
    assert pins.keys() - {"ipykernel", "llvmlite", "notebook", "pygame-ce"} == {
        need.name for need in needs
    }
    assert all(pins[need.name] in need.specifier for need in needs)


@pytest.mark.parametrize(("machine", "allowed"), [("x86_64", False), ("arm64", True)])
def test_only_intel_macs_are_held_to_the_numba_that_has_wheels_for_them(machine, allowed):
    needs = [
        n for n in applying(sys_platform="darwin", platform_machine=machine) if n.name == "numba"
    ]
    assert all("0.62.1" in need.specifier for need in needs)
    assert all("0.63.0" in need.specifier for need in needs) == allowed
