import io

import gymnasium
import numpy as np
import pandas as pd
import pytest

import rkrl_lab as rk


def table(actions=("b", "a", "c", "a"), **changes):
    n = len(actions)
    states = np.arange(2.0 * n).reshape(n, 2)
    arrays = {"states": states, "actions": actions, "rewards": np.arange(n)}
    arrays |= {"next_states": states + 1, "terminated": np.arange(n) == 2}
    return rk.Transitions(**arrays | changes)


def test_weights_default_to_ones_and_survive_a_table():
    assert table().weights.tolist() == [1] * 4
    assert "weight" not in table().to_frame()
    data = table(weights=[2, 0, 0.5, 1])
    assert not data.weights.flags.writeable
    again = rk.Transitions.from_frame(
        data.to_frame(),
        state=["s0", "s1"],
        next_state=["next_s0", "next_s1"],
        **{name: name for name in ("action", "reward", "terminated", "weight")},
    )
    assert again.weights.tolist() == [2, 0, 0.5, 1]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"weights": [1, -1, 1, 1]}, "weights, row 1"),
        ({"weights": [1, 1, np.nan, 1]}, "weights, row 2"),
        ({"weights": [0] * 4}, "0 in every row"),
        ({"actions": ["0", "1", "?", "0"]}, "actions, row 2.*missing"),
        ({"rewards": [0, -np.inf, 0, 0]}, "rewards, row 1.*leave the row out"),
        ({"episodes": [0, 0, None, 1]}, "episodes, row 2"),
        ({"weights": [1]}, "equal lengths"),
        ({"action_labels": ["a", "b"]}, r"lacks the actions \['c'\]"),
        ({"action_labels": list("abca")}, "once"),
        ({"next_states": [[0, 0], [np.nan, 0], [np.nan, 0], [0, 0]]}, "next_states.*row 1"),
    ],
)
def test_flawed_arrays(changes, message):
    with pytest.raises(ValueError, match=message):
        table(**changes)


@pytest.mark.parametrize("actions", [[2, 0, 1, 0], [7, 3, 5, 3], [1, -1, 0, -1], list("caba")])
def test_actions_are_numbered_in_sorted_order(actions):
    data = table(np.array(actions))
    assert data.action_labels.tolist() == sorted(set(actions))
    assert data.action_numbers.tolist() == [2, 0, 1, 0]


def test_a_given_order_of_actions_is_kept():
    order = ["c", "unused", "a", "b"]
    for data in (table(action_labels=order), table(pd.Categorical(list("baca"), order))):
        assert data.action_labels.tolist() == ["c", "a", "b"]
        assert data.action_numbers.tolist() == [2, 1, 0, 1]
        assert data[1:].action_labels.tolist() == ["c", "a"]
        assert rk.Transitions.concat([data[:1], data]).action_labels.tolist() == ["c", "a", "b"]


def test_rows_can_be_chosen_and_joined():
    data = table(weights=[1, 2, 3, 4], state_names=["x", "y"])
    assert data[data.actions == "a"].weights.tolist() == [2, 4]
    joined = rk.Transitions.concat([data[0], data[[1, 2]], data[-1:]])
    pd.testing.assert_frame_equal(joined.to_frame(), data.to_frame())
    assert joined.action_labels.tolist() == ["a", "b", "c"]
    swapped = rk.Transitions.concat([data, table(state_names=["y", "x"])])
    assert swapped.states[4].tolist() == [1, 0]
    with pytest.raises(ValueError, match="same state columns"):
        rk.Transitions.concat([data, table()])
    with pytest.raises(ValueError, match="all numbers or all text"):
        rk.Transitions.concat([table(), table([0, 1])])


@pytest.mark.parametrize("blank", [[np.nan, np.nan], [None, None], None])
def test_a_terminated_row_needs_no_next_state(blank):
    data = table(next_states=[[1, 2], [3, 4], blank, [7, 8]])
    assert data.next_states.tolist() == [[1, 2], [3, 4], [4, 5], [7, 8]]


@pytest.mark.parametrize("n", [6, 50, 800, 5000])
def test_continuous_actions_get_the_advice_to_bin_them(n):
    torques = np.random.default_rng(n).normal(size=n)
    for actions in (
        torques,
        torques.clip(-1.5, 1.5),
        torques.astype(np.float32),
        torques.astype(str),
    ):
        with pytest.raises(ValueError, match="bins"):
            table(actions)


def test_chosen_fractions_are_not_taken_for_continuous_actions():
    assert len(table([0.1, 1 / 3, np.pi]).action_labels) == 3
    assert len(table(np.linspace(-1, 1, 7)).action_labels) == 7
    assert len(table(np.tile(np.geomspace(0.1, 7, 12), 30)).action_labels) == 12
    prices = np.linspace(0, 1, 41)
    assert len(table(prices, states=np.zeros((41, 2))).action_labels) == 41
    assert len(table(prices**2, action_labels=prices**2).action_labels) == 41


def test_episodes_survive_selection_and_stay_distinct_when_joined():
    data = table(episodes=[7, 3, 7, 3])
    assert data[1:].episodes.tolist() == data[1:].to_frame().episode.tolist() == [3, 7, 3]
    assert rk.Transitions.concat([data, data[:2]]).episodes.tolist() == [0, 1, 0, 1, 2, 3]
    assert table(episodes=list("bbab")).episodes.tolist() == [0, 0, 1, 0]
    assert rk.Transitions.concat([data, table()]).episodes is None


def test_collect_numbers_an_environments_episodes_but_not_a_tasks_samples():
    data = rk.collect(gymnasium.make("MountainCar-v0", max_episode_steps=7), 17)
    assert np.bincount(data.episodes).tolist() == [7, 7, 3]
    assert rk.collect(rk.Acrobot(), 30).episodes is None


def test_action_names_have_plain_keys():
    names = table(action_names={np.str_("a"): "up", np.int64(1): "down"}).action_names
    assert list(map(type, names)) == [str, int]


@pytest.mark.parametrize("keywords", [{}, {"exact": False}, {"exact": True}, {"exact": np.True_}])
def test_every_way_in_takes_exact(keywords):
    frame = pd.DataFrame({"s": [0, 1], "a": [0, 1], "r": [1, 2]})
    names = {"state": "s", "action": "a", "reward": "r", "terminated": True}
    flat = {"observations": frame.s, "actions": frame.a, "rewards": frame.r, "terminals": [1, 1]}
    for data in (
        table(**keywords),
        rk.Transitions.from_frame(frame, **names, **keywords),
        rk.Transitions.from_csv(io.StringIO(frame.to_csv()), **names, **keywords),
        rk.Transitions.from_episodes(flat, **keywords),
    ):
        assert data.exact is bool(keywords.get("exact"))
        assert data[:1].exact is data.exact


def test_joined_logs_are_exact_only_if_all_are():
    model = table(exact=True)
    assert rk.Transitions.concat([model, model]).exact
    assert not rk.Transitions.concat([model, table()]).exact


@pytest.mark.parametrize("value", ["False", 1, None, [True]])
def test_exact_must_be_a_bool(value):
    with pytest.raises(ValueError, match="exact must be True or False"):
        table(exact=value)
