import io
from difflib import get_close_matches

import gymnasium
import numpy as np
import pandas as pd
import polars as pl
import pytest
from gymnasium.wrappers import TransformObservation

import rkrl_lab as rk
from rkrl_lab.data import state_labels

NAMES = {"state": "s", "action": "a", "reward": "r", "terminated": "end"}


def log(names):
    """One episode through these states."""
    ends = np.arange(len(names)) == len(names) - 1
    return pd.DataFrame(
        {"run": 0, "s": names, "a": 0, "r": 1, "then": [*names[1:], None], "end": ends}
    )


def visited(data):
    return data.to_frame().iloc[:, [0, 3]].to_numpy().tolist()


@pytest.mark.parametrize(
    "names",
    [
        ["wet", "dry", "none", "wet"],
        ["....", "o..x", "1.2."],
        ["   ", "x  ", " x ", "  x"],
        ["s1", "s2", "s10"],
        ["0-9", "10-19", "20+"],
        ["[ ][ ]", "[x][ ]", "[x][o]"],
        ["[1][ ]", "[ ][1]", "[ ][ ]"],
        ["(hall, lit)", "(hall, dark)", "(attic, lit)"],
    ],
)
def test_every_way_in_gives_the_same_names(names):
    frame, n = log(names), len(names)
    episode = {"observations": [*names, names[-1]], "actions": frame.a, "rewards": frame.r}
    episode |= {"terminations": frame.end, "truncations": [False] * n}
    read = [
        rk.Transitions(names, frame.a, frame.r, frame.then, frame.end),
        rk.Transitions.from_episodes(episode),
    ]
    for link in ({"episode": "run"}, {"next_state": "then"}):
        tables = frame, frame.astype({"s": "category"}), pl.from_pandas(frame)
        read += [rk.Transitions.from_frame(table, **NAMES, **link) for table in tables]
        read.append(rk.Transitions.from_csv(io.StringIO(frame.to_csv()), **NAMES, **link))
    for data in read:
        assert data.state_labels.tolist() == sorted(set(names))
        assert visited(data) == [
            list(pair) for pair in zip(names, [*names[1:], names[-1]], strict=True)
        ]
        assert (data.read_states(names) == data.states).all()


def test_padding_is_no_part_of_a_name():
    data = rk.Transitions.from_frame(log(["wet  ", "windy", "wet"]), **NAMES, episode="run")
    assert data.state_labels.tolist() == ["wet", "windy"]


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["wet", "dry", "Wet"], "row 2.*another way"),
        (["wet", "dry", "wet."], "row 2.*another way"),
        (["EU", "NA", "US"], "row 3.*no state"),
        (["1 m", "2 m", "3 m"], "row 2.*no unit"),
        (["1", "2", "3+"], "row 4.*no unit"),
    ],
)
def test_doubtful_names_are_read_only_if_they_are_listed(names, message):
    text = log(names).to_csv()
    with pytest.raises(ValueError, match=message):
        rk.Transitions.from_csv(io.StringIO(text), **NAMES, episode="run")
    data = rk.Transitions.from_csv(io.StringIO(text), **NAMES, episode="run", state_labels=names)
    assert data.states.ravel().tolist() == [0, 1, 2]


def test_names_keep_their_meaning_when_rows_are_chosen_and_joined():
    first, second = (
        rk.Transitions.from_frame(log(names), **NAMES, episode="run")
        for names in (["wet", "dry"], ["icy", "wet"])
    )
    assert first[1:].state_labels.tolist() == ["dry", "wet"]
    assert visited(rk.Transitions.concat([first, second])) == visited(first) + visited(second)
    for query in (
        "wet",
        ["wet"],
        [1],
        {"S": "wet"},
        first.to_frame()[:1],
        first.to_frame().iloc[0],
    ):
        assert first.read_states(query).tolist() == [[1]]
    assert first.read_states(["icy"]).tolist() == [[-1]]
    with pytest.raises(ValueError, match=r"next_states, row 0.*state_labels"):
        rk.Transitions([0], [0], [0], [2], False, state_labels=["dry", "wet"])


class Weather(gymnasium.Env):
    """An umbrella pays when it is wet."""

    observation_space, action_space = gymnasium.spaces.Text(5), gymnasium.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.sky = "wet"
        return self.sky, {}

    def step(self, action):
        reward = float(action == (self.sky == "wet"))
        self.sky = str(self.np_random.choice(["wet", "sunny"]))
        return self.sky, reward, False, False, {}


def test_an_environment_may_name_its_states():
    data = rk.collect(Weather(), 200, max_steps=10)
    assert data.state_labels.tolist() == ["sunny", "wet"]
    assert rk.evaluate(lambda s: 1 * (s[:, 0] == "wet"), Weather(), 3, max_steps=10).mean == 10
    simulator = rk.LogSimulator(data)
    assert simulator.step("wet", 1, np.random.default_rng(0))[1].tolist() == [1]
    assert rk.collect(simulator, 20).state_labels.tolist() == ["sunny", "wet"]


@pytest.mark.parametrize(
    "names",
    [["(0, 0)", "(0, 1)", "(1, 1)"], ["[1]", "[2, 3]", "[]"], ["[ ][ ]", "[x][ ]", "[x][o]"]],
)
def test_listed_names_may_look_like_vectors(names):
    frame = log(names)
    listed = {"state_labels": names}
    for data in (
        rk.Transitions(names, frame.a, frame.r, frame.then, frame.end, **listed),
        rk.Transitions.from_frame(frame, **NAMES, next_state="then", **listed),
        rk.Transitions.from_csv(io.StringIO(frame.to_csv()), **NAMES, episode="run", **listed),
    ):
        assert visited(data) == [names[:2], names[1:], [names[2]] * 2]
        assert visited(rk.Transitions.concat([data, data[:1]]))[3] == names[:2]
        for query in (names, np.array(names)[:, None], frame.s):
            assert data.read_states(query).ravel().tolist() == [0, 1, 2]

    space = gymnasium.spaces.Text(9, charset="".join(names))
    env = TransformObservation(Weather(), lambda sky: names[sky == "wet"], space)
    agent = rk.RobustKBRL().fit(rk.collect(env, 200, max_steps=10))
    assert rk.evaluate(agent, env, 3, max_steps=10).mean == 10


def test_a_flaw_in_printed_vectors_does_not_make_them_names():
    for first in ("[error]", "error", "[1 ... 9]"):
        with pytest.raises(ValueError, match="entries"):
            rk.Transitions([first, "[1 2]", "[3 4]", "[5 6]"], [0] * 4, [0] * 4, None, True)


def test_both_unicode_forms_of_an_accent_are_one_name():
    forms = ["caf\u00e9", "cafe\u0301"]
    data = rk.Transitions.from_frame(log([*forms, "home"]), **NAMES, episode="run")
    assert data.state_labels.tolist() == [forms[0], "home"]
    assert data.states.ravel().tolist() == [0, 0, 1]
    assert data.read_states(forms).ravel().tolist() == [0, 0]


def test_a_cell_of_spaces_is_empty_unless_it_is_a_listed_name():
    text = "s,a,r,then,end\n1,0,0,2,0\n   \n2,0,0, ,1"
    for labels, last in (([1, 2], 1), ([1, 2, " "], 2)):
        file = io.StringIO(text)
        data = rk.Transitions.from_csv(file, **NAMES, next_state="then", state_labels=labels)
        assert data.next_states.ravel().tolist() == [1, last]


def test_an_empty_name_is_refused_as_empty():
    frame = log(["wet", None, "dry"])
    with pytest.raises(ValueError, match=r"row 1, is empty.*fill it in"):
        rk.Transitions(frame.s, frame.a, frame.r, None, True)
    with pytest.raises(ValueError, match=r"'s', row 1, is empty.*fill it in"):
        rk.Transitions.from_frame(frame, **NAMES, episode="run")


ROOMS = [[3, 1, 2], [0, 2, 1], [101, 205, 102], [0.5, 2, 1], [-1, 0, 1], [2**60 + 1, 2**60, 1]]


@pytest.mark.parametrize("rooms", ROOMS[:-1])
@pytest.mark.parametrize("kind", [lambda room: room, str, float])
def test_listed_numerals_are_names_in_every_way_in(rooms, kind):
    frame = log(rooms)  # its column of next states holds floats, since the last is empty
    listed = {"state_labels": [kind(room) for room in rooms]}
    read = [rk.Transitions(rooms, frame.a, frame.r, frame.then.to_numpy(), frame.end, **listed)]
    for link in ({"episode": "run"}, {"next_state": "then"}):
        for table in (frame, pl.from_pandas(frame), frame.astype({"s": "category"})):
            read.append(rk.Transitions.from_frame(table, **NAMES, **link, **listed))
        read.append(rk.Transitions.from_csv(io.StringIO(frame.to_csv()), **NAMES, **link, **listed))
    for data in read:
        for same in (data, data[:], rk.Transitions.concat([data[:1], data[1:]])):
            assert same.states.ravel().tolist() == [0, 1, 2]
            assert same.next_states.ravel().tolist() == [1, 2, 2]


def room_agent(rooms):
    """In each room, only the action with that room's position pays."""
    states, actions = np.repeat(rooms, 30).tolist(), np.tile([0, 1, 2], 30)
    rewards = actions == np.repeat([0, 1, 2], 30)
    data = rk.Transitions(states, actions, rewards, None, True, ["room"], state_labels=rooms)
    return rk.RobustKBRL().fit(data)


@pytest.mark.parametrize("rooms", ROOMS)
def test_listed_numerals_are_names_in_queries_and_in_a_saved_agent(rooms, tmp_path):
    fitted = room_agent(rooms)
    fitted.save(tmp_path / "rooms.npz")
    table = pd.DataFrame({"room": rooms})
    for agent in (fitted, rk.load(tmp_path / "rooms.npz")):
        for query in (rooms, list(map(str, rooms)), table, table.room, {"room": rooms}):
            assert agent.predict(query).tolist() == [0, 1, 2]
        assert agent.predict(rooms[1]) == agent.predict(table.iloc[1]) == [1]
        positions = agent.data_.states[::30]
        assert agent.predict(positions).tolist() == [0, 1, 2]
        assert agent.predict(positions[1]) == agent.predict([positions[1]]) == [1]
        with pytest.warns(UserWarning, match="77 is not in the log"):
            assert np.isnan(agent.value([77]))


def test_an_array_of_floats_that_may_hold_names_or_positions_is_refused():
    data = room_agent([1, 2, 3]).data_
    for query in (np.array([1.0, 2.0]), np.array([[1.0], [3.0]])):
        with pytest.raises(ValueError, match="names or positions"):
            data.read_states(query)
    assert data.read_states(np.array([1, 2])).ravel().tolist() == [0, 1]
    far = room_agent([101, 102, 103]).data_
    assert far.read_states(np.array([102.0, 101.0])).ravel().tolist() == [1, 0]


def test_a_code_is_not_the_name_that_has_its_value():
    data = room_agent(["0011", "11", "007"]).data_
    with pytest.warns(UserWarning, match="not in the log"):
        found = data.read_states(["0011", "11", "011", "7", 7])
    assert found.ravel().tolist() == [0, 1, -1, -1, 2]


def test_numerals_stay_names_in_the_simulator_the_baselines_and_the_lab():
    agent = room_agent([1, 2, 0])
    simulator = rk.LogSimulator(agent.data_)
    assert simulator.step([1, 2, 0], [0, 1, 2], np.random.default_rng(0))[1].tolist() == [1] * 3
    collected = rk.collect(simulator, 60)
    assert (collected.rewards == (collected.actions == collected.states[:, 0])).all()
    trees = rk.fitted_q_iteration(agent.data_, iterations=1, trees=3)
    assert trees([1, 2, 0]).tolist() == [0, 1, 2]
    for policy in (agent.predict, trees):
        assert rk.evaluate(lambda states, p=policy: p(states), simulator, 20).mean == 1
    assert rk.plots.Slice(agent, (0, 0)).value_map(agent).actions.ravel().tolist() == [0, 1, 2]


def test_a_query_does_not_read_all_the_names(monkeypatch):
    names = [f"board {k}" for k in range(5000)]
    data = rk.Transitions(names, [0] * 5000, [0] * 5000, None, True)
    compared = []

    def record(word, candidates, n):
        compared.append(len(candidates))
        return get_close_matches(word, candidates, n)

    monkeypatch.setattr(state_labels, "get_close_matches", record)
    monkeypatch.setattr(state_labels.StateIndex, "__init__", None)  # no new index may be built
    with pytest.warns(UserWarning, match="Did you mean 'board 1234'"):
        found = data.read_states(["board 1234x", "board 77"])
    assert found.ravel().tolist() == [-1, sorted(names).index("board 77")]
    assert compared == [200]
