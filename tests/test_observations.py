"""Dict and Tuple observations give the same columns in a log, a query and an environment."""

import gymnasium
import numpy as np
import pandas as pd
import pytest
from gymnasium.spaces import Box, Dict, Discrete, Tuple
from gymnasium.wrappers import FlattenObservation, TransformObservation

import rkrl_lab as rk


def box(*shape):
    return Box(-np.inf, np.inf, shape)


def cart():
    return gymnasium.make("CartPole-v1", max_episode_steps=40)


# Each splits CartPole's four numbers into parts. A Dict space sorts its keys, unlike these.
def boxes(x):
    return {"where": x[:2], "angle": x[2:]}


def mixed(x):
    return {"x": x, "left": int(x[0] < 0)}


def nested(x):
    return {"pole": {"speed": x[3:], "angle": x[2:3]}, "cart": (x[:2], int(x[1] < 0))}


def pair(x):
    return x, int(x[0] < 0)


POLE = Dict({"speed": box(1), "angle": box(1)})
SPACES = {
    boxes: Dict({"where": box(2), "angle": box(2)}),
    mixed: Dict({"x": box(4), "left": Discrete(2)}),
    nested: Dict({"pole": POLE, "cart": Tuple([box(2), Discrete(2)])}),
    pair: Tuple([box(4), Discrete(2)]),
}


def numbers(observation):
    """The parts side by side, in the observation's own order."""
    if isinstance(observation, dict):
        observation = tuple(observation.values())
    if isinstance(observation, tuple):
        return [number for part in observation for number in numbers(part)]
    return np.ravel(observation).tolist()


def logged_by_hand(env):
    rng = np.random.default_rng(0)
    for seed in range(25):
        observations, steps, is_over = [env.reset(seed=seed)[0]], [], False
        while not is_over:
            action = int(rng.integers(2))
            observation, reward, terminated, truncated, _ = env.step(action)
            observations.append(observation)
            steps.append((action, reward, terminated, truncated))
            is_over = terminated or truncated
        fields = ("actions", "rewards", "terminations", "truncations")
        arrays = map(np.array, zip(*steps, strict=True))
        yield {"observations": observations} | dict(zip(fields, arrays, strict=True))


@pytest.mark.parametrize("split", SPACES)
def test_an_agent_from_a_log_gets_its_columns_in_the_environment(split):
    env = TransformObservation(cart(), split, SPACES[split])
    episodes = list(logged_by_hand(env))
    data = rk.Transitions.from_episodes(episodes)
    assert data.states[1].tolist() == numbers(episodes[0]["observations"][1])
    agent = rk.RobustKBRL(representatives=60).fit(data)

    def by_hand(states):
        return agent.predict(np.array([numbers(split(np.float32(state))) for state in states]))

    expected = rk.evaluate(by_hand, cart(), 2, traces=2).actions
    assert len(set(expected[0])) == 2
    envs = [env] if split is pair else [env, FlattenObservation(env)]
    for each in envs:
        assert rk.evaluate(agent, each, 2, traces=2).actions == expected
        assert (
            rk.collect(each, 30, agent).actions == rk.collect(cart(), 30, by_hand).actions
        ).all()

    observations = episodes[0]["observations"][:4]
    assert (data.read_states(observations) == data.states[:4]).all()
    assert (data.read_states(observations[2]) == data.states[2:3]).all()


def test_collect_names_the_columns_in_the_order_of_the_space():
    env = TransformObservation(cart(), mixed, SPACES[mixed])
    data = rk.collect(env, 200)
    assert data.state_names == ("left", "x_0", "x_1", "x_2", "x_3")
    assert (data.states[:, 1:] == rk.collect(cart(), 200).states).all()
    assert (data.states[:, 0] == (data.states[:, 1] < 0)).all()


def test_an_agent_that_was_fitted_to_flattened_observations_gets_them_flattened():
    env = FlattenObservation(TransformObservation(cart(), mixed, SPACES[mixed]))
    agent = rk.RobustKBRL(representatives=60).fit(rk.collect(env, 400))
    assert len(agent.data_.state_names) == 6
    as_function = rk.evaluate(lambda states: agent.predict(states), env, 2)
    assert rk.evaluate(agent, env, 2).actions == as_function.actions


@pytest.mark.parametrize("n", [1, 2, 3])  # with 2, a part has the shape of a column
def test_a_batch_is_told_from_one_observation(n):
    names = ["x_0", "x_1", "left"]
    states = np.arange(3.0 * n).reshape(n, 3)
    data = rk.Transitions(states, [0] * n, [0] * n, None, True, names)
    batch = {"left": states[:, 2], "x": states[:, :2], "unused": "note"}
    table = pd.DataFrame({"left": states[:, 2], "x": list(states[:, :2])})
    for query in (batch, table, table.to_dict("records"), (states[:, :2], states[:, 2])):
        assert data.read_states(query).tolist() == states.tolist()
    assert data.read_states({"left": 2, "x": [0, 1]}).tolist() == [[0, 1, 2]]
    for wrong in ([0], [0, 1, 2]):
        with pytest.raises(ValueError, match=r"must give the columns \['x_0', 'x_1'\]"):
            data.read_states({"left": 2, "x": wrong})
    with pytest.raises(ValueError, match=r"must give the columns .*'left'"):
        data.read_states({"x": [0, 1]})
