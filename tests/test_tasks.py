import dataclasses

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.classic_control import AcrobotEnv
from gymnasium.utils.env_checker import check_env
from scipy.integrate import solve_ivp

import rkrl_lab as rk
from rkrl_lab.tasks import acrobot, double_pole

TASKS = [rk.PuddleWorld(), rk.Acrobot(), rk.DoublePole()]


def step(task, states, actions):
    return task.step(states, actions, np.random.default_rng(0))


def test_puddle_rewards_and_moves_by_hand():
    states = [[0.9, 0.1], [0.2, 0.75], [0.2, 0.8], [0.45, 0.75], [0.45, 0.33], [1, 1]]
    after, rewards, ended = step(rk.PuddleWorld(), states, [0] * 6)
    assert rewards == pytest.approx([-1, -41, -21, -81, -13, -1])
    assert ended.tolist() == [False] * 5 + [True]
    assert after.max() == 1
    for action, move in enumerate([[0, 0.05], [0, -0.05], [0.05, 0], [-0.05, 0]]):
        after = step(rk.PuddleWorld(), [[0.5, 0.5]] * 4000, [action] * 4000)[0] - 0.5
        assert [*after.mean(axis=0), *after.std(axis=0)] == pytest.approx(
            [*move, 0.01, 0.01], abs=1e-3
        )


# Gymnasium has one inertia for both links, so m1 l1² must equal m2 l2².
@pytest.mark.parametrize("links", [(1, 1, 1, 1), (0.45, 0.8, 1.2, 0.9)])
def test_acrobot_is_gymnasiums_with_four_substeps(links):
    env, rng, (m1, m2, l1, l2) = AcrobotEnv(), np.random.default_rng(0), links
    env.dt, env.LINK_MASS_1, env.LINK_MASS_2, env.LINK_LENGTH_1 = 0.05, m1, m2, l1
    env.LINK_COM_POS_1, env.LINK_COM_POS_2, env.LINK_MOI = l1 / 2, l2 / 2, m1 * l1**2
    for state, action in zip(rng.uniform(-3, 3, (50, 4)), rng.integers(3, size=50), strict=True):
        env.state = state
        for _ in range(4):
            env.step(action)
        after, reward, ended = step(rk.Acrobot(0, m1, m2, l1, l2), state, action)
        assert after[0] == pytest.approx(env.state, abs=1e-9)
        assert reward == -1
        tip = np.exp(1j * np.cumsum(env.state[:2])) @ [l1, l2]  # its real part points down
        assert ended == (-tip.real > l1)


@pytest.mark.parametrize("hanging", [False, True])
def test_double_pole_obeys_lagranges_equations(hanging):
    """Two uniform rods on a cart, by the mass matrix rather than the task's own formulas."""
    task = rk.DoublePole(0, 1.3, 0.2, 0.03, 0.6, 0.2, hanging)
    m, half, g = np.array([0.2, 0.03]), np.array([0.6, 0.2]), -9.8 if hanging else 9.8

    def slope(_, s, force):
        theta, omega = s[2:4], s[4:]
        masses = np.diag([1.3 + m.sum(), *(4 / 3 * m * half**2)])
        masses[0, 1:] = masses[1:, 0] = m * half * np.cos(theta)
        on_cart = force - 5e-4 * np.sign(s[1]) + (m * half * omega**2 * np.sin(theta)).sum()
        a = np.linalg.solve(masses, [on_cart, *(m * half * g * np.sin(theta) - 2e-6 * omega)])
        return [s[1], a[0], *omega, *a[1:]]

    for state in np.random.default_rng(0).uniform(0.3, 0.6, (5, 6)):
        for action, force in enumerate((-10, 10)):
            exact = solve_ivp(slope, (0, 0.02), state, args=(force,), rtol=1e-10, atol=1e-12).y[
                :, -1
            ]
            assert step(task, state, action)[0][0] == pytest.approx(exact, abs=2e-6)


def test_double_pole_ends_at_its_limits_and_pays_the_failing_step():
    states = np.vstack([np.zeros(6), np.diag([2.41, 0, 0.7, -0.9, 0, 0])[[0, 2, 3]]])
    _, rewards, ended = step(rk.DoublePole(), states, [0] * 4)
    assert (rewards.tolist(), ended.tolist()) == ([1] * 4, [False, True, True, True])
    assert (
        len(
            np.unique(
                rk.DoublePole(hanging=True).sample_starts(2000, np.random.default_rng(0)), axis=0
            )
        )
        == 64
    )


def test_noise_only_weakens_the_actuator():
    rest = np.zeros((500, 4))
    noisy, exact = (step(rk.Acrobot(noise), rest, [2] * 500)[0][:, 3] for noise in (0.5, 0))
    assert [(noisy / exact).min(), (noisy / exact).max()] == pytest.approx([0.5, 1], abs=0.01)
    assert not step(rk.Acrobot(0.5), rest, [1] * 500)[0].any()


@pytest.mark.parametrize("task", TASKS, ids=repr)
def test_every_field_matters_and_is_checked(task):
    data = rk.collect(task, 300)
    before = step(task, data.states, data.actions)
    for name, value in dataclasses.asdict(task).items():
        other = dataclasses.replace(task, **{name: True if value is False else 2 * value})
        assert not all(map(np.array_equal, before, step(other, data.states, data.actions)))
        with pytest.raises(ValueError, match=name):
            dataclasses.replace(task, **{name: -1})
    for bad in (task.n_actions, -1, 0.5, "sideways"):
        with pytest.raises(ValueError, match="actions, row 0"):
            step(task, data.states[0], bad)
    with pytest.raises(ValueError, match="columns"):
        step(task, np.zeros((1, 9)), 0)


@pytest.mark.filterwarnings("ignore:.*infinity")
@pytest.mark.parametrize("task", TASKS, ids=repr)
def test_gymnasium_environments(task):
    name = f"rkrl_lab/{type(task).__name__}-v0"
    env = gymnasium.make(name, render_mode="rgb_array", **dataclasses.asdict(task))
    check_env(env.unwrapped)
    env.reset(seed=0)
    first = env.render()
    for _ in range(5):
        env.step(0)
    assert (first.dtype, first.shape[2], env.spec.max_episode_steps) == (
        np.uint8,
        3,
        task.max_steps,
    )
    assert (env.render() != first).any()


def test_the_energy_metric_measures_a_conserved_energy():
    task = rk.Acrobot(0, 1.5, 0.7, 1.2, 0.9)
    run = rk.evaluate(lambda states: [1], task, 1, max_steps=30, start=[0.01, -0.02, 0.03, 0.01])
    energies = ((run.trace @ rk.energy_metric(task)) ** 2).sum(axis=1)
    assert energies == pytest.approx(energies[0], rel=2e-3)


@pytest.mark.parametrize("task", TASKS, ids=repr)
def test_the_ends_of_every_range_are_valid_tasks(task):
    assert task.ranges().keys() == dataclasses.asdict(task).keys() - {"hanging"}
    for name, (low, high, _) in task.ranges().items():
        assert low <= getattr(task, name) < high
        for value in (low, high):
            assert len(rk.collect(dataclasses.replace(task, **{name: value}), 12)) == 12
        for bad in (np.inf, np.nan, "1", *[0] * (low > 0)):
            with pytest.raises(ValueError, match=name):
                dataclasses.replace(task, **{name: bad})


@pytest.mark.parametrize(
    ("task", "integrate"),
    [(rk.Acrobot(), acrobot._integrate), (rk.DoublePole(), double_pole._integrate)],
)
def test_the_compiled_integrator_is_todays(task, integrate):
    """Numba's cache misses an edit to runge_kutta.py. If this fails, delete __pycache__."""
    states = np.full((1, len(task.state_names)), 0.3)
    arguments = (states, np.ones(1), task._parameters())
    assert integrate(*arguments) == pytest.approx(integrate.py_func(*arguments), abs=1e-14)


@pytest.mark.parametrize(
    ("state", "reason"),
    [
        ([2.41, 0, 0, 0, 0, 0], "the cart left the track"),
        ([0, 0, -0.64, 0.1, -1, 0], "the long pole fell"),
        ([0, 0, 0.1, 0.64, 0, 1], "the short pole fell"),
        ([0, 0, 0.64, 0.64, 1, 1], "both poles fell"),
    ],
)
def test_the_double_pole_says_and_shows_what_failed(state, reason):
    def reds(state):
        strokes = task.scene(state[None]).moving
        return sum(
            s.colour == double_pole.RED and (s.ends[0, :2] != s.ends[0, 2:]).any() for s in strokes
        )

    task, state = rk.DoublePole(), np.array(state, dtype=float)
    assert task.ending(state, True) == (reason, False)
    assert task.ending(np.zeros(6), False).success
    assert (reds(np.zeros(6)), reds(state)) == (0, 1 + reason.startswith("both"))
    last = np.vstack([state, task.aftermath(state)])[-1]
    assert (np.abs(last[2:4]).max() == np.pi / 2) == reason.endswith("fell")
