"""How the settings of `rk.Lab` follow from each other, and what they mean."""

from typing import Any

from rkrl_lab.panels.lab.controls import NAMED, PARAMETERS, SMOOTHING, make_controls, metric_options
from rkrl_lab.panels.widget.controls import Control, parse_numbers
from rkrl_lab.panels.widget.model import check_keys
from rkrl_lab.panels.widget.settings import Changes, Settings
from rkrl_lab.views.fits import Fits
from rkrl_lab.views.overview import Focus
from rkrl_lab.views.presets import PRESETS, Preset
from rkrl_lab.views.problems import Problem
from rkrl_lab.views.workbench import Opening, Workbench

LEADERS = ("preset", "task", "autofit", "n_samples", "seed", "mismatched")  # each moves later ones
VIEW = ("state", "action", "x_axis", "y_axis", "three_d", "episode", "camera")


class Rules:
    """Every method is a pure function of its arguments. `own` is None for the named tasks."""

    def __init__(self, own: Problem | None) -> None:
        self.own, self.bench = own, Workbench()

    def first_settings(self, task: str | None = None, autofit: bool = False) -> Settings:
        named = {} if self.own else {"task": task, "preset": None}
        chosen = Settings(named | {"autofit": autofit})
        opening = self.opening(chosen)
        distinct = self.bench.distinct_states(opening.problem, opening.problem.n_samples, 0)
        controls = make_controls(opening, next(iter(opening.problem.ranges), None), distinct)
        return Settings({key: control.value for key, control in controls.items()}) | chosen

    def opening(self, settings: Settings) -> Opening:
        problem = self.own or self.bench.named(settings.task)
        return self.bench.opening(self.bench.tuned(problem) if settings.autofit else problem)

    def controls(self, settings: Settings) -> dict[str, Control]:
        own = make_controls(self.opening(settings), settings.mismatched, self._distinct(settings))
        return own if self.own else NAMED | own

    def meaningless(self, settings: Settings) -> set[str]:
        """The controls that this source has no use for."""
        problem = self.opening(settings).problem
        keys = set() if problem.ranges else {"mismatched", "mismatch"}
        return keys | (set() if problem.log is None else {"n_samples", "seed"})

    def idle(self, settings: Settings) -> set[str]:
        """The controls that change nothing at these settings."""
        width = len(self.opening(settings).data.state_names)
        keys = {"x_axis", "y_axis", "three_d"} if width == 1 else set()
        if self.opening(settings).data.state_labels is not None:
            keys |= {"metric", "representatives"}
        if settings.metric == "discrete":
            return keys | {*SMOOTHING, "representatives"}
        return keys | (set(SMOOTHING) if self._is_table(settings) else set())

    def next_settings(self, settings: Settings, changes: Changes) -> Settings:
        check_keys(changes, settings)
        for key in LEADERS:
            if key in changes:
                accepted = self._accepted(settings, {key: changes[key]})
                settings = self._led(settings, key, accepted[key])
        rest = {key: value for key, value in changes.items() if key not in LEADERS}
        settings |= self._accepted(settings, rest)
        return settings if self.own else settings | {"preset": self._story(settings)}

    def _accepted(self, settings: Settings, changes: Changes) -> dict[str, Any]:
        controls = self.controls(settings)
        accepted = {key: controls[key].accept(key, value) for key, value in changes.items()}
        for key in self.meaningless(settings) & {*accepted}:
            if accepted[key] != settings[key]:
                raise ValueError(f"{key} has no meaning for this source.")
        return accepted

    def _led(self, settings: Settings, key: str, value: Any) -> Settings:
        """The settings after one leader has moved."""
        if value == settings[key] or value is None:
            return settings
        if key == "preset":
            return self._told(PRESETS[value]) | {key: value}
        if key == "task":
            return self.first_settings(value)
        if key == "autofit":
            test = {name: settings[name] for name in ("mismatched", "mismatch")}
            return self.first_settings(settings.get("task"), value) | test
        moved = settings | {key: value}
        if key == "mismatched":
            return moved | {"mismatch": self.controls(moved)["mismatch"].value}
        most = self._distinct(moved)
        count = most if self._is_table(settings) else min(most, settings.representatives)
        return moved | {"representatives": count}

    def _told(self, preset: Preset) -> Settings:
        keys = {parameter: key for key, parameter in PARAMETERS.items()}
        told = {keys.get(name, name): value for name, value in preset.settings.items()}
        for field, value in preset.mismatch.items():
            told |= {"mismatched": field, "mismatch": value}
        return self.first_settings(preset.task) | told

    def _story(self, settings: Settings) -> str | None:
        """A story is told only of its own fit and test, at its own seed."""
        shown = settings.without(*VIEW, "preset")
        for name, story in PRESETS.items():
            if story.task == settings.task and self._told(story).without(*VIEW, "preset") == shown:
                return name
        return None

    def _distinct(self, settings: Settings) -> int:
        problem = self.opening(settings).problem
        return self.bench.distinct_states(problem, settings.n_samples, settings.seed)

    def _is_table(self, settings: Settings) -> bool:
        has_all = settings.representatives == self._distinct(settings)
        return self.opening(settings).is_table and (has_all or self._keeps_its_count(settings))

    def _keeps_its_count(self, settings: Settings) -> bool:
        opening = self.opening(settings)
        now = settings.representatives, settings.n_samples, settings.seed
        return now == (opening.representatives, opening.problem.n_samples, 0)

    def parameters(self, settings: Settings) -> dict[str, Any]:
        """The agent's. Representatives stay as they were given until their count is moved."""
        opening = self.opening(settings)
        parameters = {name: settings[key] for key, name in PARAMETERS.items()}
        parameters["metric"] = metric_options(opening)[settings.metric]
        if self._keeps_its_count(settings) and (opening.is_table or settings.metric != "discrete"):
            parameters["representatives"] = opening.problem.agent.representatives
        elif settings.metric == "discrete":
            parameters["representatives"] = None
        return parameters

    def fits(self, settings: Settings) -> Fits:
        problem, parameters = self.opening(settings).problem, self.parameters(settings)
        return self.bench.fits(problem, settings.n_samples, settings.seed, parameters)

    def focus(self, settings: Settings) -> Focus:
        opening = self.opening(settings)
        data = self.bench.data(opening.problem, settings.n_samples, settings.seed)
        labels, story = data.action_labels, settings.get("preset")
        if data.state_labels is None:
            state = parse_numbers("State", settings.state, len(data.state_names))
        else:
            state = data.read_states([settings.state])[0]
        if settings.action not in labels.tolist():
            raise ValueError(f"These samples never take the action {settings.action!r}.")
        return Focus(
            settings.beta,
            tuple(state.tolist()),
            labels.tolist().index(settings.action),
            (settings.x_axis, settings.y_axis),
            opening.problem.mismatched(settings.mismatched, settings.mismatch),
            settings.episode - 1 if settings.episode else None,
            PRESETS[story].data_seeds if story else 0,
        )

    def figure_keywords(self, settings: Settings) -> dict[str, Any]:
        """The arguments of `plot_overview` that are plain values."""
        focus, opening = self.focus(settings), self.opening(settings)
        state = list(focus.state) if opening.data.state_labels is None else settings.state
        camera = parse_numbers("Camera", settings.camera, 2).tolist()
        optional = {
            "three_d": settings.three_d,
            "camera": settings.three_d and camera,
            "episode": settings.episode,
            "grid": opening.problem.grid and tuple(map(int, opening.problem.grid)),
            "data_seeds": focus.data_seeds,
            "system": opening.problem.system is None and "held out",
        }
        given = {name: value for name, value in optional.items() if value}
        return {"state": state, "action": settings.action, "axes": focus.axes} | given
