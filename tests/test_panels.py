import io

import gymnasium
import ipywidgets
import numpy as np
import pytest
from PIL import Image

import rkrl_lab as rk
from rkrl_lab.experiments.presets import NAMED_TASKS, PRESETS
from rkrl_lab.panels import lab as lab_module
from tests.conftest import changed, random_data


def other_values(control):
    """Both ends of a slider, or every choice."""
    if hasattr(control, "options"):
        choices = control._options_values
        values = [choices[0], choices[-1]] if len(choices) > 6 else choices
    elif isinstance(control, ipywidgets.FloatLogSlider):
        values = [2**control.min, 2**control.max]
    elif hasattr(control, "max"):
        values = [control.min, control.max]
    elif isinstance(control, ipywidgets.Text):
        values = [", ".join(reversed(control.value.split(", ")))]
    else:
        values = [not control.value]
    return [value for value in values if value != control.value]


def look(panel):
    return panel.picture.jpeg, getattr(panel, "_system", None)


def move_every_control(panel, skip=()):
    opening = look(panel)
    for name, control in panel.controls.items():
        if name in skip:
            continue
        seen, before = {opening}, control.value
        for value in other_values(control):
            control.value = value
            refused = value == "riccati" and "does not suit" in str(panel.error)
            assert panel.error is None or refused, (name, value, panel.error)
            seen.add(look(panel))
        assert len(seen) > 1 or name == "mismatched", f"{name} changed nothing"
        control.value = before
        panel.reset()
        assert look(panel) == opening, f"the picture remembers {name}"


def ask_for_rollouts(lab):
    for _ in range(2000):
        lab.player._handle_custom_msg({"wanted": lab.player.wanted}, [])
        if lab.error or f'"number": {lab.player.wanted},' in lab.player.runs:
            return lab.player.runs
    raise AssertionError("scoring never finished")


@pytest.mark.parametrize("task", NAMED_TASKS)
def test_every_control_of_the_lab(task):
    move_every_control(rk.Lab(task), skip=() if task == "puddle_world" else ("preset", "task"))


@pytest.mark.parametrize(
    "make",
    [
        lambda: rk.panels.Mismatch("acrobot"),
    ],
)
def test_every_control_of_the_course_panels(make):
    move_every_control(make())


def test_every_control_on_a_log_and_an_environment(data):
    hidden = ("mismatched", "mismatch")
    move_every_control(rk.Lab(data, state="0.2, 0.7"), skip=(*hidden, "n_samples", "seed"))
    move_every_control(rk.Lab(gymnasium.make("CartPole-v1")), skip=hidden)


def click(panel, ax, x, y):
    across, up = panel.figure.transFigure.inverted().transform(ax.transData.transform((x, y)))
    panel.picture._handle_custom_msg({"x": across, "y": 1 - up}, [])


def test_clicks_choose_a_point():
    lab = rk.Lab("acrobot")
    click(lab, lab.axes["robust"], -1, 2.5)
    assert lab.values["state"] == "-1, 0, 2.5, 0"


def test_beta_moves_everything_but_the_scale_and_the_twin():
    lab = rk.Lab()
    before, runs = lab.overview, ask_for_rollouts(lab)
    lab.controls["beta"].value = 0.3
    assert (lab.agent.beta, lab.baseline.beta) == (0.3, 0)
    assert lab.baseline is before.baseline
    assert lab.agent.representatives_ is before.agent.representatives_
    assert vars(lab.overview.scale) == vars(before.scale)
    assert lab.overview.case.mass_moved == pytest.approx(0.15)
    assert ask_for_rollouts(lab) != runs
    plane = lab.overview.plane
    cells = plane.states_at(plane.x.ravel(), plane.y.ravel())
    assert plane.values(lab.agent).ravel() == pytest.approx(lab.agent.value(cells))


def test_scoring_in_turns_gives_the_scores_of_evaluate(monkeypatch):
    monkeypatch.setattr(lab_module, "TURN_SECONDS", 0)
    lab = rk.Lab()
    lab.player._handle_custom_msg({"wanted": lab.player.wanted}, [])
    assert lab.player.runs == "null"
    lab.set(beta=0.5, mismatch=0.15)
    ask_for_rollouts(lab)
    for agent, score in zip((lab.baseline, lab.agent), lab.scores(), strict=True):
        assert (score.returns == rk.evaluate(agent, rk.PuddleWorld(0.15), 20).returns).all()


def test_a_failure_shows_in_words_and_the_panel_goes_on():
    lab, other = rk.Lab(), rk.Lab()
    opening = lab.picture.jpeg
    for bad, words in (({"metric": "riccati"}, "does not suit"), ({"state": "<b>"}, "&lt;b&gt;")):
        lab.set(**bad)
        assert words in lab._message.value
        assert "failed" in repr(lab)
        lab.reset()
        assert (lab.error, lab.picture.jpeg) == (None, opening)
    lab.set(task="acrobot")
    assert (other.error, other.picture.jpeg, other.values["task"]) == (
        None,
        opening,
        "puddle_world",
    )
    for bad in ({"beta": 3}, {"betta": 1}, {"metric": "cosine"}):
        with pytest.raises(ValueError, match=next(iter(bad))):
            lab.set(**bad)


@pytest.mark.parametrize("name", PRESETS)
def test_a_story_shows_while_its_settings_do(name):
    lab, preset = rk.Lab("acrobot", beta=0.7), PRESETS[name]
    lab.controls["preset"].value = name
    expected = rk.default_agent(NAMED_TASKS[preset.task]).set_params(**preset.settings)
    assert (lab.note, lab.values["preset"]) == (preset.story, name)
    assert repr(lab.agent) == repr(expected.set_params(**{"gamma": 0.99}))
    lab.set(beta=0.77)
    assert (lab.note, lab.values["preset"]) == ("", None)


def pixels(save):
    buffer = io.BytesIO()
    save(buffer, dpi=80, format="png")
    return np.array(Image.open(buffer))


@pytest.mark.parametrize("source", ["acrobot", "log", "env"])
def test_the_code_reproduces_the_saved_figure(source):
    nasty = ["$\\frac$ <img src=x>", "'); raise SystemExit #", '_"\n']
    data, env = random_data(), gymnasium.make("CartPole-v1")
    data = changed(data, actions=np.array(nasty)[data.actions], state_names=nasty[:2])
    lab = rk.Lab({"log": data, "env": env}.get(source, source), beta=0.4, representatives=60)
    if source == "acrobot":
        lab.set(mismatched="link2_mass", mismatch=1.5, three_d=True, seed=3)
    lab._show_code.value = True
    scope = {"data": data, "env": env}
    exec(lab.code(), scope)
    assert (scope["agent"].weights_ == lab.agent.weights_).all()
    assert (pixels(scope["figure"].savefig) == pixels(lab.save_figure)).all()
    assert "<img" not in lab._code.value


@pytest.mark.parametrize(("width", "n_actions"), [(1, 2), (3, 1), (9, 12)])
def test_logs_of_any_shape(width, n_actions):
    lab = rk.Lab(random_data(width=width, n_actions=n_actions))
    lab.set(three_d=True)
    assert lab.error is None
    assert "image/png" in lab._repr_mimebundle_()


def test_an_environment_has_rollouts_and_a_wrong_one_is_explained(data):
    assert "return" in ask_for_rollouts(rk.Lab(gymnasium.make("CartPole-v1")))
    car = gymnasium.make("MountainCar-v0")
    assert "return" in ask_for_rollouts(rk.Lab(data, env=car, state=[0.5, 0.25]))
    for source, options, words in (
        (data, {"env": gymnasium.make("CartPole-v1")}, "4 columns"),
        (changed(data, actions=data.actions - 1), {"env": car}, "Relabel"),
        (data, {"n_samples": 1000}, "n_samples has no meaning"),
        (data, {"metric": np.eye(2)}, "metric must be one of"),
        (data, {"model_neighbors": 100}, "ends at 80"),
    ):
        with pytest.raises(ValueError, match=words):
            rk.Lab(source, **options)
