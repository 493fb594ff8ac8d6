"""Tables and queries from other libraries, or in other shapes, give the same arrays."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import rkrl_lab as rk

STATES, AFTER = [[0.5, 1.0], [2.0, -3.5]], [[4.0, 5.0], [6.0, 7.0]]
LOG = {"y": [1.0, -3.5], "x": [0.5, 2.0], "a": ["up ", "down"], "r": [1, 2]}
LOG |= {"x2": [4, 6], "y2": [5, 7]}
NAMES = {"state": ["x", "y"], "next_state": ["x2", "y2"], "action": "a", "reward": "r"}
NAMES |= {"terminated": False}
TABLES = [
    dict,
    pd.DataFrame,
    pl.DataFrame,
    pa.table,
    lambda columns: pa.table(columns).to_pandas(types_mapper=pd.ArrowDtype),
    lambda columns: pd.DataFrame(columns).to_records(index=False),
    lambda columns: pd.DataFrame(columns).to_dict("records"),
]


def query_as(states, names):
    return rk.Transitions(STATES, [0, 1], [0, 0], AFTER, False, names).read_states(states)


def assert_is_the_log(data):
    assert (data.states.tolist(), data.next_states.tolist()) == (STATES, AFTER)
    assert (data.actions.tolist(), data.rewards.tolist()) == (["up", "down"], [1, 2])


@pytest.mark.parametrize("table", TABLES)
def test_any_table_is_read_by_name(table):
    assert_is_the_log(rk.Transitions.from_frame(table(LOG), **NAMES))
    query = table({"Y ": LOG["y"], "X": LOG["x"]})
    assert query_as(query, ["x", "y"]).tolist() == STATES
    states = table({"x": LOG["x"], "y": LOG["y"]})
    after = table({"next_y": LOG["y2"], "next_x": LOG["x2"]})
    data = rk.Transitions(states, ["up", "down"], [1, 2], after, False)
    assert_is_the_log(data)
    assert data.state_names == ("x", "y")


def test_one_row_is_read_by_name():
    frame = pd.DataFrame({"Y": [1.0], "X": [0.5]})
    for row in (frame.iloc[0], frame.iloc[0].to_dict(), next(frame.itertuples())):
        assert query_as(row, ["x", "y"]).tolist() == STATES[:1]


def test_names_that_differ_by_case_alone_are_not_confused():
    assert query_as({"V": 1, "v": 2}, ["v", "V"]).tolist() == [[2, 1]]
    with pytest.raises(ValueError, match="one column for each"):
        query_as({"v": 1, "w": 2}, ["v", "V"])
    with pytest.raises(ValueError, match=r"lacks the columns \['y'\]"):
        query_as({"X": 1, "z": 2}, ["x", "y"])


@pytest.mark.parametrize(
    "names",
    [
        {"state": "now", "next_state": "then"},
        {"state": [("now", "x"), ("now", "y")], "next_state": [("then", "x"), ("then", "y")]},
        {"state": "NOW", "next_state": "then", "action": ("a", ""), "reward": ("paid", "r")},
    ],
)
def test_a_header_of_two_rows(names):
    labels = {("now", "x"): "x", ("now", "y"): "y", ("then", "y"): "y2", ("then", "x"): "x2"}
    labels |= {("a", ""): "a", ("paid", "r"): "r"}
    frame = pd.DataFrame({label: LOG[name] for label, name in labels.items()})
    data = rk.Transitions.from_frame(frame, **NAMES | names)
    assert_is_the_log(data)
    assert data.state_names == ("x", "y")


def test_a_column_may_be_in_the_index():
    assert_is_the_log(rk.Transitions.from_frame(pd.DataFrame(LOG).set_index(["a", "r"]), **NAMES))


@pytest.mark.parametrize(
    "pack",
    [
        list,
        tuple,
        np.array,
        str,
        lambda v: str(tuple(v)),
        lambda v: str(np.array([v]).T),
        lambda v: repr(np.float32(v)),
        lambda v: str(list(np.array(v))),
    ],
)
def test_a_vector_in_each_cell(pack):
    frame = pd.DataFrame(LOG).assign(s=list(map(pack, STATES)), s2=list(map(pack, AFTER)))
    names = NAMES | {"state": "s", "next_state": "s2"}
    data = rk.Transitions.from_frame(frame, **names)
    assert_is_the_log(data)
    assert query_as(frame.s, data.state_names).tolist() == STATES
    assert_is_the_log(rk.Transitions(frame.s, ["up", "down"], frame.r, frame.s2, False))
    with pytest.raises(ValueError, match="'s', row 1, has 3 entries"):
        rk.Transitions.from_frame(frame.assign(s=[pack([1, 2]), pack([1, 2, 3])]), **names)


@pytest.mark.parametrize("table", [pl.DataFrame, pa.table])
def test_a_list_column(table):
    frame = table(LOG | {"s": STATES, "s2": AFTER})
    assert_is_the_log(
        rk.Transitions.from_frame(frame, **NAMES | {"state": "s", "next_state": "s2"})
    )


@pytest.mark.parametrize("pack", [np.array, str])
def test_an_action_or_a_reward_may_be_a_vector_of_one(pack):
    cells = [pack([1]), pack([2])]
    data = rk.Transitions.from_frame(pd.DataFrame(LOG).assign(a=cells, r=cells), **NAMES)
    assert data.actions.tolist() == data.rewards.tolist() == [1, 2]


def test_categorical_actions_keep_their_order():
    order = ["up", "unused", "down"]
    frame = pd.DataFrame(LOG).assign(a=pd.Categorical(["up", "down"], order, ordered=True))
    arrow = pa.table(frame)
    polars = pl.DataFrame(LOG).with_columns(a=pl.Series(["up", "down"], dtype=pl.Enum(order)))
    for table in (frame, arrow, arrow.to_pandas(types_mapper=pd.ArrowDtype), polars):
        assert rk.Transitions.from_frame(table, **NAMES).action_labels.tolist() == ["up", "down"]
        data = rk.Transitions(STATES, table["a"], [1, 2], AFTER, False)
        assert data.action_labels.tolist() == ["up", "down"]
    declared = rk.Transitions.from_frame(LOG, **NAMES, action_labels=["Up", "Down"])
    assert declared.action_labels.tolist() == ["Up", "Down"]
    assert declared.to_frame().action.cat.categories.tolist() == ["Up", "Down"]


def test_the_bins_of_pandas_cut_are_actions_in_their_order():
    bins = pd.cut([11, 3], [2, 10, 20])
    for data in (
        rk.Transitions(STATES, bins, [1, 2], AFTER, False),
        rk.Transitions.from_frame(LOG | {"a": bins}, **NAMES),
    ):
        assert data.action_labels.tolist() == ["(2, 10]", "(10, 20]"]
        assert data.action_numbers.tolist() == [1, 0]


@pytest.mark.parametrize("table", [dict, pd.DataFrame, pl.DataFrame, pa.table])
def test_a_table_may_hold_the_parts_of_the_actions(table):
    parts = table({"fan": [1, 0, 1], "valve": ["open", "shut", "shut"]})
    data = rk.Transitions([0, 1, 2], parts, [0, 0, 0], None, True)
    assert data.actions.tolist() == ["(1, open)", "(0, shut)", "(1, shut)"]


@pytest.mark.parametrize("table", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_table_of_one_column_is_that_column(table):
    actions, rewards = table({"a": LOG["r"]}), table({"r": LOG["r"]})
    data = rk.Transitions(STATES, actions, rewards, AFTER, False)
    assert data.actions.tolist() == data.rewards.tolist() == [1, 2]


def test_a_series_is_a_column_unless_its_index_names_the_state():
    data = rk.Transitions([1, 2], [0, 1], [0, 0], None, True, ["age"])
    for name in ("age", None):
        column = pd.Series([30, 40], ["ann", "bo"], name=name)
        assert data.read_states(column).tolist() == [[30], [40]]
    assert data.read_states(pd.Series({"height": 170, "Age": 30})).tolist() == [[30]]
