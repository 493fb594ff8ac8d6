"""Our additions for the log of a controller: balancing, column weights and untried actions."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize

import rkrl_lab as rk
from rkrl_lab.offline.balance import RIDGE, balance
from tests import oracles
from tests.conftest import changed


@pytest.mark.parametrize("seed", range(10))
def test_balancing_finds_the_nearest_weights_in_relative_entropy(seed):
    rng = np.random.default_rng(seed)
    d = 1 + seed % 3
    offsets, p = rng.normal(0.4, 1, (d, 30)), rng.dirichlet(np.full(30, 5))
    ridge = RIDGE * (offsets**2 @ p).mean()

    def cost(q):
        return q @ np.log(q / p) + np.sum((offsets @ q) ** 2) / (2 * ridge)

    sums_to_1 = {"type": "eq", "fun": lambda q: q.sum() - 1}
    best = minimize(cost, p, bounds=[(1e-9, 1)] * 30, constraints=sums_to_1, tol=1e-12).x
    q = p.copy()
    balance(q, offsets)
    assert q == pytest.approx(best, abs=2e-3)
    assert np.abs(offsets @ q).max() < 0.05 < np.abs(offsets @ p).max()


@pytest.mark.parametrize("offsets", [[0.0] * 4, [3.0] * 4, [1, 2, 3, 1e9], [1e-200, 0, 0, 0]])
def test_neighbours_that_cannot_be_balanced_still_get_a_distribution(offsets):
    q = np.array([0.5, 0.5, 1e-300, 0])
    balance(q, np.array([offsets, offsets], float))
    assert q.min() >= 0
    assert q.sum() == pytest.approx(1)


def treated_when_ill(n=6000, seed=0):
    """Treatment adds 0.3. The logger mostly treats the ill, whose outcomes are far worse."""
    rng = np.random.default_rng(seed)
    illness = rng.normal(size=n)
    treated = rng.random(n) < 1 / (1 + np.exp(-3 * illness))
    outcome = rng.normal(0.3 * treated - 5 * illness, 0.5)
    return rk.Transitions(illness, treated, outcome, None, True)


def test_balancing_removes_the_bias_of_one_sided_samples():
    agent = rk.RobustKBRL(model_neighbors=200).fit(treated_when_ill())
    states = np.linspace(-1, 1, 50)
    gain = np.diff(agent.q_values(states)).mean()
    assert gain == pytest.approx(0.3, abs=0.08)
    assert np.diff(agent.refit(balance=False).q_values(states)).mean() < gain - 0.1


def test_a_balanced_model_is_still_a_robust_mdp_with_these_weights(data):
    agent = rk.RobustKBRL(0.4, 0.9, balance=True).fit(data)
    model, w = agent.model_, agent.weights_
    z = model.rewards + 0.9 * model.continues * (model.phi * w[model.phi_index]).sum(axis=1)
    q = oracles.worst_values(model.psi, z[model.psi_index], 0.4 + model.extra_budget[..., None])
    assert np.where(model.offered, q, -np.inf).max(axis=1) == pytest.approx(w, abs=1e-6)
    assert model.psi.min() >= 0
    assert np.abs(model.psi - agent.refit(balance=False).model_.psi).max() > 0.1


def test_a_balanced_q_averages_the_advantages(data):
    agent = rk.RobustKBRL(0, 0.9, caution=0, balance=True).fit(data)
    state = [0.3, 0.6]
    for action, q in enumerate(agent.q_values(state)[0]):
        case = agent.worst_case(state, action)
        advantages = case.targets - agent.value(data.states[case.samples])
        assert q == pytest.approx(agent.value(state)[0] + case.nominal @ advantages)


def test_the_papers_settings_and_the_papers_data_are_not_balanced(data):
    assert rk.RobustKBRL().fit(data).balance_
    assert not rk.RobustKBRL(caution=0).fit(data).balance_
    assert not rk.RobustKBRL(model_bandwidth=0.3).fit(data).balance_
    complete = rk.RobustKBRL().fit(rk.collect(rk.PuddleWorld(), 4000))
    assert not complete.balance_
    assert not complete.report().column_weights


def test_columns_of_noise_get_no_weight_and_cost_no_samples():
    rng = np.random.default_rng(0)
    x, a = rng.normal(size=(3000, 9)), rng.integers(3, size=3000)
    agent = rk.RobustKBRL().fit(rk.Transitions(x, a, rng.normal(x[:, 3] + (a == 2)), None, True))
    weights = pd.Series(agent.report().column_weights)
    assert weights["s3"] == 1
    assert weights.drop("s3").max() < 0.05
    assert (agent.predict(x) == 2).mean() > 0.98


def test_a_column_that_the_action_moves_is_measured_finely():
    rng = np.random.default_rng(0)
    x, a = rng.normal(size=(4000, 2)), rng.integers(2, size=4000)
    after = 0.9 * x + np.c_[0.2 * a, rng.normal(0, 0.4, 4000)]
    agent = rk.RobustKBRL().fit(rk.Transitions(x, a, x.sum(axis=1), after, False))
    assert agent.report().column_weights["s1"] == pytest.approx(1 / 5, abs=0.05)


def test_columns_that_matter_only_together_keep_their_weight():
    rng = np.random.default_rng(0)
    x, a = rng.uniform(-1, 1, (6000, 3)), rng.integers(2, size=6000)
    best = x[:, 0] * x[:, 1] > 0
    data = rk.Transitions(x, a, rng.normal(2.0 * (a == best) + x[:, 2]), None, True)
    assert (rk.RobustKBRL().fit(data).predict(x[:1000]) == best[:1000]).mean() > 0.93


RULES = {  # where the best action is legal. Columns: a stage from 1 to 3, two flags, and numbers.
    "one stage": lambda x: x[:, 0] == 3,
    "not the middle stage": lambda x: x[:, 0] != 2,
    "not with both flags": lambda x: x[:, 1] * x[:, 2] == 0,
    "under a limit": lambda x: x[:, 4] < 0.5,
}


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("n", [400, 4000])
@pytest.mark.parametrize("settings", [{}, {"caution": 1, "metric": "standardized"}])
def test_an_action_is_not_chosen_where_it_was_never_taken(rule, n, settings):
    rng = np.random.default_rng(0)
    x = np.c_[rng.integers(1, 4, n), rng.integers(2, size=(n, 2)), rng.normal(size=(n, 4))]
    is_legal = RULES[rule](x)
    a = rng.integers(np.where(is_legal, 3, 2))
    data = rk.Transitions(x, a, rng.normal(2.0 * (a == 2) + x[:, 3] / 2), None, True)
    agent = rk.RobustKBRL(**settings).fit(data)
    assert not (agent.predict(x[~is_legal]) == 2).any()
    assert (agent.predict(x[is_legal]) == 2).mean() > 0.85
    assert (agent.refit(caution=0).predict(x[~is_legal]) == 2).mean() > 0.5


def test_a_rare_action_is_not_taken_for_a_forbidden_one():
    rng = np.random.default_rng(0)
    x = rng.random((8000, 2))
    a = np.where(rng.random(8000) < 0.1, rng.integers(8, size=8000), (8 * x[:, 0]).astype(int))
    agent = rk.RobustKBRL().fit(rk.Transitions(x, a, rng.normal(2.0 * (a == 7)), None, True))
    assert (agent.predict(x[:500]) == 7).mean() > 0.9


@pytest.mark.parametrize("cost", [1e3, 1e9, 1e15, 1e60])
@pytest.mark.parametrize("noise", [0, 0.1])
def test_a_huge_cost_elsewhere_changes_nothing_here(cost, noise):
    rng = np.random.default_rng(0)
    x, a = rng.uniform(-1, 1, 4000), rng.integers(2, size=4000)
    after = rng.normal(0.8 * x + 0.2 * (2 * a - 1), noise)
    crash = rk.Transitions(rng.uniform(3, 3.2, 100), a[:100], np.full(100, -cost), None, True)
    data = rk.Transitions.concat([rk.Transitions(x, a, -(after**2), after, False), crash])
    agent, states = rk.RobustKBRL().fit(data), np.array([-0.8, -0.5, -0.3, 0.3, 0.5, 0.8])
    assert agent.predict(states).tolist() == [1, 1, 1, 0, 0, 0]
    mild = agent.refit().fit(changed(data, rewards=data.rewards.clip(min=-1e3)))
    assert agent.value(states) == pytest.approx(mild.value(states), abs=1e-4)


@pytest.mark.parametrize(("name", "at"), [("beta", 0), *(("caution", c) for c in (0.1, 0.2, 0.3))])
def test_no_guard_switches_on_or_off_with_a_jump(name, at):
    rng = np.random.default_rng(0)
    x, after = rng.standard_t(3, (2, 1000))  # long tails hold lone samples
    agent = rk.RobustKBRL().fit(rk.Transitions(x, np.arange(1000) % 2, after, after, False))
    below, above = (agent.refit(**{name: max(0, at + step)}) for step in (-1e-9, 1e-9))
    assert below.q_values(x) == pytest.approx(above.q_values(x), abs=1e-4)


@pytest.mark.parametrize("n", [1, 2, 50])
def test_allowed_is_read_by_label_when_the_actions_are_false_and_true(n):
    agent = rk.RobustKBRL().fit(treated_when_ill(2000))
    may_treat = np.arange(n) % 2 == 1
    allowed = pd.DataFrame({True: may_treat, False: ~may_treat})
    assert (agent.predict(np.zeros(n), allowed=allowed) == may_treat).all()
    assert not agent.predict(np.zeros(n), allowed={True: False, False: True}).any()


@pytest.mark.parametrize("names", [np.arange(7), np.array(list("abcdefg"))])
def test_a_tables_ends_and_unknown_states_borrow_nothing(names):
    """States 2 and 4 are ends, and 5 is reached but never left."""
    s, after = names[[0, 0, 1, 3, 0]], names[[1, 3, 2, 4, 5]]
    ended = [False, False, True, True, False]
    data = rk.Transitions(s, [0, 1, 1, 1, 2], [0, 0, 5, 9, -9], after, ended, exact=True)
    agent = rk.RobustKBRL(gamma=0.9, metric="discrete" if names.dtype == int else "auto").fit(data)
    assert agent.value(names[:6]) == pytest.approx([8.1, 5, 0, 9, 0, np.nan], nan_ok=True)
    assert agent.predict(names[:6]).tolist() == [1, 1, 0, 1, 0, 0]
    assert agent.predict(names[[2, 5]], allowed=[0, 0, 1]).tolist() == [2, 2]
    assert agent.q_values(names[[2]]).tolist() == [[0, 0, 0]]


def test_a_table_says_when_it_answers_for_the_nearest_state():
    data = rk.Transitions([0, 0, 1] * 2, [0, 1, 1] * 2, [0, 0, 5] * 2, [1, 0, 2] * 2, [0, 0, 1] * 2)
    agent = rk.RobustKBRL().fit(data)
    assert agent.value([1, 2]) == pytest.approx([5, 0])
    with pytest.warns(UserWarning, match="nearest logged state"):
        assert agent.value([7]) == pytest.approx([5])


@pytest.mark.filterwarnings("ignore:The data cannot tell")
@pytest.mark.parametrize(
    ("explores", "bonus", "noise", "reason"),
    [
        (0, -1, 1, "no other action was tried"),
        (0.3, 0, 0, "same value"),
        (0.3, 1, 1, "highest value"),
        (0.3, -1, 1, None),
    ],
)
def test_the_report_says_when_the_policy_copies_the_logger_and_why(explores, bonus, noise, reason):
    rng = np.random.default_rng(0)
    x = rng.random(3000)
    a = (x > 0.5) ^ (rng.random(3000) < explores / 2)
    rewards = rng.normal(bonus * (a == (x > 0.5)), noise)
    report = rk.RobustKBRL().fit(rk.Transitions(x, a, rewards, None, True)).report()
    assert (report.copied_share > 0.8) == ("mostly copies" in repr(report)) == bool(reason)
    assert (reason or "") in repr(report)
    assert any("copies" in doubt for doubt in report.doubts) == (explores == 0 or bonus == 0)


def test_the_policy_table_has_each_states_action_values_and_rows():
    rows = [(0, 0, "<a>", 1)] * 3 + [(0, 0, "b", 0), (0, 1, "b", 2), (0, 1, "b", 4)]
    frame = pd.DataFrame(rows, columns=["x", "y", "act", "r"])
    data = rk.Transitions(
        frame[["x", "y"]], frame.act, frame.r, None, True, action_names={"b": "B"}
    )
    table = rk.RobustKBRL(0, metric="discrete").fit(data).policy_table()
    assert table.reset_index().to_dict("list") == {
        "x": [0, 0],
        "y": [0, 1],
        "action": ["<a>", "b"],
        "value of <a>": [1, -np.inf],
        "value of B": [0, 3],
        "rows": [3, 2],
    }


def test_a_smoothed_policy_table_agrees_with_predict_and_counts_effective_rows(data):
    agent = rk.RobustKBRL(model_neighbors=9, model_bandwidth=1e6).fit(data)
    table = agent.policy_table(data.states[:20])
    assert (table.action == agent.predict(data.states[:20])).all()
    assert (table.filter(like="value of") == agent.q_values(data.states[:20])).all(axis=None)
    assert set(table.rows) == {9}
    assert len(agent.policy_table()) == len(agent.representatives_)
