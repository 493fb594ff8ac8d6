"""What the lessons' prose claims, beyond what their own cells print or assert."""

import numpy as np
import pytest

import rkrl_lab as rk
from rkrl_lab import theory
from rkrl_lab.rollouts.evaluation import evaluating
from rkrl_lab.tasks.puddle_world import PUDDLES
from rkrl_lab.theory.cliff import COLUMNS, GOAL
from rkrl_lab.views.presets import NAMED_TASKS, PRESETS
from tests.mismatch import mismatch_curve

NARROW = {"value_bandwidth_scale": 0.5, "model_bandwidth_scale": 0.125}


def fitted(task, seed=0, **settings):
    return rk.default_agent(task).set_params(**settings).fit(rk.collect(task, seed=seed))


def mean(agent, task, episodes=20):
    return rk.evaluate(agent, task, episodes).mean


def test_00_the_robust_walker_keeps_its_distance():
    task, agent = rk.PuddleWorld(), fitted(rk.PuddleWorld())
    plain, robust = (
        list(evaluating(a, task, 20, 1, traces=20))[-1] for a in (agent.refit(beta=0), agent)
    )

    def berth(trace):
        """The mean distance to the puddles' axes, over the ten steps that pass closest."""
        points = np.array(trace)[:, None]
        gaps = np.linalg.norm(points - points.clip(PUDDLES[:, :2], PUDDLES[:, 2:]), axis=2)
        return np.sort(gaps.min(axis=1))[:10].mean()

    wider = np.array(
        [berth(r) - berth(p) for r, p in zip(robust.traces, plain.traces, strict=True)]
    )
    assert (wider > 0).all()
    assert wider.mean() > 0.02
    assert 0 < robust.steps.mean() - plain.steps.mean() < 8


def test_00_06_a_small_beta_ties_and_a_large_one_gives_up():
    task, agent = rk.Acrobot(), fitted(rk.Acrobot())
    plain, small, large = (agent.refit(beta=beta) for beta in (0, 0.3, 1.5))
    assert mean(small, task) == pytest.approx(mean(plain, task), abs=15)
    assert small.value([0] * 4) < plain.value([0] * 4) - 5
    assert (rk.evaluate(large, task).steps == task.max_steps).mean() > 0.2
    assert np.median(large.weights_) == pytest.approx(-100, abs=1)


def test_00_07_beta_rescues_narrow_kernels_on_many_seeds():
    grid = {name: [value] for name, value in NARROW.items()} | {
        "beta": [0, 0.1],
        "representatives": [1000],
    }
    table = rk.sweep(rk.DoublePole(), grid, range(8), episodes=5, n_jobs=1, progress=False)
    drops = (table.mean_return < 900).groupby(table.beta).sum()
    assert drops[0] > 4
    assert drops[0.1] <= 2
    assert np.ptp(table[table.beta == 0].mean_return) > 300


def test_02_the_adversary_drains_c_and_then_b():
    p, z = [0.2, 0.5, 0.3], [0, 6, 10]
    for beta, q in ((0.3, [0.35, 0.5, 0.15]), (0.6, [0.5, 0.5, 0]), (1.6, [1, 0, 0])):
        assert rk.worst_case_l1(p, z, beta) == pytest.approx(q)
    assert rk.worst_case_l1([0, 0.5, 0.5], z, 0.3)[0] == pytest.approx(0.15)


def test_02_routes_by_the_cliff():
    cliff = theory.cliff_example()
    routes = [cliff.route(cliff.robust_policy(beta)) for beta in (0, 0.1, 1)]
    assert [max(route) // COLUMNS for route in routes] == [1, 2, 4]
    assert [route[-1] == GOAL for route in routes] == [True, True, False]
    assert routes[2][-1] == 4 * COLUMNS  # the top left corner
    _, first, second, *_ = (v.reshape(-1, COLUMNS)[:, 4] for v in cliff.sweeps(0.1))
    assert first[1] < first[2] == pytest.approx(first[4])
    assert second[2] < second[3] == pytest.approx(second[4])


def test_03_value_leaks_through_the_wall():
    def error(point, **settings):
        room = theory.wall_example(**settings)
        return (room.averaged_value(point) - room.true_value(point)).item()

    assert error([0.53, 0.3]) < -0.1 < 0.1 < error([0.47, 0.3])
    assert max(abs(error([0.53, 0.3], **mend)) for mend in ({"k": 1}, {"bandwidth": 0.01})) < 0.05
    finer = {"side": 16, "bandwidth": 1 / 32}
    assert abs(error([0.56, 0.3], **finer)) < abs(error([0.56, 0.3])) / 4
    assert error([0.501, 0.3], **finer) < -0.3
    panels = [rk.panels.Averager(**settings) for settings in ({}, {"side": 16}, finer)]
    assert [p.picture.charts["weights"].subtitle[:3] for p in panels] == ["27%", "30%", "12%"]


def test_04_promises_on_the_chain():
    def check(**settings):
        return theory.check_bound(*theory.chain_example(**settings))

    promises = [check(k=k).robust_values.mean() for k in (1, 2, 3, 4)]
    assert promises == sorted(promises, reverse=True)
    assert check(k=2, bandwidth=0.25).robust_values.mean() < 0.5 * promises[0]
    assert check(m=29).robust_values.mean() > promises[1]
    assert check(m=41, k=1).robust_values == pytest.approx(check().optimal_values)
    for result in (
        check(m=m, k=k, bandwidth=b) for m in (4, 20, 41) for k in (1, 4) for b in (0.25, 4)
    ):
        assert (result.robust_values <= result.policy_values + 1e-9).all()
        assert result.loss <= result.bound + 1e-9


def test_04_the_three_states():
    P, r, gamma, phi = theory.three_state_example(0.9)
    mdp, result = theory.MDP(P, r, gamma), theory.check_bound(P, r, gamma, phi)
    w = theory.nonrobust_weights(mdp, phi, [0, 2])
    assert [w[0], *mdp.q_values(phi @ w)[:, 1]] == pytest.approx([19, -1, 0], abs=1e-9)
    assert [*result.optimal_values, result.weights[0]] == pytest.approx([1, -1, 0, -1])
    assert (result.epsilon, result.l0) == pytest.approx((1, 0))


def test_05_one_neighbour_leaves_the_adversary_nothing():
    agent = fitted(rk.PuddleWorld(), model_neighbors=1)
    assert (agent.weights_ == agent.refit(beta=0).weights_).all()


def test_06_rest_is_worst_and_a_heavy_link_only_delays():
    agent = fitted(rk.Acrobot())
    plane = rk.plots.Slice(agent, (0, 2), [0] * 4)
    lowest = plane.values(agent).argmin()
    assert abs(plane.x.flat[lowest]) < 0.7
    assert abs(plane.y.flat[lowest]) < 1.5
    for twin in (agent, agent.refit(beta=0)):
        assert -250 < mean(twin, rk.Acrobot(link2_mass=2)) < mean(twin, rk.Acrobot())


def test_06_the_lead_moves_with_the_seed():
    leads = []
    for seed in range(4):
        agent = fitted(rk.Acrobot(), seed, beta=0.2)
        curves = (
            mismatch_curve(a, rk.Acrobot(), "link2_mass").values()
            for a in (agent, agent.refit(beta=0))
        )
        leads.append([robust.mean > plain.mean for robust, plain in zip(*curves, strict=True)])
    assert np.ptp(np.array(leads, dtype=int), axis=0).sum() >= 3


def test_07_no_beta_mends_the_metric_and_good_kernels_tie():
    task, hanging = rk.DoublePole(), rk.DoublePole(hanging=True)
    wrong, right = fitted(task, metric="standardized"), fitted(task)
    assert max(mean(wrong.refit(beta=beta), task) for beta in (0, 0.1, 0.5, 1, 2)) < 100
    assert mean(right, task) == mean(right.refit(beta=0), task) == 1000
    assert 0.05 < (rk.evaluate(fitted(hanging), hanging).steps < 1000).mean() < 0.9


def test_07_the_riccati_metric_shows_a_bright_slanted_ridge():
    task, maps = rk.DoublePole(), {}
    for metric in ("riccati", "standardized"):
        agent = fitted(task, metric=metric)
        plane = rk.plots.Slice(agent, task.first_view.axes, task.first_view.state)
        maps[metric] = plane.values(agent)
    ridge, even = maps.values()
    assert even.min() > 0.6 * even.max()
    assert even.min() > 40  # steps promised, where about 20 are earned
    together, apart = ridge[[8, -9], [8, -9]], ridge[[8, -9], [-9, 8]]
    assert min(together) > 1.2 * max(apart)
    assert ridge[27, 27] > 0.9 * ridge.max() > 3 * ridge.min()


@pytest.mark.parametrize("seed", range(2))
def test_07_with_wide_kernels_the_curves_coincide_and_then_fall_together(seed):
    task, agent = rk.DoublePole(), fitted(rk.DoublePole(), seed)
    robust, plain = (
        [run.mean for run in mismatch_curve(a, task, "actuator_noise", episodes=10).values()]
        for a in (agent, agent.refit(beta=0))
    )
    assert robust[:4] == pytest.approx(plain[:4], abs=50)
    assert min(robust[:4]) > 850 > max(robust[4], plain[4])
    assert max(robust[5], plain[5]) < 100


@pytest.mark.parametrize(
    ("story", "moves"),
    [
        ("too_much_beta", {"beta": 0.3}),
        ("narrow_kernels", {"value_bandwidth_scale": 4, "model_bandwidth_scale": 1}),
        ("short_link", {}),  # on the training robot
        ("wrong_metric", {"metric": "riccati"}),
    ],
)
def test_the_guides_stories_end_in_ties(story, moves):
    task = NAMED_TASKS[PRESETS[story].task]
    agent = rk.default_agent(task).set_params(**PRESETS[story].settings | moves)
    grid = {"beta": [0, agent.beta]}
    table = rk.sweep(task, grid, range(4), agent=agent, episodes=10, n_jobs=1, progress=False)
    result = rk.compare(table[table.beta > 0], table[table.beta == 0]).iloc[0]
    assert result.verdict == "tie"
    assert abs(result.difference) < 0.1 * abs(result.baseline)
