from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest

import rkrl_lab as rk
from tests.mismatch import mismatch_curve
from tests.unseen_task import Car


def drive(states):
    return np.full(len(states), 2)


def car_with(**changes):
    return dataclass(frozen=True)(type("Odd", (Car,), changes))()


def test_an_unseen_task_is_learned_with_the_defaults():
    agent = rk.default_agent(Car()).fit(rk.collect(Car()))
    run = rk.evaluate(agent, Car())
    assert run.terminated.all()
    assert run.mean == pytest.approx(rk.evaluate(drive, Car()).mean, abs=1)
    assert run.endings[0].success is None
    assert Car().scene(np.array(run.trace)) is None


def test_default_sampling_finds_a_goal_that_needs_a_long_push():
    task = Car(power=1.6)
    assert not rk.collect(task, max_steps=100).terminated.any()  # a new action at every step
    assert rk.collect(task).terminated.any()


def test_a_task_from_a_notebook_is_swept_by_two_workers():
    @dataclass(frozen=True)
    class Lorry(Car):  # like a notebook's class, it cannot be imported
        load: float = 0.0

        def advance(self, states, actions, noise):
            after, rewards, ended = super().advance(states, actions, noise)
            return after, rewards - self.load, ended

    grid, systems = (
        {"n_samples": [1500], "beta": [0, 0.1]},
        {"empty": Lorry(), "full": Lorry(load=1)},
    )
    one, two = (rk.sweep(Lorry(), grid, [0, 1], systems, episodes=3, n_jobs=n) for n in (1, 2))
    pd.testing.assert_frame_equal(one, two, check_exact=True)
    assert (2 * one.mean_return[::2]).tolist() == pytest.approx(one.mean_return[1::2].tolist())


def test_every_numeric_field_has_a_range_round_its_value():
    expected = {"power": (1.5, 9, 0.3), "wind": (-3, -0.5, 0.1), "gusts": (0, 1, 0.01)}
    assert Car().ranges() == expected | {"passengers": (1, 6, 1)}
    assert Car(passengers=0).ranges()["passengers"] == (0, 5, 1)
    curve = mismatch_curve(drive, Car(passengers=1), "passengers", episodes=2)
    assert [(count, type(count)) for count in curve] == [(1, int), (2, int), (3, int)]

    @dataclass(frozen=True)
    class Mixed(Car):
        max_steps: int = 7
        name: str = "mixed"
        towing: bool = False
        grip: float | None = 0.5

    assert Mixed().ranges().keys() - Car().ranges().keys() == {"grip"}
    for bad in ("3", None, np.nan):
        with pytest.raises(ValueError, match="power must be a number"):
            replace(Car(), power=bad)


@pytest.mark.parametrize(
    "name",
    [
        "state_names",
        "action_names",
        "n_actions",
        "max_steps",
        "steps_per_second",
        "bounds",
        "advance",
        "sample_starts",
    ],
)
def test_what_is_left_out_is_named(name):
    kept = {key: part for key, part in vars(Car).items() if key != name and key[0] != "_"}
    with pytest.raises(TypeError, match=name):
        type("Partial", (rk.Task,), kept)()


def test_a_missing_decorator_is_named():
    class Bare(Car):
        grip: float = 1.0

    with pytest.raises(TypeError, match=r"@dataclass\(frozen=True\)"):
        Bare()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"state_names": "x"}, "tuple of names"),
        ({"n_actions": 2}, "3 action_names for 2 actions"),
        ({"bounds": (0, 1)}, "bounds must hold"),
        ({"angles": ("x",)}, "column numbers"),
        ({"sample_starts": lambda _, n, rng: np.zeros(2)}, r"sample_starts must return states of"),
        ({"noise": lambda _, n, rng: rng.random()}, "noise must return"),
        ({"advance": lambda _, s, a, z: s}, "three arrays"),
        ({"advance": lambda _, s, a, z: (s.T, z, z > 1)}, "next_states of shape"),
        ({"advance": lambda _, s, a, z: (s, -1.0, z > 1)}, "rewards of shape"),
        ({"advance": lambda _, s, a, z: (s, z, s[:, :1] > 1)}, "terminated of shape"),
        ({"advance": lambda _, s, a, z: (s, z > 1, z)}, "True where it terminated"),
        ({"advance": lambda _, s, a, z: (s * np.nan, z, z > 1)}, "finite numbers"),
    ],
)
def test_mistakes_are_named(changes, message):
    for use in (lambda task: rk.collect(task, 30), lambda task: rk.evaluate(drive, task, 3)):
        with pytest.raises((TypeError, ValueError), match=message):
            use(car_with(**changes))


def test_advance_may_overwrite_its_states_and_flag_with_integers():
    def advance(self, states, actions, noise):
        states += 1
        return states, [1] * len(states), (states[:, 1] == 3).astype(int)

    task = car_with(advance=advance)
    data = rk.collect(task, 60)
    assert (data.next_states == data.states + 1).all()
    assert rk.evaluate(drive, task, 2).returns.tolist() == [3, 3]
