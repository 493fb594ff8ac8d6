"""The simulator that is learned from a log, against the systems that made the logs."""

import pickle

import gymnasium
import numpy as np
import pytest

import rkrl_lab as rk
from tools.study.autofit.problems import CONTROLLERS, make


def always(action):
    return lambda states: np.full(len(states), action)


def corridor(seed=0, episodes=150, end=1.0, walks_to=9.0, last_reward=-1.0, step_reward=-1.0):
    """Walks from 0, a tenth at a time and mostly "on", which end at `end`."""
    rng, rows = np.random.default_rng(seed), []
    for _ in range(episodes):
        x = rng.uniform(0, 0.05)
        for _ in range(30):
            action = "on" if rng.random() < 0.7 else "back"
            after = x + (0.1 if action == "on" else -0.1)
            rows.append(
                (x, action, last_reward if after > end else step_reward, after, after > end)
            )
            if (x := after) > min(end, walks_to):
                break
    return rk.Transitions(*map(list, zip(*rows, strict=True)))


def with_columns(data, **changes):
    names = ("states", "actions", "rewards", "next_states", "terminated", "weights")
    return rk.Transitions(**{name: getattr(data, name) for name in names} | changes)


@pytest.fixture(scope="module")
def car():
    return rk.collect(make("MountainCar-v0"), 30_000, hold=20)


def test_a_linear_system_with_text_actions_is_simulated_exactly():
    result = rk.evaluate(always("on"), rk.LogSimulator(corridor()))
    assert result.terminated.all()
    assert not result.doubts
    assert np.diff(np.ravel(result.trace)) == pytest.approx(0.1)
    assert result.mean == pytest.approx(-10, abs=0.1)


def test_estimates_follow_the_true_returns_of_good_and_poor_policies(car):
    simulator, env = rk.LogSimulator(car), make("MountainCar-v0")
    assert simulator.max_steps == 200
    assert (np.abs(simulator.starts - [-0.5, 0]) <= [0.1, 0]).all()
    for policy in (CONTROLLERS["MountainCar-v0"], lambda s: 1 + (s[:, 1] > 0), always(2)):
        estimate, truth = (rk.evaluate(policy, system, 100) for system in (simulator, env))
        assert estimate.unknown.mean() < 0.5  # some go faster than any logged car
        assert estimate.returns[~estimate.unknown].mean() == pytest.approx(truth.mean, rel=0.08)
        assert (estimate.returns[estimate.unknown] == -200).all()


def test_a_cosine_and_sine_stay_on_their_circle():
    simulator = rk.LogSimulator(rk.collect(make("Pendulum-v1"), 5000))
    trace = np.array(rk.evaluate(always(1), simulator, 1).trace)
    assert len(trace) == 201
    assert np.hypot(trace[:, 0], trace[:, 1]) == pytest.approx(1)


def test_an_angle_may_wrap():
    rng = np.random.default_rng(0)
    angle = rng.uniform(-np.pi, np.pi, 3000)
    after = (angle + 0.3 + np.pi) % (2 * np.pi) - np.pi
    data = rk.Transitions(angle, [0] * 3000, np.cos(angle), after, [False] * 3000)
    result = rk.evaluate(always(0), rk.LogSimulator(data, [0]), 1, max_steps=60)
    assert result.mean == pytest.approx(np.cos(0.3 * np.arange(60)).sum(), abs=0.05)


@pytest.mark.parametrize(
    ("step_reward", "last_reward", "worst"), [(-1, 0, -40), (0, -7, -7), (-1, -7, -46)]
)
def test_a_run_that_leaves_the_data_is_counted_and_gets_the_worst(step_reward, last_reward, worst):
    data = corridor(step_reward=step_reward, last_reward=last_reward)
    result = rk.evaluate(always("back"), rk.LogSimulator(data, max_steps=40), 10)
    assert result.unknown.all()
    assert not (result.terminated | result.cut).any()
    assert result.returns == pytest.approx(worst)
    assert "10 left the data" in repr(result)


def test_leaving_the_data_stops_the_pay():
    data = corridor(end=9, walks_to=0.5, step_reward=1)
    result = rk.evaluate(always("on"), rk.LogSimulator(data, max_steps=100), 5)
    assert result.unknown.all()
    assert (result.returns < 10).all()


def test_an_action_is_unknown_where_it_was_never_tried():
    rng = np.random.default_rng(0)
    x = rng.random(4000)
    tried = (x < 0.2) & (rng.random(4000) < 0.5)
    data = rk.Transitions(x, tried * 1, 1 + tried, x, [True] * 4000)
    simulator = rk.LogSimulator(data)
    assert rk.evaluate(always(1), simulator, 5, start=[0.1]).mean == 2
    assert rk.evaluate(always(1), simulator, 5, start=[0.5]).unknown.all()


def test_order_repeats_units_and_terminal_next_states_change_nothing(car):
    def returns(data, scale=1):
        policy = CONTROLLERS["MountainCar-v0"]
        return rk.evaluate(lambda s: policy(s / scale), rk.LogSimulator(data), 10).returns.tolist()

    junk = np.where(car.terminated[:, None], -9999, car.next_states)
    scale = np.array([1024, 0.125])
    rescaled = with_columns(car, states=car.states * scale, next_states=car.next_states * scale)
    expected = returns(car)
    assert returns(car[np.random.default_rng(0).permutation(len(car))]) == expected
    assert returns(rk.Transitions.concat([car, car])) == expected
    assert returns(with_columns(car, next_states=junk)) == expected
    assert returns(rescaled, scale) == expected


def test_noise_is_kept():
    rng = np.random.default_rng(0)
    x = rng.uniform(-1, 1, (5000, 1))
    data = rk.Transitions(x, [0] * 5000, x[:, 0], x / 2 + rng.normal(0, 0.1, x.shape), [0] * 5000)
    after = rk.LogSimulator(data).step(x[::-1] * 0.9, [0] * 5000, rng)[0]
    assert (after - x[::-1] * 0.45).std() == pytest.approx(0.1, rel=0.1)


def test_a_table_gives_the_empirical_return():
    env = gymnasium.make("FrozenLake-v1")
    data = rk.collect(env, 40_000)
    simulator = rk.LogSimulator(data[::-1], max_steps=100)
    assert simulator.starts.tolist() == [[0]]
    assert not simulator.doubts
    agent = rk.RobustKBRL(beta=0).fit(data)
    success = np.zeros(16)  # by dynamic programming on the rows of the agent's actions
    rows = data[agent.predict(data.states) == data.actions]
    origin, target = rows.states[:, 0].astype(int), rows.next_states[:, 0].astype(int)
    for _ in range(100):
        worth = rows.rewards + ~rows.terminated * success[target]
        success = np.bincount(origin, worth, 16) / np.bincount(origin, minlength=16).clip(min=1)
    assert rk.evaluate(agent, simulator, 3000).mean == pytest.approx(success[0], abs=0.025)


@pytest.mark.parametrize("is_table", [True, False])
def test_weights_are_the_chances_of_outcomes(is_table):
    x = np.repeat([0, 1] if is_table else np.linspace(0, 1, 300), 3)
    n = len(x) // 3
    after = x if is_table else x + 1e-4
    data = rk.Transitions(
        x, [0] * len(x), [0, -10, 99] * n, after, [0, 1, 1] * n, weights=[0.8, 0.2, 0] * n
    )
    result = rk.evaluate(always(0), rk.LogSimulator(data, [0], max_steps=1), 3000)
    assert set(result.returns) == {0, -10}
    assert result.terminated.mean() == pytest.approx(0.2, abs=0.025)


def test_a_table_knows_only_its_own_states_and_actions():
    data = rk.Transitions([0, 0, 1], ["a", "b", "a"], [-1, -1, -1], [1, 1, 1], [0, 0, 1])
    simulator = rk.LogSimulator(data, starts=[0], max_steps=9)
    assert rk.evaluate(always("a"), simulator, 2).mean == -2
    result = rk.evaluate(always("b"), simulator, 2)
    assert result.unknown.all()
    assert result.mean == -9


def test_every_action_from_each_state_needs_starts_and_then_works():
    task = rk.PuddleWorld()
    data = rk.collect(task)
    assert any("starts=" in doubt for doubt in rk.LogSimulator(data).doubts)
    starts = task.sample_starts(50, np.random.default_rng(0))
    simulator = rk.LogSimulator(data, starts, task.max_steps)
    assert not simulator.doubts
    agent = rk.default_agent(task).fit(data)
    assert rk.evaluate(agent, simulator).mean == pytest.approx(rk.evaluate(agent, task).mean, 0.2)


def test_a_log_that_cannot_support_an_estimate_says_why(car):
    def said(data):
        return repr(rk.evaluate(always(data.actions[0]), rk.LogSimulator(data), 2, max_steps=2))

    rng = np.random.default_rng(0)
    assert "\n" not in said(car)
    assert "too small" in said(car[:60])
    assert "rows are missing" in said(car[rng.random(len(car)) < 0.9])
    no_speed = with_columns(car, states=car.states[:, 0], next_states=car.next_states[:, 0])
    assert "lacks a column" in said(no_speed)
    assert "rare outcomes" in said(rk.collect(gymnasium.make("FrozenLake-v1"), 200))


@pytest.mark.parametrize("rows", [1, 2, 5, 30])
@pytest.mark.parametrize("ends", [0, 0.3, 1])
def test_tiny_logs_give_finite_returns(rows, ends):
    rng = np.random.default_rng(rows)
    states = np.c_[rng.random((rows, 2)), np.ones(rows)]
    actions, ended = rng.integers(2, size=rows), rng.random(rows) < ends
    data = rk.Transitions(states, actions, rng.random(rows), states[::-1] * [0.9, 1, 1], ended)
    result = rk.evaluate(rk.random_policy(data), rk.LogSimulator(data), 5, max_steps=20)
    assert np.isfinite(result.returns).all()
    assert result.doubts


def test_the_halves_share_no_start(car):
    choosing, scoring = rk.LogSimulator(car).halves(np.random.default_rng(0))
    assert min(len(choosing.starts), len(scoring.starts)) > 50
    assert not np.isin(choosing.starts[:, 0], scoring.starts[:, 0]).any()


def test_it_pickles_and_equals_only_itself():
    simulator = rk.LogSimulator(corridor())
    twin = pickle.loads(pickle.dumps(simulator))
    assert twin != simulator
    assert rk.evaluate(always("on"), twin).mean == rk.evaluate(always("on"), simulator).mean


def test_bad_input_is_named():
    data = corridor(episodes=5)
    with pytest.raises(TypeError, match="from_frame"):
        rk.LogSimulator(data.to_frame())
    with pytest.raises(ValueError, match="starts"):
        rk.LogSimulator(data, starts=[[1, 2]])
    with pytest.raises(ValueError, match="max_steps"):
        rk.LogSimulator(data, max_steps=0)
    with pytest.raises(ValueError, match="'back', 'on'"):
        rk.evaluate(always("up"), rk.LogSimulator(data))
