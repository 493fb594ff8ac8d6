"""What the lesson panels draw, against numbers that are worked out here."""

import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.artist import Artist

import rkrl_lab as rk
from rkrl_lab.panels.widget.controls import Choice, Slider
from rkrl_lab.plots.simplex import CORNERS
from rkrl_lab.theory.cliff import COLUMNS, MOVES
from tests.panels import press

PANELS = [getattr(rk.panels, n) for n in ("Adversary", "Cliff", "Averager", "ThreeStates", "Chain")]


def mark(panel, chart, name):
    return panel.picture.charts[chart].named(name)


def distributions(mark):
    """Undo the triangle's geometry."""
    x, y = np.atleast_1d(mark.x, mark.y)
    return np.linalg.solve(np.vstack([CORNERS.T, [1, 1, 1]]), [x, y, np.ones(len(x))]).T


def numbers(texts):
    return [float(text.replace("−", "-").replace(",", "")) for text in texts]


@pytest.mark.parametrize("make", PANELS)
def test_every_control_works_to_both_ends_and_the_picture_is_saved(make, tmp_path):
    panel = make()
    for end in (0, -1):
        for key, control in panel.offered(panel.settings).items():
            if isinstance(control, Slider | Choice):
                values = control.stops if isinstance(control, Slider) else list(control.options)
                panel.controls[key].value = values[end]
                assert panel.error is None
    panel.save_figure(tmp_path / "panel.png", dpi=30)
    assert pyplot.imread(tmp_path / "panel.png").std() > 0.02


def test_the_adversarys_three_charts_agree():
    panel, worst = rk.panels.Adversary(beta=0.8), [0.6, 0.4, 0]
    assert distributions(mark(panel, "simplex", "nominal"))[0] == pytest.approx([0.2, 0.5, 0.3])
    assert distributions(mark(panel, "simplex", "worst"))[0] == pytest.approx(worst)
    assert mark(panel, "outcomes", "worst").y == pytest.approx(worst)
    assert mark(panel, "outcomes", "nominal").y == pytest.approx([0.2, 0.5, 0.3])
    assert panel.picture.charts["outcomes"].title == "Probability moved: 0.400"
    curve = mark(panel, "value", "worst")
    assert np.c_[curve.x, curve.y] == pytest.approx(np.array([[0, 6], [0.6, 3], [0.8, 2.4]]))


def test_the_ball_is_a_hexagon_and_the_grey_lines_are_level():
    panel = rk.panels.Adversary(beta=0.2, A=-3)
    ball = mark(panel, "simplex", "ball")
    assert abs(distributions(ball) - [0.2, 0.5, 0.3]).sum(axis=1) == pytest.approx([0.2] * 6)
    sides = np.hypot(ball.x - np.roll(ball.x, 1), ball.y - np.roll(ball.y, 1))
    assert sides == pytest.approx([0.1] * 6)
    ends = (distributions(mark(panel, "simplex", "levels")) @ [-3, 6, 10])[1:].reshape(-1, 3)
    assert ends[:, 0] == pytest.approx(ends[:, 1])
    assert len(set(ends[:, 0])) == 10


@pytest.mark.parametrize("text", ["1/3, 1/3, 1/3", "0.33,0.33,0.33", [1 / 3] * 3])
def test_thirds_are_a_distribution(text):
    panel = rk.panels.Adversary(p=text)
    assert mark(panel, "outcomes", "nominal").y == pytest.approx([1 / 3] * 3)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0.5, 0.5, 0.5", "sums to 1.5"),
        ("1.5, -0.5, 0", "negative"),
        ("1/0, 0, 1", "three numbers"),
        ("0.5, 0.5", "three numbers"),
        ("nan, 0, 1", "three numbers"),
    ],
)
def test_what_is_no_distribution_says_why(text, cause):
    with pytest.raises(ValueError, match=cause):
        rk.panels.Adversary(p=text)


def test_clicks_choose_a_point_and_a_typed_one_is_never_moved():
    simplex, room = rk.panels.Adversary(), rk.panels.Averager()
    assert simplex.click(simplex.settings, "simplex", 0.25, -1e-9) == {"p": "0.75, 0, 0.25"}
    assert room.click(room.settings, "true", 0.104, 1.2) == {"point": "0.1, 1"}
    with pytest.raises(ValueError, match="outside the room"):
        room.set(point="1.5, 0.3")


@pytest.mark.parametrize("beta", [0, 0.1, 1, 2])
def test_the_cliff_shows_its_values_moves_and_route_in_unsaturated_colours(beta):
    panel, cliff = rk.panels.Cliff(beta=beta, sweeps=250), rk.theory.cliff_example()
    *_, v = cliff.sweeps(beta)
    image, policy = mark(panel, "grid", "values"), cliff.robust_policy(beta)
    shown = np.isfinite(image.values.ravel())
    assert (shown.sum(), image.limits) == (37, pytest.approx((v.min(), 0), abs=1e-3))
    assert image.values.ravel()[shown] == pytest.approx(v[shown])
    for ink in ("black", "white"):
        texts, moves = mark(panel, "grid", ink), mark(panel, "grid", f"{ink} moves")
        cells = (np.round(texts.y) * COLUMNS + texts.x).astype(int)
        assert numbers(texts.text) == pytest.approx(v[cells], abs=0.051)
        directions = np.sign(np.c_[moves.to_x - moves.x, moves.to_y - moves.y])
        q = cliff.robust_q(v, beta)[cells]
        _, best = np.nonzero(np.isclose(q, q.max(axis=1, keepdims=True), rtol=0, atol=1e-9))
        assert (directions == MOVES[best]).all()
    route = mark(panel, "grid", "route")
    assert (route.y[::6].round() * COLUMNS + route.x[::6].round()).tolist() == cliff.route(policy)
    changes = mark(panel, "changes", "changes").y
    assert (changes[1:] <= np.maximum(0.95 * changes[:-1] + 1e-9, 1e-5)).all()
    assert (changes <= mark(panel, "changes", "most").y + 1e-9).all()


def test_the_cliff_steps_runs_twice_and_resets():
    panel = rk.panels.Cliff()
    press(panel, "Step")
    assert panel.picture.charts["grid"].title == "Values after 1 sweep"
    assert len(mark(panel, "changes", "changes").y) == 1
    for beta in (1, 0.5):
        press(panel, "Run")
        panel.set(beta=beta)
        assert "settled" in panel.picture.charts["grid"].title
    press(panel, "Step")
    press(panel, "Reset")
    assert panel.values["sweeps"] == 0


def test_the_averagers_discs_and_maps():
    panel = rk.panels.Averager(k=3, bandwidth=0.1, point=[0.52, 0.33])
    near, behind = mark(panel, "weights", "in sight"), mark(panel, "weights", "behind")
    x, y, size = (np.r_[getattr(near, a), getattr(behind, a)] for a in ("x", "y", "size"))
    kernel = np.exp(-((x - 0.52) ** 2 + (y - 0.33) ** 2) / 0.02)
    assert size**2 / (size**2).sum() == pytest.approx(kernel / kernel.sum())
    assert (x < 0.5).tolist() == [False, False, True]
    assert panel.picture.charts["weights"].subtitle.startswith(f"{kernel[2] / kernel.sum():.0%}")
    true, averaged = (mark(panel, name, "values").values for name in ("true", "averaged"))
    assert np.unravel_index(true.argmax(), true.shape) == pytest.approx((8, 56), abs=1)  # the goal
    assert true[24, 39] < averaged[24, 39] < averaged[24, 40] < true[24, 40]
    panel.set(point=[0.52, 0.9])  # above the wall
    assert panel.picture.charts["weights"].subtitle.startswith("0%")


@pytest.mark.parametrize(
    ("solver", "believes", "earns", "loss"),
    [
        ("exact", [1, -1, 0], [1, -1, 0], 0),
        ("non-robust", [19, 19, 0], [-152, -171, 0], 170),
        ("robust", [-1, -1, 0], [1, -1, 0], 0),
    ],
)
def test_the_three_states(solver, believes, earns, loss):
    panel = rk.panels.ThreeStates(solver=solver)
    assert numbers(mark(panel, "states", "believes").text) == believes
    assert numbers(mark(panel, "states", "earns").text) == earns
    stays = mark(panel, "states", "stay").width > mark(panel, "states", "leave").width
    assert stays == (loss > 0) == ("stays" in panel.picture.charts["states"].title)
    curve = mark(panel, "losses", solver)
    assert (curve.x[3], curve.y[3]) == pytest.approx((10, loss))
    assert curve.label == f"{solver}: {loss}"


def test_the_chains_curves():
    panel, result = rk.panels.Chain(m=9), rk.theory.check_bound(*rk.theory.chain_example(m=9))
    promised, earned, optimal = (
        mark(panel, "chain", name).y for name in ("promised", "earned", "optimal")
    )
    assert promised == pytest.approx(result.robust_values)
    assert optimal == pytest.approx(result.optimal_values)
    assert (promised < earned).all()
    assert f"Loss {(optimal - earned).max():.2f} ≤" in panel.picture.charts["chain"].title


def test_the_plot_functions_draw_on_the_given_axes():
    ball, room, cliff = ([0.2, 0.5, 0.3], [0, 6, 10]), rk.theory.wall_example(), rk.theory.cliff
    calls = {
        "worst_value": ball,
        "cliff": (cliff.cliff_example(), np.zeros(45), 0.1),
        "cliff_returns": ([0.1],),
        "wall_section": (room, 0.3),
        "chain": (rk.theory.check_bound(*rk.theory.chain_example()),),
    }
    drawn = {}
    for name, arguments in calls.items():
        ax = pyplot.figure().add_subplot()
        drawn[name] = getattr(rk.plots, f"plot_{name}")(*arguments, ax=ax)[0]
        assert isinstance(drawn[name], Artist)
        assert drawn[name].axes is ax
    assert drawn["cliff_returns"].get_ydata()[[0, 10]] == pytest.approx([-9.2, -11.3], abs=0.05)
