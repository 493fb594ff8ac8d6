import pandas as pd
import pytest

import rkrl_lab as rk

TABLE = pd.DataFrame(
    [(b, s, seed, "$x$", 10 * b + s + seed) for b in (0, 1) for s in (1, 2) for seed in (0, 2)],
    columns=["beta", "model_bandwidth_scale", "seed", "system", "mean_return"],
)


def test_lines_and_maps_show_the_means_over_seeds():
    line, band, *_ = rk.plots.plot_returns(TABLE, "beta", by="model_bandwidth_scale")
    assert line.get_xydata().tolist() == [[0, 2], [1, 12]]
    reach = 2**0.5 * 12.706205 / 1.959964  # each mean ± 1, widened by t with one degree of freedom
    ends = 2 - reach, 12 + reach
    assert band.get_paths()[0].get_extents().intervaly == pytest.approx(ends)
    assert rk.plots.plot_return_map(TABLE)[0].get_array().tolist() == [[2, 12], [3, 13]]


def test_a_hidden_setting_is_not_averaged_away():
    with pytest.raises(ValueError, match="model_bandwidth_scale"):
        rk.plots.plot_returns(TABLE, "beta")


def test_system_names_stay_text():
    line = rk.plots.plot_returns(TABLE[TABLE.beta == 0], "system", by="model_bandwidth_scale")[0]
    assert line.axes.get_xticklabels()[0].get_text() == r"\$x\$"


def test_a_slice_fades_where_there_are_no_data():
    agent = rk.default_agent(rk.Acrobot()).fit(rk.collect(rk.Acrobot()))
    near, far = (rk.plots.Slice(agent, (0, 2), [0, 0, 0, speed]).coverage for speed in (0, 28))
    assert (near[27, 27], far[27, 27]) == (1, 0)
