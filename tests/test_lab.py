"""The lab's settings, its errors and its background work."""

import gc
import io
import json
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest
import traitlets

import rkrl_lab as rk
from rkrl_lab.panels.beta import BETAS
from rkrl_lab.panels.widget import conversation, notebook
from rkrl_lab.panels.widget.controls import slider
from rkrl_lab.panels.widget.encoding import pack
from rkrl_lab.views import fits as fits_module
from rkrl_lab.views.presets import NAMED_TASKS, PRESETS
from tests.mismatch import mismatch_curve
from tests.panels import finish_work, look, other_values, page, small_lab, tell

SLIDERS = "beta", "value_bandwidth", "model_bandwidth", "representatives"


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
    assert lab.settings == before
    assert (lab.agent.weights_ == agent.weights_).all()
    with pytest.raises(AttributeError):
        before.beta = 1


def test_values_between_the_stops_are_solved_exactly(data):
    lab = rk.Lab(data, beta=0.025, value_bandwidth=3)
    exact = rk.RobustKBRL().fit(data).refit(beta=0.025, value_bandwidth_scale=3)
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


def test_short_steps_that_are_cut_into_give_the_same_picture(monkeypatch):
    monkeypatch.setattr(conversation, "WORK_SECONDS", 0)
    monkeypatch.setattr(fits_module, "PATIENCE", 0)
    lab = small_lab()
    for _ in range(3):
        tell(lab, work="step")
    assert lab.picture.playback.name.startswith("Episode")  # it plays before it is scored
    assert lab.picture.caption == "Scoring…"
    tell(lab, set={"beta": 0.5, "mismatch": 0.15})
    finish_work(lab)
    shown = tuple(map(pack, lab.picture.charts.values()))
    assert shown == look(small_lab(beta=0.5, mismatch=0.15))[: len(shown)]


def test_previews_go_nearest_first_and_are_the_exact_pictures(monkeypatch):
    lab, previews, parts, forgotten = small_lab(beta=0.1), [], {}, []
    opening = lab.values

    def receive(message, buffers=()):
        forgotten.extend(message.get("forget", []))
        if "key" in message:
            assert not parts.keys() & message["fresh"]
            parts.update(zip(message["fresh"], buffers, strict=True))
            values = json.loads(message["key"])
            moved = [(key, values[key]) for key in SLIDERS if values[key] != opening[key]]
            charts = [tuple(map(parts.get, pair)) for pair in message["parts"].values()]
            previews.append((*(moved or [("beta", 0.1)]), tuple(charts)))

    monkeypatch.setattr(lab, "send", receive)
    finish_work(lab)
    sent = dict(previews)
    near = {"beta": (0.09, 0.1, 0.12), "representatives": (90, 150)}
    near |= {"value_bandwidth": (1.68, 2.38), "model_bandwidth": (0.841, 1.19)}
    assert set(list(sent)[:9]) == {(key, stop) for key in near for stop in near[key]}
    assert sorted(stop for key, stop in sent if key == "beta") == list(BETAS)
    for key, stop in [*list(sent)[:9], ("beta", 0), ("beta", 2)]:
        assert sent[key, stop] == upper_row(small_lab(**{"beta": 0.1, key: stop})), (key, stop)

    previews.clear()
    lab.set(mismatch=0.12)
    finish_work(lab)
    assert (previews, forgotten) == ([], [])
    monkeypatch.setattr(
        lab, "send", lambda message, _=(): forgotten.extend(message.get("forget", []))
    )
    lab.set(state=[0.5, 0.5])
    finish_work(lab)
    assert len(forgotten) == len(sent)


def test_a_slider_takes_its_own_end_however_it_was_worked_out():
    for high in (3 * 0.3, 0.9, 3 * 0.1):
        control = slider("Mass", "", 0.1, 0, high, 0.1)
        assert [control.accept("mass", end) for end in (high, round(high, 3))] == [
            high,
            round(high, 3),
        ]
        with pytest.raises(ValueError, match="outside its slider"):
            control.accept("mass", high + 1e-6)


def test_a_comma_in_one_box_does_not_spill_into_the_next():
    lab = small_lab()
    before = lab.settings
    tell(lab, set={"state": ["0,4", "0.6"]})
    assert "point for decimals" in page(lab)["complaint"]
    assert (lab.settings, lab.error) == (before, None)
    tell(lab, set={"state": ["−0.25", " 0.6"]})
    assert lab.values["state"] == "-0.25, 0.6"


@pytest.mark.parametrize(
    "arguments",
    ["Pond()", "rk.collect(Pond(), 500),\n env=Pond()", "source=gymnasium.make('FrozenLake-v1')"],
)
def test_code_runs_for_a_source_that_was_made_in_the_call(arguments, tmp_path):
    cell = tmp_path / "cell.py"
    cell.write_text(f"β = 0.5; lab = rk.Lab({arguments}, beta=β)", encoding="utf-8")
    pond = type("Pond", (rk.PuddleWorld,), {"n_samples": 4000, "max_steps": 20})
    scope = {"rk": rk, "gymnasium": gymnasium, "Pond": pond}
    exec(compile(cell.read_text(encoding="utf-8"), cell, "exec"), scope)
    exec(scope["lab"].code(), scope)
    assert "Value at β = 0.5" in [axes.get_title() for axes in scope["figure"].axes]


def test_a_kernel_that_gives_only_a_header_counts_as_watched(monkeypatch):
    kernel = SimpleNamespace(get_parent=lambda: {"header": {}})
    monkeypatch.setattr(notebook, "get_ipython", lambda: SimpleNamespace(kernel=kernel))
    assert notebook.is_watched()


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
    complete = look(lab)
    tell(lab, work="release")
    assert agents() <= before - 2
    assert look(lab) == complete


def test_mismatch_draws_both_policies_against_the_field():
    panel = rk.panels.Mismatch("puddle_world", beta=0.5, seed=1)
    chart, task = panel.complete().charts["returns"], rk.PuddleWorld()
    agent = rk.default_agent(task).fit(rk.collect(task, seed=1))
    for beta in (0, 0.5):
        runs = mismatch_curve(agent.refit(beta=beta), task, "puddle_radius")
        line = chart.named(f"β = {beta}")
        assert dict(zip(line.x, line.y, strict=True)) == {x: run.mean for x, run in runs.items()}
