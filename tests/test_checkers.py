"""The checkers accept right answers in any style, and refuse every small slip."""

import inspect
import linecache

import numpy as np
import pytest

import rkrl_lab as rk
from tests import answers
from tests.course import SOLUTIONS
from tests.mutants import mutants

OPEN_ENDED = {"pole_metric", "make_agent"}  # no one result is right: see test_trials.py
RIGHT = {f"{name}__notebook": SOLUTIONS[name] for name in sorted(SOLUTIONS.keys() - OPEN_ENDED)}
RIGHT |= {
    name: inspect.getsource(function).replace(name, name.split("__")[0])
    for name, function in inspect.getmembers(answers, inspect.isfunction)
    if "__" in name
}
HARMLESS = {  # mutants that still compute the right thing, by how their description begins
    "averager__all_that_tie": ["0 -> -1"],
    "cautious_q__branches": ["np.zeros"],
    "cautious_q__notebook": ["np.array(["],
    "epsilon__mid_ranges": ["np.abs("],
    "epsilon__notebook": ["np.unique("],
    "fair_comparison__seed_by_seed": ["list(", "0 -> -1", "0 -> -1"],
    "l0__loops": ["0 -> -1", "0 -> -1", "0 -> -1", "abs("],
    "l0__pairs": ["np.abs("],
    "operator__notebook": ["np.unique("],
    "operator__one_at_a_time": ["0 -> -1"],
    "useful_betas__mask": ["np.array([run"],
    "worst_case__ties_share_the_mass": ["list(", "z == z.min() -> z <="],
}
MISTAKES = {  # exercise: (part of the solution, what a student writes instead, part of the hint)
    "worst_case": [
        ("beta / 2", "beta", "counts twice"),
        ("np.argsort(z)", "np.argsort(-z)", "best case"),
        ("reversed(others)", "others[-1:]", "budget left"),
        ("min(q[k], budget)", "budget", "more than it has"),
        ("reversed(others)", "others", "drain that outcome first"),
        ("q[lowest] +=", "q[z == z.min()] +=", "tie for the lowest"),
        ("q[lowest] += moved", "pass", "no distribution: it sums to 0.9,"),
        ("beta / 2", "beta / 3", "is in the ball"),
        ("beta / 2", "beta / 1.5", "more than β"),
        ("p.copy()", "p", "copy"),
        ("return q", "return q @ z", "not its value"),
        ("return q", "return q[np.argsort(z)]", "back in the order"),
        ("return q", "return q, 1", "must be numbers"),
        ("return q", "pass", "returns nothing"),
    ],
    "robust_backup": [
        ("gamma * ", "", "discount"),
        ("(q * z)", "(p * z)", "ordinary backup"),
        ("(q * z).sum(axis=2)", "(q @ z)", "along the last axis"),
        (".max(axis=1)", ".max(axis=0)", "axis of the actions"),
        (".max(axis=1)", ".max()", "needs shape"),
        (".max(axis=1)", ".max(axis=1, initial=0)", "cannot start at 0"),
        (".max(", ".min(", "best action"),
        (".max(axis=1)", "", "action values"),
        ("(p, z,", "(p, v[next_state],", "reward included"),
    ],
    "averager": [
        (" / weights.sum()", "", "sum to 1"),
        ("[:k]", "", "k nearest"),
        ("2 * sigma", "sigma", "mind the 2"),
        ("/ (2 * sigma**2)", "/ 2 * sigma**2", "do not multiply"),
        ("sigma**2", "sigma", "σ is squared"),
        (" - squares.min()", "", "tiny σ"),
        (".sum(axis=1)", ".sum(axis=1) ** 0.5", "squared distance"),
        ("return weights /", "return weights[nearest] /", "every point"),
    ],
    "leave_one_out": [
        ("np.inf", "0", "predicts itself"),
        ("[:, :k]", "[:, : k + 1]", "exactly k"),
        ("np.abs(x[:, None] - x)", "x - x[:, None]", "no sign"),
        ("np.mean((z -", "np.sum((z -", "not the sum"),
        ("** 2)", "** 2) ** 0.5", "without a root"),
    ],
    "epsilon": [
        (" / 2", "", "half"),
        ("v[groups == j]", "v", "of its own"),
        ("np.ptp(v[groups == j])", "2 * abs((u := v[groups == j]) - u.mean()).max()", "mid-range"),
    ],
    "l0": [
        ("w0[row > 0]", "w0", "share a state"),
        ("w0[row > 0]", "abs(w0)[row > 0]", "signs"),
        ("w0[row > 0]", "w0[row > 0][[0, -1]]", "first and the last"),
        ("row > 0", "row > 0.01", "however small"),
    ],
    "operator": [
        ("~data.terminated * ", "", "no future"),
        ("~data.terminated", "data.terminated", "the others that go on"),
        ("np.max(", "np.min(", "best action"),
        ("targets, beta)", "targets, beta / 2)", "halves it for you"),
        ("data.states[taken]", "data.next_states[taken]", "start near"),
        ("z[taken][index]", "z[index]", "one action"),
        ("targets, beta)", "targets, 0)", "β = 0"),
        ("gamma * ", "", "discount"),
        ("data.next_states", "data.states", "next state"),
        ("value_kernel, model_kernel, g", "model_kernel, value_kernel, g", "swapped"),
        ("np.unique(data.actions)", "range(3)", "leave out an action"),
        ("np.unique(data.actions)", "np.unique(data.actions)[:4]", "loop over np.unique"),
        ("axis=0)", "axis=0, initial=0)", "cannot start at 0"),
    ],
    "fair_comparison": [
        (", fresh_seeds) - run(0, fresh", ", tuning_seeds) - run(0, tuning", "flatters"),
        ("(beta, tuning_seeds)", "(beta, fresh_seeds)", "no longer fresh"),
        ("run(0, fresh_seeds)", "run(0, fresh_seeds)[::-1]", "Expected"),
        ("ddof=1", "", "ddof=1"),
        ("2 * gains", "gains", "two standard errors"),
        (" / np.sqrt(len(gains))", "", "√n"),
    ],
    "useful_betas": [
        ("> 2 *", "> 0 *", "may be luck"),
        ("gains.mean()", "abs(gains.mean())", "sign"),
        ("> 2 *", ">= 2 *", "must exceed"),
        ("> 2 *", "> 1.9 *", "Expected"),
        ("ddof=1", "", "ddof=1"),
        ("return useful", "return sorted(useful)", "order given"),
    ],
    "thinness": [
        (" - 1", "", "Subtract 1"),
        ("d / d.min() - 1", "d - d.min()", "no units"),
        (".mean(", ".min(", "not that to the nearest"),
        ("d.min()", "distance.min()", "least of the mean"),
    ],
    "cautious_q": [
        (" - 0.1", "", "luck of sampling"),
        ("caution * ", "", "Multiply by"),
        ("0, 2)", "0, 1)", "as large as 2"),
        ("z[a], b)", "z[a], 0)", "plain Q"),
        ("0, 2)", "0, 99)", "beta must be"),
    ],
    "worst_case_cvar": [
        (" / keep", "", "sums to 1"),
        ("beta / 2", "beta", "β/2, not β"),
        ("1 - beta / 2", "beta / 2", "keep 1 - β/2"),
        ("1 - beta / 2", "1 - beta / 4", "another is worse"),
        ("1 - beta / 2", "1 - beta / 1.5", "more than p /"),
        ("argsort(z,", "argsort(-z,", "best case"),
        ("np.argsort(order, axis=-1)", "np.sort(order)", "back in the order"),
        ("np.cumsum(rising, axis=-1)", "rising.cumsum().reshape(p.shape)", "no distribution"),
        ("np.cumsum(rising, axis=-1)", "rising.cumsum()", "right on vectors"),
        ("return ", "return rk.worst_case_l1(p, z, beta) + 0 * ", "L1 adversary"),
    ],
    "model_backup": [
        ("model.continues * ", "", "no future"),
        ("gamma * ", "", "discount"),
        ("(adversary(", "(rk.worst_case_l1(", "that you are given"),
        ("z, beta)", "z, 0)", "β = 0"),
        (".max(", ".min(", "best action"),
    ],
}


def define(source):
    """Run a cell as IPython does, which keeps its lines for tracebacks."""
    scope = vars(answers) | {"kernel": rk.exercises.kernel}
    linecache.cache["<cell>"] = len(source), None, source.splitlines(keepends=True), "<cell>"
    exec(compile(source, "<cell>", "exec"), scope)
    return scope


def check(name, source):
    name = name.split("__")[0]
    return getattr(rk.exercises, f"check_{name}")(define(source)[name])


@pytest.mark.parametrize("name", RIGHT)
def test_a_right_answer_passes(name):
    verdict = check(name, RIGHT[name])
    assert verdict, verdict.message
    assert verdict.score == 1


@pytest.mark.parametrize("name", [name for name in RIGHT if "programme" not in name])
def test_only_harmless_mutants_pass(name):
    slips = list(mutants(RIGHT[name]))
    survivors = [change for change, source in slips if check(name, source)]
    harmless = HARMLESS.get(name, [])
    assert len(slips) >= 8
    assert len(survivors) == len(harmless), survivors
    assert all(map(str.startswith, survivors, harmless)), survivors


@pytest.mark.parametrize("name", sorted(SOLUTIONS.keys() - OPEN_ENDED))
def test_usual_mistakes_get_their_hints(name):
    for part, instead, hint in MISTAKES[name]:
        assert part in SOLUTIONS[name]
        verdict = check(name, SOLUTIONS[name].replace(part, instead))
        assert (bool(verdict), verdict.score) == (False, 0), instead
        assert hint in verdict.message


@pytest.mark.parametrize("name", sorted(SOLUTIONS.keys() - OPEN_ENDED))
def test_the_code_in_a_failure_repeats_it(name):
    wrong = define(SOLUTIONS[name].replace(*MISTAKES[name][0][:2]))
    verdict = getattr(rk.exercises, f"check_{name}")(wrong[name])
    *setup, call = map(str.strip, verdict.message.split("yourself:\n")[1].splitlines())
    results = []
    for scope in wrong, wrong | {name: define(SOLUTIONS[name])[name]}:
        exec("\n".join(setup), wrong)
        results.append(np.array(eval(call, scope | {"inputs": wrong.get("inputs")}), dtype=float))
    assert np.array_equal(results[0], wrong[name](*verdict.inputs))
    assert not np.array_equal(*results)


def test_an_exception_shows_the_students_own_line():
    source = "def helper(p):\n    return rk.worst_case_l1(p, p, 7)\n"
    verdict = check("worst_case", source + "def worst_case(p, z, beta):\n    return helper(p)\n")
    assert "Line 2, in helper:\n    return rk.worst_case_l1(p, p, 7)\n" in verdict.message
    assert "ValueError: beta" in verdict.message
    assert "positional argument" in check("l0", "def l0(w0): ...").message
    assert "function itself" in rk.exercises.check_l0(3.0).message


def test_only_the_failing_case_prints(capsys):
    def chatty(p, z, beta):
        print("beta is", beta)
        return p if beta == 2 else rk.worst_case_l1(p, z, beta)

    assert "It printed:\nbeta is 2.0\nTo try" in rk.exercises.check_worst_case(chatty).message
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize("name", SOLUTIONS)
def test_an_unfinished_exercise_says_so(name):
    verdict = check(name, f"def {name}(*_):\n    raise NotImplementedError")
    assert (bool(verdict), verdict.score) == (False, 0)
    assert "Not done yet" in verdict.message


def test_with_a_tiny_bandwidth_one_of_two_nearest_points_may_take_all_the_weight():
    careful = define(SOLUTIONS["averager"])["averager"]

    def averager(points, query, k, sigma):
        return careful(points, query, 1 if sigma < 0.01 else k, sigma)

    assert rk.exercises.check_averager(averager)


def test_dropping_the_first_neighbour_is_not_leaving_a_row_out():
    source = SOLUTIONS["leave_one_out"].replace("np.inf", "0").replace(":k]", "1 : k + 1]")
    stable = source.replace("=1)]", "=1, stable=True)]")
    assert "share an x" in check("leave_one_out", stable).message


def test_a_failure_on_vectors_is_not_called_progress():
    assert "vectors" not in rk.exercises.check_worst_case_cvar(rk.worst_case_l1).message
