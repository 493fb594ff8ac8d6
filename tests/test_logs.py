import io
import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy.spatial.distance import cdist

import rkrl_lab as rk
from tests.conftest import changed

LOG = """run,t,x,push,r,done
a,0,0.5,left,1,False
a,1,1.5,right,2,False
a,2,2.5,left,3,True
b,0,7.5,right,4,False
b,1,8.5,left,5,False
"""
ROWS = [[0.5, "left", 1, 1.5, False], [1.5, "right", 2, 2.5, False]]
ROWS += [[2.5, "left", 3, 2.5, True], [7.5, "right", 4, 8.5, False]]
NAMES = {"state": "x", "action": "push", "reward": "r", "terminated": "done", "episode": "run"}


def read(text, dtype=None, **names):
    frame = pd.read_csv(io.StringIO(text), dtype=dtype)
    before = frame.copy()
    data = rk.Transitions.from_frame(frame, **NAMES | names)
    pd.testing.assert_frame_equal(frame, before)
    return data.to_frame().drop(columns="episode").to_numpy().tolist()


@pytest.mark.parametrize("dtype", [None, str, "category", pd.ArrowDtype(pa.string())])
@pytest.mark.parametrize(
    "text",
    [
        LOG,
        LOG.replace("False", "FALSE", 1).replace("True", "true"),
        LOG.replace("False", "0").replace("True", "1") + ",,,,,\n",
        LOG.replace("a,1", ",,,,,\n , ,,,,\na,1"),
        LOG.replace(",", " , "),
        LOG.replace("False", "no").replace("True", "Yes"),
        LOG.replace("False", "F").replace("True", "T"),
        LOG.replace("run,t,x,push", "RUN,T,X,Push").replace("a,1", "A,1").replace("b,1", "B.,1"),
        LOG.replace("2.5,left", "2.5,LEFT."),
        LOG.replace("b,", "A,"),
        LOG.replace("b,1,8.5,left,5,False", "b,1,8.5,,,"),
    ],
)
def test_logs_as_people_save_them(text, dtype):
    assert read(text, dtype) == ROWS


def test_interleaved_and_shuffled_episodes_never_cross():
    lines = LOG.splitlines()
    assert sorted(read("\n".join(lines[i] for i in (0, 1, 4, 2, 5, 3)))) == ROWS
    assert sorted(read("\n".join(lines[i] for i in (0, 5, 3, 1, 4, 2)), step="t")) == ROWS


def test_a_lost_row_is_not_bridged():
    with pytest.warns(UserWarning, match=r"1 of 4 rows come after a gap.*'t', row 1, is 2"):
        assert read(LOG.replace("a,1,1.5,right,2,False\n", ""), step="t") == ROWS[2:]


@pytest.mark.parametrize("flags", [("True", ""), ("False", "True")])
def test_a_closing_observation_is_the_last_next_state(flags):
    text = LOG.replace("3,True", "3,{}\na,3,3.5,,,{}".format(*flags))
    assert read(text)[2] == [2.5, "left", 3, 3.5, True]


@pytest.mark.parametrize(
    ("text", "names", "message"),
    [
        (LOG, {"reward": "pay"}, r"'pay' is missing.*'run', 't', 'x'"),
        (LOG, {"episode": None}, "next_state columns, or else the episode"),
        (LOG, {"next_state": ["x", "t"]}, "as many columns"),
        (LOG.replace("1.5", '"1,5"'), {}, "'x', row 1, is '1,5'.*decimal"),
        (LOG.replace("right,2", "right,inf"), {}, "'r', row 1"),
        (LOG.replace("1.5,right", "1.5,"), {}, "'push', row 1"),
        (LOG.replace(",", ";"), {}, "separator"),
        (LOG.replace("2,False", "2,"), {}, "'done', row 1"),
        (LOG.replace("b,0", ",0"), {}, "'run', row 3"),
        (LOG.replace("b,", "a,"), {}, "'done', row 2.*episode goes on"),
        (LOG.replace("a,1", "a,0"), {"step": "t"}, "'t', row 1.*twice"),
        (LOG.replace("3,True", "3,False\na,3,3.5,,9,True"), {}, "'push', row 3"),
        (LOG.replace("a,1", "a,2").replace("a,2,2", "a,5,2"), {"step": "t"}, "row 1.*most skip"),
        (LOG.replace("b,", "A,").replace("True", "False"), {}, "'run', row 3.*one episode or two"),
        (LOG, {"episode": "x"}, "'x', row 0.*row number"),
        (LOG.replace("a,0", "**a**,0"), {"step": "t"}, "'run', row 0.*formatting"),
        (LOG.replace("right,2", "<b>right</b>,2"), {}, "'push', row 1.*formatting"),
        (LOG.replace("a,1", "c,1"), {}, "'run', row 1.*alone amid"),
        (LOG.replace("left", "0").replace("right,2", "?,2"), {}, "'push', row 1.*missing"),
        (LOG.replace("left", "0").replace("right,4", "1,4").replace("right", "-"), {}, "numbers"),
        (LOG.replace("left", "0").replace("right", '"1,000"'), {}, "plain numbers"),
        (LOG.replace("left", "None"), {}, "'push', row 0.*use from_csv"),
        (LOG.replace("right,2", "right,-inf"), {}, "'r', row 1.*leave the row out"),
        (LOG, {"state": ["x", "push"]}, "'push', row 0.*get_dummies"),
        (LOG.replace("1.5", "(1.5)"), {}, "'x', row 1.*minus sign"),
        (LOG.replace("1.5,right,2", "(1.5),right,(2)"), {}, "'x', row 1.*minus sign.*brackets"),
        (LOG.replace("1.5", "1.5 m"), {}, "'x', row 1.*no unit"),
        (LOG.replace("0.5", "0.5 3"), {}, "'x', row 0.*split it"),
        (LOG, {"next_state": "X"}, "'X' is missing"),
        (LOG.replace("\na,0", "\n,,m,,€,\na,0"), {}, "Row 0.*units"),
        (LOG.replace("a,0,0.5,left,1", "a,,0.5,,"), {"step": "t"}, "'t', row 0.*stands first"),
        (LOG + "b,2,0,right,1,False\n" * 500 + "b,2,0,lfet,1,1", {}, "row 505.*typing error"),
        (LOG, {"terminated": None}, "False if no episode ends"),
        (LOG.splitlines()[0], {}, "no rows"),
    ],
)
def test_flawed_logs(text, names, message):
    with pytest.raises(ValueError, match=message):
        read(text, **names)


def test_a_closing_row_needs_no_step():
    text = LOG.replace("3,True", "3,True\na,,3.5,,,")
    assert read(text, step="t") == read(text)


def test_terminated_false_says_that_no_episode_ends():
    assert read(LOG, terminated=False) == [ROWS[0], ROWS[1], ROWS[3]]


def test_episodes_whose_names_differ_by_case_alone_stay_apart():
    text = LOG.replace("3,True", "3,False") + "A,0,4.5,left,6,False\nA,1,5.5,left,7,False\n"
    assert read(text) == read(text, step="t") == read(text.replace("A,", "c,"))


@pytest.mark.parametrize(
    ("first", "last"), [("left,", ",9"), ("left,0", ",9"), (",", "right,9"), ("left,", "left,9")]
)
def test_rewards_on_arrival_are_refused_with_a_way_forward_that_works(first, last):
    text = f"run,x,push,r,done\n0,0,{first},0\n0,1,left,3,0\n0,2,{last},1"
    with pytest.raises(ValueError, match="arriving") as error:
        read(text)
    df = pd.read_csv(io.StringIO(text))
    exec(re.search(r"df\[.*shift\(-1\)", str(error.value))[0], {"df": df})
    if "Then empty the action" in str(error.value):
        df.loc[2, "push"] = None
    data = rk.Transitions.from_frame(df, **NAMES)
    assert (data.rewards.tolist(), data.terminated.tolist()) == ([3, 9], [False, True])


def timed(clock):
    log = {"run": 0, "t": clock, "x": range(len(clock)), "push": 0, "r": 0, "done": 0}
    return pd.DataFrame(log)


TICKS = np.arange(40)
JITTER = np.random.default_rng(0).uniform(-0.1, 0.1, 40)
NOON = pd.Timestamp("2024-03-04 12:00") + pd.to_timedelta(TICKS * 20, "ms")
DAYS = pd.date_range("2024-01-25", periods=40)


@pytest.mark.parametrize(
    "clock",
    [
        TICKS * 0.02,
        TICKS * 20,
        1.7e9 + TICKS * 0.02,
        (TICKS / 30).round(2),
        TICKS + JITTER,
        [f"{0.02 * tick:.2f}".replace(".", ",") for tick in TICKS],
        NOON,
        NOON - NOON[0],
        NOON.time,
        [time.isoformat() for time in NOON.tz_localize("Europe/Paris")],
        NOON.strftime("%d/%m/%Y %H:%M:%S.%f"),
        DAYS.strftime("%d.%m.%Y"),
        DAYS.strftime("%m/%d/%Y"),
        DAYS.strftime("%d %b %Y"),
        DAYS.strftime("%Y%m%d").astype(int),
        pd.date_range("2019-11-01", periods=40, freq="MS").strftime("%Y%m"),
    ],
)
def test_a_clock_orders_the_rows_and_shows_a_lost_one(clock):
    log = timed(clock).drop(17).sample(frac=1, random_state=0)
    with pytest.warns(UserWarning, match=r"1 of 39 rows come after a gap.*row 18,"):
        data = rk.Transitions.from_frame(log, **NAMES, step="t")
    assert data.states.ravel().tolist() == [*range(16), *range(18, 39)]
    assert (data.next_states == data.states + 1).all()


def test_an_irregular_clock_gives_only_the_order():
    seconds = np.random.default_rng(0).exponential(size=40).cumsum()
    data = rk.Transitions.from_frame(timed(seconds)[::-1], **NAMES, step="t")
    assert len(data) == 39
    assert (data.next_states == data.states + 1).all()


def links(runs, clock):
    data = rk.Transitions.from_frame(timed(clock).assign(run=runs), **NAMES, step="t")
    return np.c_[data.states, data.next_states].astype(int).tolist()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("form", ["%H:%M:%S", "%H:%M"])
@pytest.mark.parametrize(("pace", "n"), [("min", 200), ("h", 24), ("h", 100), ("12h", 5)])
def test_times_of_day_run_past_midnight(form, pace, n):
    clock = pd.date_range("2024-01-01 22:00", periods=n, freq=pace).strftime(form)
    assert links(0, clock) == [[k, k + 1] for k in range(n - 1)]


@pytest.mark.filterwarnings("error")
def test_months_written_as_numbers_lose_no_row():
    months = pd.date_range("2015-01-01", periods=72, freq="MS")
    assert len(links(0, months.year * 100 + months.month)) == 71


@pytest.mark.parametrize(
    ("runs", "clock", "message"),
    [
        ([0] * 30 + [1] * 20, [*range(30), *range(0, 40, 2)], "row 31.*slower"),
        ([0] * 20 + [1] * 30, [*range(20), *range(0, 60, 2)], "row 21.*most skip"),
        (0, pd.to_datetime([*range(30), *range(30, 70, 2)], unit="s"), "row 31.*slower"),
        (0, [202051, 202052, 202101, 202102], "row 2.*digits start again"),
        (0, [950, 955, 1000, 1005], "row 2.*digits start again"),
        (0, ["00:00:00", "23:59:00", "00:01:00", "00:00:30"], "past midnight"),
    ],
)
def test_steps_that_would_lose_rows_wholesale_are_refused(runs, clock, message):
    with pytest.raises(ValueError, match=message):
        links(runs, clock)


def test_a_row_that_is_parted_from_its_episode_is_counted():
    with pytest.warns(UserWarning, match=r"1 of 5 rows are alone.*row 0, is 'c'") as caught:
        assert read(LOG.replace("a,0", "c,0"), step="t") == ROWS[1:]
    assert caught[0].filename == __file__


@pytest.mark.filterwarnings("ignore:.*after a gap")
@pytest.mark.parametrize("next_state", [None, "then"])
def test_episodes_keep_their_numbers_and_their_order_across_a_gap(next_state):
    log = timed(np.tile(range(10), 3)).assign(run=np.repeat([8, 3, 5], 10), then=range(1, 31))
    log = log.drop(14).sample(frac=1, random_state=0)
    for data in (
        rk.Transitions.from_frame(log, **NAMES, step="t", next_state=next_state),
        rk.Transitions.from_csv(
            io.StringIO(log.to_csv()), **NAMES, step="t", next_state=next_state
        ),
    ):
        expected = (
            [10, 11, 12, 13, 15, 16, 17, 18, 19] if next_state else [10, 11, 12, 15, 16, 17, 18]
        )
        assert data[data.episodes == 3].states.ravel().tolist() == expected


def test_one_decision_a_row_needs_no_next_state():
    frame = pd.read_csv(io.StringIO(LOG))
    data = rk.Transitions.from_frame(frame, state="x", action="push", reward="r", terminated=True)
    assert data.terminated.all()
    assert data.episodes.tolist() == [0, 1, 2, 3, 4]
    same = rk.Transitions(frame[["x"]], frame.push, frame.r, None, True)
    assert same.to_frame().equals(data.to_frame())


def test_an_action_of_several_parts_has_one_label_however_it_comes():
    fan, valve = [1, 0, 1, np.nan], ["open", "shut", "Open", None]
    log = timed(range(4)).assign(fan=fan, valve=valve, r=[1, 2, 3, None])
    log["pair"] = [(1, "open"), (0, "shut"), (1, "open"), None]
    expected = ["(1, open)", "(0, shut)", "(1, open)"]
    for action in (["fan", "valve"], "pair"):
        data = rk.Transitions.from_frame(log, **NAMES | {"action": action})
        assert data.actions.tolist() == expected
    order = [(1, 0), (0, 1)]
    data = rk.Transitions([0, 1], np.eye(2), [0, 1], None, True, action_labels=order)
    assert data.action_labels.tolist() == ["(1, 0)", "(0, 1)"]


@pytest.mark.parametrize("spell", [tuple, lambda parts: "({}, {})".format(*parts)])
@pytest.mark.parametrize("rare", ["purge", "?", "NA"])
def test_listed_actions_of_several_parts_are_taken_as_listed(spell, rare):
    log = pd.DataFrame({"x": 0, "r": 0, "fan": [0, 1] * 300 + [1]})
    log["valve"] = ["open"] * 599 + ["OPEN ", rare]
    names = {"state": "x", "action": ["fan", "valve"], "reward": "r", "terminated": True}
    with pytest.raises(ValueError, match="list all the actions in action_labels"):
        rk.Transitions.from_frame(log, **names)
    listed = [spell(parts) for parts in ((1, rare), (0, "Open"), (1, "Open"))]
    for data in (
        rk.Transitions.from_frame(log, **names, action_labels=listed),
        rk.Transitions.from_csv(io.StringIO(log.to_csv()), **names, action_labels=listed),
    ):
        assert data.action_labels.tolist() == [f"(1, {rare})", "(0, Open)", "(1, Open)"]
        assert np.bincount(data.action_numbers).tolist() == [1, 300, 300]
    with pytest.raises(ValueError, match="action_labels lacks"):
        rk.Transitions.from_frame(log, **names, action_labels=listed[1:])


def test_the_step_for_words_among_numbers_works():
    log = timed(range(4)).assign(sky=["wet", "dry", "wet", "dry"])
    with pytest.raises(ValueError, match=r"'sky', row 0.*get_dummies"):
        rk.Transitions.from_frame(log, **NAMES | {"state": ["x", "sky"]})
    log = pd.get_dummies(log, columns=["sky"])
    data = rk.Transitions.from_frame(log, **NAMES | {"state": ["x", "sky_dry", "sky_wet"]})
    assert data.next_states[0].tolist() == [1, 1, 0]


def test_dates_that_read_two_ways_are_not_guessed():
    with pytest.raises(ValueError, match="day or the month"):
        rk.Transitions.from_frame(timed(["01/02/2024", "02/01/2024"]), **NAMES, step="t")


def test_a_table_with_next_states_round_trips(data):
    names = {"action": "action", "reward": "reward", "terminated": "terminated"}
    frame = data.to_frame()
    gappy = frame.reindex([*range(150), 999]).convert_dtypes()
    again = rk.Transitions.from_frame(
        gappy, state=["s0", "s1"], next_state=["next_s0", "next_s1"], **names
    )
    pd.testing.assert_frame_equal(again.to_frame(), frame)


def test_only_a_terminated_row_may_lack_its_next_state():
    text = "x,push,r,y,done\n0.5,left,1,1.5,False\n2.5,left,3,,True"
    assert read(text, next_state="y", episode="x") == [ROWS[0], ROWS[2]]
    with pytest.raises(ValueError, match="'y', row 1"):
        read(text.replace("True", "False"), next_state="y", episode="x")


def test_named_columns_are_never_read_by_position(agent):
    data = agent.data_
    table = data.to_frame()[["action", "s1", "s0"]].rename(columns={"s0": " s0"})
    assert (agent.value(table) == agent.value(data.states)).all()
    assert agent.value(table.iloc[3]) == agent.value(data.states[3])
    assert (agent.refit(representatives=table[:9]).representatives_ == data.states[:9]).all()
    states, after = (pd.DataFrame(s, columns=["a", "b"]) for s in (data.states, data.next_states))
    again = changed(data, states=states, next_states=after[["b", "a"]])
    assert (again.next_states == data.next_states).all()


def test_masked_numbers_are_not_data(data):
    for name in ("states", "rewards"):
        values = np.ma.array(getattr(data, name), copy=True)
        values[7] = np.ma.masked
        with pytest.raises(ValueError, match=f"{name}.*, row 7, is empty"):
            changed(data, **{name: values})


def test_the_unit_of_reward_does_not_change_the_policy(agent):
    data = agent.data_
    tiny = rk.RobustKBRL(**agent.get_params()).fit(changed(data, rewards=data.rewards * 1e-12))
    assert tiny.weights_ * 1e12 == pytest.approx(agent.weights_, abs=0.01)
    assert (tiny.predict(data.states) == agent.predict(data.states)).all()


def test_an_action_that_was_hardly_tried_is_named(data):
    with pytest.warns(UserWarning, match=r"very few samples \(11: 1\)"):
        agent = rk.RobustKBRL().fit(changed(data, actions=[11, *data.actions[1:]]))
    assert "(11: 1)" in agent.report().doubts[0]


@pytest.mark.parametrize("labels", [[-1, 0, 1], ["back", "left", "right"], [0.5, 1.5, 7.0]])
def test_predictions_come_in_the_users_labels(agent, labels):
    data, labels = agent.data_, np.array(labels)
    labelled = rk.RobustKBRL(**agent.get_params()).fit(changed(data, actions=labels[data.actions]))
    assert (labelled.predict(data.states) == labels[agent.predict(data.states)]).all()
    with pytest.raises(ValueError, match="action must be one of"):
        labelled.worst_case([0, 0], "up")


def test_the_report_counts_what_the_fit_rests_on(data):
    one_sided = changed(data, actions=np.where(data.states[:, 0] < 0.2, "rare", "common"))
    agent = rk.RobustKBRL(value_neighbors=1, model_neighbors=3, model_bandwidth=1e9).fit(one_sided)
    report, rare = agent.report(), (data.states[:, 0] < 0.2).sum()
    assert report.samples_per_action == {"common": 150 - rare, "rare": rare}
    assert report.terminal_samples == data.terminated.sum()
    assert (report.value_neighbors, report.model_neighbors) == pytest.approx((1, 3))
    points, centres = agent.embed(data.states), agent.embed(agent.representatives_)
    gaps = [cdist(centres, points[one_sided.actions == a]).min(axis=1) for a in ("rare", "common")]
    far = np.max(gaps, axis=0) > 2 * agent.refit(model_bandwidth=None).model_bandwidth_
    assert report.far_representatives.tolist() == np.flatnonzero(far).tolist()
    assert "far from every sample of some action" in repr(report)


def test_a_goal_never_reached_is_said_in_words(data):
    with pytest.warns(UserWarning, match="goal was never reached"):
        agent = rk.RobustKBRL().fit(changed(data, rewards=[-1] * 150, terminated=[False] * 150))
    assert "cannot tell the actions apart" in repr(agent.report())
