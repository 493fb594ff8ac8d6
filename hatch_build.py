"""Put the course's files in a build, and nothing else that a clone has in notebooks/."""

from pathlib import Path
from runpy import run_path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class CourseFiles(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        course = run_path(str(Path(self.root, "rkrl_lab", "_course.py")))
        names = course["NOTEBOOKS"] + course["TABLES"]
        build_data["artifacts"] += [f"/notebooks/{name}" for name in names]
