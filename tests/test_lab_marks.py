"""What the lab's picture says, against the agent's own numbers."""

import re

import numpy as np
import pytest
from scipy.stats import ttest_rel

import rkrl_lab as rk
from rkrl_lab.drawing.marks import Strokes
from rkrl_lab.plots.values import ValueScale
from rkrl_lab.views.actions import glyphs_for
from tests.panels import points, small_lab, tell

STATE, WIDE = [0.3, 0.6], rk.PuddleWorld(puddle_radius=0.2)


@pytest.fixture(scope="module")
def lab():
    lab = small_lab(beta=0.6, representatives=200)
    lab.complete()
    return lab


@pytest.fixture(scope="module")
def runs(lab):
    return [rk.evaluate(agent, WIDE, 20, traces=20) for agent in (lab.baseline, lab.agent)]


def parse(text):
    return float(text.replace("−", "-").replace(",", ""))


def numbers(text):
    return [parse(found) for found in re.findall(r"−?\d[\d,]*\.?\d*(?:e−?\d+)?", text)]


def test_colours_rise_with_the_value_and_the_bar_reads_true(lab):
    ticks = lab.picture.charts["robust"].colour_bar
    heights, values = [], []
    for name, agent in (("baseline", lab.baseline), ("robust", lab.agent)):
        image = lab.picture.charts[name].named("values")
        x, y = (np.linspace(*ends, 111)[1::2] for ends in (image.box[:2], image.box[2:]))
        values += [agent.value([[a, b] for b in y for a in x])]
        heights += [image.values.ravel()]
    values, heights = np.concatenate(values), np.concatenate(heights)
    order = values.argsort()
    assert (np.diff(heights[order]) > -1e-6).all()  # one scale serves both
    seen = {height: parse(text) for height, text in ticks.items() if height > heights.min()}
    assert len(seen) > 2
    assert np.interp([*seen.values()], values[order], heights[order]) == pytest.approx(
        [*seen], abs=0.01
    )


def test_a_drag_of_beta_leaves_the_scale_and_the_twin(lab):
    other = small_lab(beta=2, representatives=200).picture.charts
    assert other["robust"].colour_bar == lab.picture.charts["robust"].colour_bar
    assert other["robust"].named("values").values.min() == pytest.approx(0, abs=1e-6)
    twins = other["baseline"], lab.picture.charts["baseline"]
    assert np.array_equal(*(chart.named("values").values for chart in twins))


def test_a_reading_is_the_value_and_action_of_its_state(lab):
    for name, agent in (("baseline", lab.baseline), ("robust", lab.agent)):
        chart = lab.picture.charts[name]
        states = [[x, y] for y in chart.centres[1] for x in chart.centres[0]]
        value, action = chart.readings
        assert value.cells.ravel() == pytest.approx(agent.value(states))
        words = [action.words[int(k)] for k in action.cells.ravel()]
        assert words == [WIDE.action_names[k] for k in agent.predict(states)]


def test_symbols_point_where_the_policy_goes_and_mark_where_it_differs(lab):
    rng, differing = np.random.default_rng(0), 0
    for action in range(4):
        chart = lab.picture.charts["robust"]
        for mark in (m for m in chart.marks if m.name.endswith(f" {action}") and len(m.x)):
            states = points(mark)
            assert (lab.agent.predict(states) == action).all()
            assert (
                (lab.baseline.predict(states) != action) == mark.name.startswith("differs")
            ).all()
            differing += len(states) * mark.name.startswith("differs")
            move = WIDE.step([[0.5, 0.5]] * 99, [action] * 99, rng)[0].mean(axis=0) - 0.5
            way = {"▲": [0, 1], "▼": [0, -1], "▶": [1, 0], "◀": [-1, 0]}[mark.shape]
            assert np.round(move / abs(move).max()).tolist() == way
    assert differing


@pytest.mark.parametrize(
    ("names", "glyphs"),
    [
        (["down", "left", "right", "up"], "▼◀▶▲"),
        (["MoveNorth", "go_south", "up left", "stay"], "▲▼↖●"),
        (["0", "1", "2"], "●✚★"),
        (["hard left", "left", "right", "upgrade"], "●✚▶★"),
        (list("abcdef"), "012345"),
    ],
)
def test_an_arrow_follows_its_word(names, glyphs):
    assert "".join(glyphs_for(names)) == glyphs


def test_arrows_and_bars_say_who_gains_and_who_loses(lab):
    case, data = lab.agent.worst_case(STATE, "right"), lab.agent.data_
    arrows, bars = (lab.picture.charts[name] for name in ("arrows", "bars"))
    change = dict(zip(case.samples.tolist(), case.worst - case.nominal, strict=True))
    drawn = []
    for word, sign in (("gains", 1), ("keeps", 0), ("loses", -1)):
        mark = arrows.named(word)
        rows = [int(key.split()[1]) for key in mark.keys]
        assert (mark.label, {np.sign(change[row]) for row in rows}) == (word, {sign})
        assert points(mark) == pytest.approx(data.states[rows])
        assert np.c_[mark.to_x, mark.to_y] == pytest.approx(data.next_states[rows])
        assert all(word in tip for tip in mark.tips)
        drawn += rows
    assert sorted(drawn) == sorted(change)

    order = np.argsort(case.targets, kind="stable")
    assert bars.named("nominal").y.tolist() == case.nominal[order].tolist()
    assert bars.named("worst").y.tolist() == case.worst[order].tolist()
    assert bars.named("worst").keys[0] == arrows.named("gains").keys[0]
    lowest = case.samples, case.targets, case.nominal, case.worst
    assert numbers(bars.named("worst").tips[0]) == pytest.approx(
        [c[order[0]] for c in lowest], rel=0.02
    )
    assert numbers(bars.title) == pytest.approx([case.value_lost], rel=0.01)
    assert numbers(bars.x.label) == [0.3]


def test_the_paths_follow_the_nominal_and_the_worst_transitions(lab):
    agent, chart = lab.agent, lab.picture.charts["robust"]
    ends = []
    for name, side in (("nominal path", "nominal"), ("worst", "worst")):
        path = points(chart.named(name))
        actions = [2, *agent.predict(path[1:-1])]
        cases = [agent.worst_case(*step) for step in zip(path, actions, strict=False)]
        means = [getattr(case, side) @ agent.data_.next_states[case.samples] for case in cases]
        centres = [case.nominal @ agent.data_.states[case.samples] for case in cases]
        assert path[0].tolist() == STATE
        assert np.diff(path, axis=0) == pytest.approx(np.subtract(means, centres))
        ends.append(agent.value(path[-1])[0])
    assert ends[1] < ends[0]


def test_each_episode_is_a_pair_of_marks_and_the_verdict_is_the_paired_test(lab, runs):
    chart = lab.picture.charts["episodes"]
    for colour, run, score in zip(("nominal", "robust"), runs, lab.scores(), strict=True):
        assert score.returns.tolist() == run.returns.tolist()
        for shape, some in (("●", run.terminated), ("✖", run.cut)):
            expected = np.c_[np.arange(1, 21), run.returns][some]
            assert points(chart.named(f"{colour} {shape}")).tolist() == expected.tolist()
    low, high = ttest_rel(runs[1].returns, runs[0].returns).confidence_interval()
    word = "is better than" if low > 0 else "is worse than" if high < 0 else "ties with"
    assert lab.picture.caption.startswith(f"β = 0.6 {word} β = 0")
    difference, margin, *counts = numbers(lab.picture.caption)[2:]
    assert (difference - margin, difference + margin) == pytest.approx((low, high), abs=1)
    assert counts == [runs[1].terminated.sum(), 20, runs[0].terminated.sum()]
    for name, run in zip(("baseline run", "robust run"), runs, strict=True):
        shown = numbers(lab.picture.charts[name].title)[1:]
        assert shown == pytest.approx([run.mean, run.margin], abs=0.5 + 0.05 * run.margin)


@pytest.mark.parametrize(
    ("values", "word"),
    [
        ({"preset": "grown_puddle"}, "is better than"),
        ({"preset": "too_much_beta"}, "is worse than"),
    ],
)
def test_the_verdict_can_go_either_way(values, word):
    lab = rk.Lab(**values)
    lab.scores()
    assert word in lab.picture.caption


def test_a_typical_episode_plays_first_and_a_click_plays_another(runs):
    lab = small_lab(beta=0.6, representatives=200)
    name = lab.complete().playback.name
    episode = int(name.removeprefix("Typical episode ")) - 1
    for run in runs:
        assert (
            np.quantile(run.returns, 0.2) <= run.returns[episode] <= np.quantile(run.returns, 0.8)
        )
    tell(lab, set=lab.picture.charts["episodes"].named("episodes").sets[12])
    assert lab.picture.playback.name == "Episode 13"
    each = lab.picture.playback.frames_per_step
    for side, run in zip(("baseline", "robust"), runs, strict=True):
        playing = points(lab.picture.charts[side].named("playing"))
        assert playing[::each] == pytest.approx(np.array(run.traces[12]))
        ending = lab.picture.charts[f"{side} run"].named("ending")
        assert ending.text == f"Step {run.steps[12]}: {run.endings[12].reason}"
        assert ending.frame == each * run.steps[12]


def test_a_fall_is_named_and_played_to_its_end():
    lab = small_lab("double_pole", metric="standardized")
    run, picture = lab.scores()[0], lab.picture
    episode, chart = int(picture.playback.name.split()[-1]) - 1, picture.charts["baseline run"]
    assert (chart.named("ending").colour, chart.named("ending").text[-9:]) == ("bad", "pole fell")
    frames = max(len(np.atleast_2d(mark.ends)) for mark in chart.marks if isinstance(mark, Strokes))
    assert (
        picture.playback.frames + 1
        >= frames
        > (run.steps[episode] + 5) * picture.playback.frames_per_step
    )


def test_the_curves_are_the_returns_in_both_systems_and_a_click_sets_beta(lab):
    chart = lab.picture.charts["curve"]
    for name, system in (("training", rk.PuddleWorld()), ("mismatched", WIDE)):
        line, band = chart.named(name), chart.named(f"{name} band")
        for k in (0, 4, 9):
            run = rk.evaluate(lab.agent.refit(beta=line.x[k]), system, 20)
            assert line.y[k] == run.mean
            assert (band.y[k], band.y[-1 - k]) == (run.mean - run.margin, run.mean + run.margin)
    assert chart.named("beta").x == 0.6
    assert lab.click(lab.settings, "curve", 1.23, -50) == {"beta": 1.2}


def test_a_click_moves_the_two_columns_on_show():
    lab = small_lab("acrobot", state=[0.5, 0.25, 1, -2])
    tell(lab, click=["robust", -1.0012, 2.5034])
    assert lab.values["state"] == "-1, 0.25, 2.5, -2"
    assert points(lab.picture.charts["baseline"].named("state")).tolist() == [[-1, 2.5]]


@pytest.mark.parametrize("size", [1e-9, 1e-3, 1, 1e12])
def test_the_colour_bar_reads_at_any_size(size):
    scale = ValueScale(size * np.array([-3.0, -1, 0.5, 2]), -40 * size)
    ticks = scale.ticks()
    assert len(ticks) > 3
    assert [scale(parse(text)) for text in ticks.values()] == pytest.approx([*ticks])


def test_mass_that_caution_moves_is_not_passed_off_as_betas():
    rng = np.random.default_rng(0)
    states, rare = rng.random((2000, 2)), rng.random(2000) < 0.1
    data = rk.Transitions(states, rare * 1, rng.normal(size=2000), states, np.ones(2000, bool))
    lab = rk.Lab(data, beta=0, action=1)
    assert "caution" in lab.picture.charts["bars"].subtitle
    lab.set(action=0)
    assert lab.picture.charts["bars"].subtitle == ""
