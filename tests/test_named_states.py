import io

import gymnasium
import numpy as np
import pandas as pd
import polars as pl
import pytest

import rkrl_lab as rk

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
