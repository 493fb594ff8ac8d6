from types import MappingProxyType, SimpleNamespace

import numpy as np
import pytest

import rkrl_lab as rk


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
    assert data.episodes.tolist() == [0, 0, 1, 1]
    assert data.actions.dtype.kind == "i"


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ({"observations": [[0], [1]]}, "Episode 1 needs T \\+ 1"),
        ({"truncations": None}, "Episode 1 has no truncations"),
        ({"truncations": [True, False]}, "episode 1: truncations, row 0"),
        ({"rewards": [0, np.nan]}, "episode 1: rewards, row 1"),
        ({"observations": {"a": [0, 1, 2], "b": [0]}}, "episode 1: observations"),
        ({"observations": np.zeros((3, 2))}, "episode 1: observations needs as many columns"),
        ({"observations": np.ma.masked_equal([0, 1, 2], 1)}, "episode 1: observations.*, row 1"),
        ({"observations": tuple(np.eye(3))}, "episode 1: observations is a tuple"),
        ({"actions": ["a", "b"]}, "episode 1: actions.*all numbers or all text"),
        ({"actions": np.ones((2, 3))}, "episode 1: actions.*as many columns"),
        ({"terminations": [0, 2]}, "episode 1: terminations, row 1"),
        ({"rewards": 1}, "episode 1: rewards"),
    ],
)
def test_flawed_episodes(bad, message):
    with pytest.raises(ValueError, match=message):
        rk.Transitions.from_episodes([episode(0, True), episode(0, True) | bad])


def random_episodes(shape, lengths=(2, 0, 4, 1)):
    rng = np.random.default_rng(0)
    return [
        {
            "observations": rng.integers(9, size=(steps + 1, *shape)),
            "actions": rng.integers(3, size=steps),
            "rewards": rng.normal(size=steps),
            "terminations": (np.arange(steps) == steps - 1) & (steps != 4),
            "truncations": np.arange(steps) == 3,
        }
        for steps in lengths
    ]


def step_by_step(episodes):
    rows = []
    for e in episodes:
        for t, action in enumerate(e["actions"]):
            before, after = (e["observations"][k].ravel() for k in (t, t + 1))
            rows.append([*before, action, e["rewards"][t], *after, e["terminations"][t]])
    return rows


def rows_of(source):
    return (
        rk.Transitions.from_episodes(source).to_frame().drop(columns="episode").to_numpy().tolist()
    )


@pytest.mark.parametrize("shape", [(), (3,), (2, 4)])
def test_any_container_of_episodes_gives_the_same_rows(shape):
    episodes = random_episodes(shape)
    expected = step_by_step(episodes)
    assert rows_of(episodes) == rows_of(map(MappingProxyType, episodes)) == expected
    assert rows_of({f"episode_{k}": e for k, e in enumerate(episodes)}) == expected
    assert rows_of(episodes[0]) == rows_of(SimpleNamespace(**episodes[0])) == expected[:2]


@pytest.mark.parametrize(
    "pack",
    [
        lambda rows: tuple(rows.T),
        lambda rows: (rows[:, :2], rows[:, 2]),
        lambda rows: {"hand": (rows[:, 0], rows[:, 1]), "ace": rows[:, 2]},
        tuple,
        lambda rows: [tuple(row) for row in rows],
    ],
)
def test_tuple_and_dict_observations_are_not_transposed(pack):
    episodes = random_episodes((3,))  # the first has as many observations as parts
    packed = [e | {"observations": pack(e["observations"])} for e in episodes]
    assert rows_of(packed) == step_by_step(episodes)


def test_dict_observations_are_read_by_key():
    parts = {"x": [0, 1, 2], "v": [[5, 6]] * 3}
    swapped = dict(reversed(parts.items()))
    data = rk.Transitions.from_episodes(
        episode(0, True) | {"observations": given} for given in (parts, swapped)
    )
    assert data.state_names == ("x", "v_0", "v_1")
    assert data.states.tolist() == [[0, 5, 6], [1, 5, 6]] * 2


def test_flat_dictionaries_never_cross_an_end_or_a_timeout(tmp_path):
    flat = {"observations": np.arange(6), "actions": [0] * 6, "rewards": np.arange(6)}
    flat |= {"terminals": [0, 1, 0, 0, 0, 0], "timeouts": [0, 0, 0, 1, 0, 0]}
    np.savez(tmp_path / "log.npz", **flat)
    expected = [[0, 0, 0, 1, False], [1, 0, 1, 1, True], [2, 0, 2, 3, False], [4, 0, 4, 5, False]]
    with np.load(tmp_path / "log.npz") as saved:
        assert rows_of(flat) == rows_of(saved) == expected
    assert rows_of([flat, flat]) == expected * 2
    assert rk.Transitions.from_episodes([flat, flat]).episodes.tolist() == [0, 0, 1, 2, 3, 3, 4, 5]
    data = rk.Transitions.from_episodes(flat | {"next_observations": np.arange(6) + 10})
    assert data.next_states.ravel().tolist() == [10, 11, 12, 13, 14, 15]
