import io
from types import SimpleNamespace

import numpy as np
import pandas as pd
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
    return data.to_frame().to_numpy().tolist()


@pytest.mark.parametrize("dtype", [None, str, "category"])
@pytest.mark.parametrize(
    "text",
    [
        LOG,
        LOG.replace("False", "FALSE", 1).replace("True", "true"),
        LOG.replace("False", "0").replace("True", "1") + ",,,,,\n",
        LOG.replace("a,1", ",,,,,\n , ,,,,\na,1"),
        LOG.replace(",", " , "),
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
        (LOG.replace("8.5,left", "8.5,Left"), {}, "'push', row 4.*another way"),
        (LOG.replace("8.5,left", "8.5,left."), {}, "'push', row 4.*another way"),
        (LOG.replace(",", ";"), {}, "separator"),
        (LOG.replace("2,False", "2,"), {}, "'done', row 1"),
        (LOG.replace("b,0", ",0"), {}, "'run', row 3"),
        (LOG.replace("b,", "a,"), {}, "'done', row 2.*episode goes on"),
        (LOG.replace("a,1", "a,0"), {"step": "t"}, "'t', row 1.*twice"),
        (LOG.replace("3,True", "3,False\na,3,3.5,,9,True"), {}, "'push', row 3"),
        (LOG.replace(",1,", ",10,").replace("a,2", "a,20"), {"step": "t"}, "row 1.*rise by 1"),
        (LOG + "b,2,0,right,1,False\n" * 500 + "b,2,0,lfet,1,0", {}, "row 505.*typing error"),
        (LOG, {"terminated": None}, "add one of False"),
        (LOG.splitlines()[0], {}, "no rows"),
    ],
)
def test_flawed_logs(text, names, message):
    with pytest.raises(ValueError, match=message):
        read(text, **names)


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
    assert read(text, next_state="y") == [ROWS[0], ROWS[2]]
    with pytest.raises(ValueError, match="'y', row 1"):
        read(text.replace("True", "False"), next_state="y")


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
        with pytest.raises(ValueError, match=f"{name}, row 7, is masked"):
            changed(data, **{name: values})


def test_the_unit_of_reward_does_not_change_the_policy(agent):
    data = agent.data_
    tiny = rk.RobustKBRL(**agent.get_params()).fit(changed(data, rewards=data.rewards * 1e-12))
    assert tiny.weights_ * 1e12 == pytest.approx(agent.weights_, abs=0.01)
    assert (tiny.predict(data.states) == agent.predict(data.states)).all()


def test_an_action_that_was_hardly_tried_is_named(data):
    with pytest.warns(UserWarning, match=r"very few samples: \{11: 1\}"):
        agent = rk.RobustKBRL().fit(changed(data, actions=[11, *data.actions[1:]]))
    assert "{11: 1}" in agent.report().doubts[0]


@pytest.mark.parametrize("labels", [[-1, 0, 1], ["back", "left", "right"], [0.5, 1.5, 7.0]])
def test_predictions_come_in_the_users_labels(agent, labels):
    data, labels = agent.data_, np.array(labels)
    labelled = rk.RobustKBRL(**agent.get_params()).fit(changed(data, actions=labels[data.actions]))
    assert (labelled.predict(data.states) == labels[agent.predict(data.states)]).all()
    with pytest.raises(ValueError, match="action must be one of"):
        labelled.worst_case([0, 0], "up")


def episode(start, ends):
    return {
        "observations": start + np.arange(3.0)[:, None],
        "actions": [0, 1],
        "rewards": [1, 2],
        "terminations": [False, ends],
        "truncations": [False, not ends],
    }


def test_episodes_bootstrap_through_truncation():
    data = rk.Transitions.from_episodes(
        iter([episode(0, True), SimpleNamespace(**episode(7, False))])
    )
    assert data.states.ravel().tolist() == [0, 1, 7, 8]
    assert data.next_states.ravel().tolist() == [1, 2, 8, 9]
    assert data.terminated.tolist() == [False, True, False, False]
    assert data.actions.dtype.kind == "i"


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ({"observations": [[0], [1]]}, "Episode 1 needs T \\+ 1"),
        ({"truncations": None}, "Episode 1 has no truncations"),
        ({"truncations": [True, False]}, "episode 1: truncations, row 0"),
        ({"rewards": [0, np.nan]}, "episode 1: rewards, row 1"),
        ({"observations": {"a": [0], "b": [0], "c": [0]}}, "episode 1: observations"),
    ],
)
def test_flawed_episodes(bad, message):
    with pytest.raises(ValueError, match=message):
        rk.Transitions.from_episodes([episode(0, True), episode(0, True) | bad])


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
