"""Rollouts, sent to the browser as coordinates and played there."""

import json
from collections.abc import Sequence
from typing import Any

import anywidget
import traitlets

from rkrl_lab.experiments.evaluation import Evaluation
from rkrl_lab.panels.picture import HERE
from rkrl_lab.tasks import Scene


class Player(anywidget.AnyWidget):
    """When `wanted` rises the browser dims the old runs, waits for stillness, and asks for new."""

    _esm = (HERE / "player.js").read_text(encoding="utf-8")
    wanted = traitlets.Int().tag(sync=True)
    runs = traitlets.Unicode("null").tag(sync=True)

    def show(
        self,
        scenes: Sequence[Scene],
        runs: Sequence[Evaluation],
        titles: Sequence[str],
        frames_per_step: int,
    ) -> None:
        sides = [
            {
                "window": scene.window,
                "fixed": [stroke._asdict() for stroke in scene.fixed],
                "moving": [stroke._asdict() for stroke in scene.moving],
                "trail": scene.trail,
                "steps": run.steps[0],
                "score": f"{title}: return {run.mean:.0f} ± {run.margin:.0f}".replace("-", "−"),
            }
            for scene, run, title in zip(scenes, runs, titles, strict=True)
        ]
        content = {
            "number": self.wanted,
            "sides": sides,
            "episodes": len(runs[0].returns),
            "framesPerStep": frames_per_step,
        }
        self.runs = json.dumps(content, default=_rounded)


def _rounded(array: Any) -> Any:
    return array.round(3).tolist()
