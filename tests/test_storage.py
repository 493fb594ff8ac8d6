import pickle
from pathlib import Path

import numpy as np
import pytest

import rkrl_lab as rk
from tests.conftest import changed

FORMAT_1 = Path(__file__).parent / "format_1.npz"  # never to be made again


@pytest.mark.parametrize(
    "settings", [{}, {"metric": np.diag([1, 3])}, {"representatives": np.eye(2)}]
)
def test_a_loaded_agent_is_the_saved_one(data, tmp_path, settings):
    data = changed(
        data, actions=np.array(["←", "stay", "→"])[data.actions], state_names=["θ", "<b>"]
    )
    agent = rk.RobustKBRL(beta=np.float32(0.25), value_neighbors=np.int64(3), **settings).fit(data)
    agent.save(tmp_path / "agent")
    loaded, states = rk.load(tmp_path / "agent"), data.next_states
    assert [path.name for path in tmp_path.iterdir()] == ["agent"]
    assert loaded.data_.to_frame().equals(data.to_frame())
    for method in ("value", "q_values", "predict"):
        assert (getattr(loaded, method)(states) == getattr(agent, method)(states)).all()
    assert (loaded.refit(beta=1).weights_ == agent.refit(beta=1).weights_).all()
    assert repr(loaded.report()) == repr(agent.report())


def test_format_1_still_opens():
    agent = rk.load(FORMAT_1)
    assert (agent.beta, agent.gamma, len(agent.data_)) == (0.3, 0.9, 60)
    assert agent.data_.state_names == ("x", "y")
    assert agent.predict([[0.2, 0.2], [0.8, 0.5]]).tolist() == ["right", "right"]
    assert agent.q_values([0.2, 0.2])[0] == pytest.approx(
        [-3.372900212, -3.237674378, -3.512035753]
    )
    assert agent.refit(tol=1e-9).weights_ == pytest.approx(agent.weights_, abs=1e-6)


def test_a_failed_save_keeps_the_old_file(agent, tmp_path, monkeypatch):
    def disk_full(file, **_):
        file.write(b"half")
        raise OSError("No space left")

    path = tmp_path / "agent.npz"
    agent.save(path)
    before = path.read_bytes()
    monkeypatch.setattr(np, "savez", disk_full)
    with pytest.raises(OSError, match="No space"):
        agent.save(path)
    assert path.read_bytes() == before
    assert list(tmp_path.iterdir()) == [path]


def test_truncated_and_foreign_files(tmp_path):
    whole, path = FORMAT_1.read_bytes(), tmp_path / "file.npz"
    flipped = whole[:400] + bytes([whole[400] ^ 1]) + whole[401:]
    for content in (b"", whole[:10], whole[:-30], flipped, b"a,b\n1,2\n", pickle.dumps([1])):
        path.write_bytes(content)
        with pytest.raises(ValueError, match="truncated, damaged, or not a saved"):
            rk.load(path)
    np.savez(path, weights=[1])
    with pytest.raises(ValueError, match="not a saved rkrl_lab agent"):
        rk.load(path)


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"rkrl_lab_format": 3}, "format 3, from a newer"),
        ({"weights": [1.0]}, "one weight a representative"),
        ({"metric_matrix": np.full((2, 2), np.nan)}, "damaged"),
        ({"actions": np.array([print] * 60)}, "damaged"),
    ],
)
def test_newer_and_altered_files(tmp_path, entry, message):
    with np.load(FORMAT_1) as saved:
        np.savez(tmp_path / "file.npz", **dict(saved) | entry)
    with pytest.raises(ValueError, match=message):
        rk.load(tmp_path / "file.npz")
