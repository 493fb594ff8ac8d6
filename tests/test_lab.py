"""The lab's settings, its errors and its background work."""

import gc
import io

import numpy as np
import pytest
import traitlets

import rkrl_lab as rk
from rkrl_lab.panels.widget import conversation
from rkrl_lab.panels.widget.controls import BETAS
from rkrl_lab.panels.widget.encoding import pack
from rkrl_lab.rollouts.mismatch import mismatch_curve
from rkrl_lab.views import fits as fits_module
from rkrl_lab.views.presets import NAMED_TASKS, PRESETS
from tests.panels import look, other_values, page, small_lab, take_turns, tell


def upper_row(lab):
    return tuple(
        pack(lab.picture.charts[name]) for name in ("baseline", "robust", "arrows", "bars")
    )


def test_every_control_changes_the_picture_and_leaves_no_trace():
    lab = small_lab(beta=0.5)
    opening = look(lab)
    for key, control in lab.offered(lab.settings).items():
        if control.place == "hidden" or key in ("task", "preset", "mismatched"):
            continue
        seen = set()
        for value in other_values(control, lab.values[key]):
            lab.controls[key].value = value
            assert lab.error is None or value == "riccati", (key, value, lab.error)
            if not lab.error:
                lab.scores()
                seen.add((upper_row(lab), lab.picture.caption))
            lab.reset()
        lab.scores()
        # All of a task's actions share their states, so caution has nothing to do.
        assert bool(seen - {(upper_row(lab), lab.picture.caption)}) == (key != "caution"), key
    assert look(lab) == opening


@pytest.mark.parametrize("name", PRESETS)
def test_a_story_is_told_only_while_its_settings_hold(name):
    lab, preset = small_lab(beta=0.7), PRESETS[name]
    lab.controls["preset"].value = name
    expected = rk.default_agent(NAMED_TASKS[preset.task]).set_params(**preset.settings)
    assert repr(lab.agent) == repr(expected)
    lab.set(three_d=True, episode=3)
    assert (lab.picture.note, lab.values["preset"]) == (preset.story, name)
    for change in (
        {"seed": 1},
        {"beta": 0.77},
        {"caution": 0},
        {"mismatch": lab.values["mismatch"] + 0.01},
    ):
        assert lab.next_settings(lab.settings, change).preset is None
    lab.set(beta=0.77)
    assert (lab.picture.note, lab.controls["preset"].value) == ("", None)


def test_the_next_settings_are_a_new_value_and_change_nothing():
    lab = small_lab("acrobot")
    before, agent = lab.settings, lab.agent
    after = lab.next_settings(before, {"mismatch": 1.5, "mismatched": "link2_mass"})
    assert (after.mismatched, after.mismatch) == ("link2_mass", 1.5)
    assert lab.next_settings(after, {"mismatched": "link1_mass"}).mismatch == 1
    assert lab.next_settings(before, {"n_samples": 1000, "seed": 2}).representatives == 100
    many = before | {"representatives": 1000}
    assert lab.next_settings(many, {"n_samples": 1000}).representatives == 334
    assert (lab.settings, lab.agent) == (before, agent)
    with pytest.raises(AttributeError):
        before.beta = 1


def test_values_between_the_stops_are_solved_exactly(data):
    lab = rk.Lab(data, beta=0.025, value_bandwidth=3)
    exact = rk.RobustKBRL(beta=0.025, value_bandwidth_scale=3).fit(data)
    assert (lab.agent.weights_ == exact.weights_).all()
    tell(lab, set={"beta": 0.0333})
    assert lab.agent.beta == lab.controls["beta"].value == 0.0333


def test_a_refused_value_changes_nothing():
    lab = small_lab()
    before = lab.settings
    for bad in ({"beta": 3}, {"betta": 1}, {"metric": "cosine"}, {"seed": 0.5}, {"gamma": "x"}):
        with pytest.raises(ValueError, match=next(iter(bad))):
            lab.set(**bad, value_bandwidth=4)
    with pytest.raises(ValueError, match="ends at 2"):
        lab.controls["beta"].value = 3
    tell(lab, set={"beta": -1})
    assert "ends at 0" in page(lab)["complaint"]
    assert (lab.settings, lab.controls["beta"].value, lab.error) == (before, before.beta, None)


def test_controls_can_be_observed_and_linked():
    lab, other = small_lab(), small_lab()
    traitlets.link((lab.controls["beta"], "value"), (other.controls["beta"], "value"))
    tell(lab, set={"beta": 0.4})
    assert other.agent.beta == 0.4


def test_after_a_failure_nothing_old_passes_for_a_result():
    lab = small_lab()
    opening = look(lab)
    for bad, words in (({"metric": "riccati"}, "does not suit"), ({"state": "<b>"}, "'<b>'")):
        lab.set(**bad)
        assert words in page(lab)["error"]
        assert "failed" in repr(lab)
        for stale in (lab.scores, lab.code, lambda: lab.save_figure(io.BytesIO())):
            with pytest.raises(RuntimeError, match=words):
                stale()
        lab.reset()
        assert (lab.error, look(lab)) == (None, opening)


def test_an_interrupt_leaves_the_settings_that_are_on_show(monkeypatch):
    lab = small_lab()
    before, opening = lab.settings, look(lab)

    def interrupt(*_, **__):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(rk.RobustKBRL, "refit", interrupt)
        with pytest.raises(KeyboardInterrupt):
            lab.controls["representatives"].value = 50
        tell(lab, set={"representatives": 60})
    assert "Interrupted" in page(lab)["complaint"]
    assert (lab.settings, lab.controls["representatives"].value) == (before, 100)
    assert look(lab) == opening


def test_a_state_outside_the_data_gets_a_note():
    lab = small_lab()
    assert not lab.picture.warning
    lab.set(state=[3, 0.5])
    assert "outside the data" in lab.picture.warning


def test_show_offers_only_the_named_settings():
    lab = small_lab("acrobot", show=["beta", "mismatch", "metric"])
    places = {control["key"]: control["place"] for control in page(lab)["controls"]}
    assert [key for key in places if places[key] in ("top", "main", "more")] == [
        "beta",
        "mismatch",
        "metric",
    ]
    assert not rk.Lab(show=["beta"]).picture.note  # a story would give a lesson's answer away
    with pytest.raises(ValueError, match="no control 'betta'"):
        small_lab(show=["betta"])


def test_short_turns_that_are_cut_into_give_the_same_picture(monkeypatch):
    monkeypatch.setattr(conversation, "TURN_SECONDS", 0)
    monkeypatch.setattr(fits_module, "PATIENCE", 0)
    lab = small_lab()
    for _ in range(3):
        tell(lab, turn="work")
    assert lab.picture.playback.name.startswith("Episode")  # it plays before it is scored
    assert lab.picture.caption == "Scoring…"
    tell(lab, set={"beta": 0.5, "mismatch": 0.15})
    take_turns(lab)
    shown = tuple(map(pack, lab.picture.charts.values()))
    assert shown == look(small_lab(beta=0.5, mismatch=0.15))[: len(shown)]


def test_frames_go_ahead_nearest_first_and_are_the_exact_pictures(monkeypatch):
    lab, frames = small_lab(beta=0.1), []
    monkeypatch.setattr(lab, "send", lambda header, charts=(): frames.append((header, charts)))
    take_turns(lab)
    sent = {header["frame"]: charts for header, charts in frames if "frame" in header}
    assert list(sent)[:3] == [0.1, 0.09, 0.12]
    assert sorted(sent) == list(BETAS)
    for beta in (0, 0.35, 2):
        assert tuple(sent[beta]) == upper_row(small_lab(beta=beta))[1:]

    frames.clear()
    lab.set(beta=1, mismatch=0.12)
    take_turns(lab)
    assert not any("frame" in header for header, _ in frames)
    family = page(lab)["ahead"]["family"]
    lab.set(state=[0.5, 0.5])
    assert page(lab)["ahead"]["family"] != family


def test_memory_is_given_back():
    def agents():
        gc.collect()
        return sum(type(thing) is rk.RobustKBRL for thing in gc.get_objects())

    lab = small_lab()
    lab.scores()
    before = agents()
    for bandwidth in np.linspace(0.5, 3, 12):
        lab.set(value_bandwidth=bandwidth)
        lab.scores()
    assert agents() <= before


def test_mismatch_draws_both_policies_against_the_field():
    panel = rk.panels.Mismatch("puddle_world", beta=0.5, seed=1)
    chart, task = panel.complete().charts["returns"], rk.PuddleWorld()
    agent = rk.default_agent(task).fit(rk.collect(task, seed=1))
    for beta in (0, 0.5):
        runs = mismatch_curve(agent.refit(beta=beta), task, "puddle_radius")
        line = chart.named(f"β = {beta}")
        assert dict(zip(line.x, line.y, strict=True)) == {x: run.mean for x, run in runs.items()}
