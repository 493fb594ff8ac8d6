"""The README's two commands: one line to the running lab, and one line to passing tests."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def shell_blocks(page):
    text = (ROOT / page).read_text(encoding="utf-8")
    return re.findall(r"```sh\n(.*?)\n```", text, re.DOTALL)


def readme_line(word):
    (block,) = [block for block in shell_blocks("README.md") if word in block]
    return block


@pytest.mark.parametrize("program", ["rkrl-lab", "pytest"])
def test_each_command_is_one_line_that_makes_its_own_environment(program):
    line = readme_line(program)
    assert "\n" not in line
    assert line.startswith("python3 -m venv .venv && ")
    assert line in shell_blocks("docs/install.md")


def test_ci_runs_the_readmes_test_line_before_it_installs_anything_else():
    script = (ROOT / ".ci/run").read_text(encoding="utf-8")
    uses_of_venv = [line.strip() for line in script.splitlines() if ".venv" in line]
    assert uses_of_venv[:2] == ["rm -rf .venv", readme_line("pytest")]


@pytest.mark.skipif(not shutil.which("bash"), reason=".ci/run is a Bash script")
def test_ci_stops_when_the_first_command_of_the_test_line_fails(tmp_path):
    """Run a copy of the script in an empty folder, with stand-ins for the programs it calls."""
    (tmp_path / ".ci").mkdir()
    shutil.copy(ROOT / ".ci/run", tmp_path / ".ci")
    statuses = {"python3": 7, "chromium": 0, "Xvfb": 0, "npx": 0}
    stand_ins = "".join(f"{name}() {{ return {status}; }}; " for name, status in statuses.items())
    command = ["bash", "-c", f'{stand_ins} source "$0"', tmp_path / ".ci/run"]
    assert subprocess.run(command, cwd=tmp_path).returncode == 7
