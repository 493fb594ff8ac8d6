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
