import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError

import rkrl_lab as rk
from rkrl_lab import _checks
from rkrl_lab.solver import method as steps
from tests.conftest import changed, random_data

GOOD = {
    "states": [[0, 1], [1, 2], [2, 3]],
    "actions": [0, 1, 0],
    "rewards": [0, 1, 2],
    "next_states": [[1, 1], [2, 2], [3, 3]],
    "terminated": [0, 0, 1],
}


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ({"states": [[0, 1], [1, np.nan], [2, 3]]}, "states column 1, row 1, is empty"),
        ({"states": [[0, 1], [1, 2], [2]]}, "states, row 2"),
        ({"states": np.zeros((3, 0))}, "states must have one row a state"),
        ({"states": np.ones((3, 2)) * 1j}, "states.*real numbers"),
        ({"next_states": [[1, 1], [2, 2], [np.inf, 3]]}, "next_states column 0, row 2, is inf"),
        ({"next_states": np.zeros((3, 3))}, "next_states has 3 columns"),
        ({"rewards": [0, "1,5", 2]}, "rewards, row 1, is '1,5'.*decimal"),
        ({"rewards": [0, 1, None]}, "rewards, row 2"),
        ({"rewards": [0, 1]}, "equal lengths.*'rewards': 2"),
        ({"rewards": 1}, "rewards must have one row"),
        ({"actions": [0, np.nan, 1]}, "actions, row 1"),
        ({"actions": [0, "left", 1]}, "actions, row 1.*all numbers or all text"),
        ({"terminated": [0, 2, 0]}, "terminated, row 1, is 2"),
        ({"terminated": ["False", "maybe", "True"]}, "terminated, row 1"),
        ({"terminated": [0, 0, np.nan]}, "terminated, row 2"),
        ({name: [] for name in GOOD}, "no rows"),
    ],
)
def test_bad_arrays(bad, message):
    with pytest.raises(ValueError, match=message):
        rk.Transitions(**GOOD | bad)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("beta", [-0.1, 2.1, np.nan, "0.1"]),
        ("gamma", [-0.1, 1, np.nan]),
        ("value_bandwidth", [0, -1, np.inf]),
        ("model_bandwidth", [0, np.nan]),
        ("value_bandwidth_scale", [0, None]),
        ("model_bandwidth_scale", [-1]),
        ("value_neighbors", [0, 1.5]),
        ("model_neighbors", [0, True]),
        ("representatives", [0, 2.5, "9", 151, 10**9, [], [[0, 0, 0]], [[0, np.nan]]]),
        ("metric", ["cosine", None, np.eye(3), [[np.nan], [1]]]),
        ("tol", [0]),
        ("caution", [-1, np.nan, np.inf, "1"]),
        ("random_state", [-1]),
    ],
)
def test_bad_settings_are_named_and_leave_the_fit_usable(agent, name, values):
    before = agent.q_values([0.5, 0.5])
    for value in values:
        with pytest.raises(ValueError, match=name):
            agent.set_params(**{name: value}).fit(random_data(1))
        assert (agent.q_values([0.5, 0.5]) == before).all()
        assert agent.worst_case([0.5, 0.5], 0).mass_moved == pytest.approx(0.15)


def test_an_interrupted_fit_leaves_the_earlier_one(agent, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    before = agent.q_values([0.5, 0.5])
    monkeypatch.setattr(steps, "solve", interrupt)
    with pytest.raises(KeyboardInterrupt):
        agent.fit(random_data(1, width=5))
    assert (agent.q_values([0.5, 0.5]) == before).all()


@pytest.mark.parametrize("method", ["value", "q_values", "predict"])
def test_bad_queries(agent, method):
    with pytest.raises(ValueError, match="states has 3 columns, but a state has 2"):
        getattr(agent, method)([[1, 2, 3]])
    with pytest.raises(ValueError, match="row 1"):
        getattr(agent, method)([[1, 2], [np.nan, 2]])
    with pytest.raises(NotFittedError, match="call fit"):
        getattr(rk.RobustKBRL(), method)([[1, 2]])
    assert len(getattr(agent, method)(np.empty((0, 2)))) == 0


def test_a_table_of_queries_is_read_by_name(data):
    named = rk.RobustKBRL().fit(changed(data, state_names=["x", "y"]))
    queries = pd.DataFrame({"note": ["a", "b"], "y": [0.1, 0.2], "x": [0.9, 0.7]})
    assert (named.value(queries) == named.value([[0.9, 0.1], [0.7, 0.2]])).all()
    with pytest.raises(ValueError, match=r"states lacks.*'x'"):
        named.value(queries.rename(columns={"x": "next_x"})[["y", "next_x"]])


@pytest.mark.parametrize(
    ("p", "z", "beta", "message"),
    [
        ([0.5, 0.6], [0, 1], 1, "distribution"),
        ([1.5, -0.5], [0, 1], 1, "distribution"),
        ([0.5, 0.5], [0, np.nan], 1, "finite"),
        ([0.5, 0.5], [0], 1, "equal length"),
        ([0.5, 0.5], [0, 1], 3, "beta"),
    ],
)
def test_bad_worst_case_arguments(p, z, beta, message):
    with pytest.raises(ValueError, match=message):
        rk.worst_case_l1(p, z, beta)


def test_limits_refuse_before_allocating():
    endless = np.broadcast_to(0.0, 10**11)  # no memory behind it
    with pytest.raises(ValueError, match="Too many transitions"):
        rk.Transitions(*[endless] * 5)
    with pytest.raises(ValueError, match="Too many transitions"):
        rk.collect(rk.Acrobot(), 10**11)
    data = random_data(n=3000)
    with pytest.raises(ValueError, match="Too many representatives"):
        rk.RobustKBRL(representatives=endless).fit(data)
    with pytest.raises(ValueError, match="Too many model_neighbors"):
        rk.RobustKBRL(model_neighbors=2000).fit(data)
    with pytest.raises(ValueError, match="Too many entries"):
        rk.RobustKBRL(representatives=50_000, value_neighbors=500).fit(data)
    with pytest.raises(ValueError, match="continuous"):
        changed(data, actions=data.rewards)


def test_input_just_inside_a_limit_is_taken(data, monkeypatch):
    monkeypatch.setattr(_checks, "MAX_TRANSITIONS", 149)
    monkeypatch.setattr(_checks, "MAX_REPRESENTATIVES", 30)
    inside = data[:149]
    assert len(rk.RobustKBRL(representatives=30).fit(inside).weights_) == 30
    with pytest.raises(ValueError, match="Too many transitions: 150, where the limit is 149"):
        changed(data)
    with pytest.raises(ValueError, match="Too many representatives: 31, where the limit is 30"):
        rk.RobustKBRL(representatives=31).fit(inside)


def test_the_callers_arrays_are_neither_changed_nor_shared():
    arrays = {name: np.array(values, dtype=float) for name, values in GOOD.items()}
    centres = np.array([[0.0, 1], [2, 3]])
    agent = rk.RobustKBRL(representatives=centres).fit(rk.Transitions(**arrays))
    assert {name: array.tolist() for name, array in arrays.items()} == GOOD
    for array in (*arrays.values(), centres):
        array += 1
    assert {name: getattr(agent.data_, name).tolist() for name in GOOD} == GOOD
    assert agent.representatives_.tolist() == [[0, 1], [2, 3]]
