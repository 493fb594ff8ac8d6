import json
import pickle
import zipfile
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
    assert (agent.data_.state_names, agent.caution) == (("x", "y"), 0)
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
        ({"rkrl_lab_format": 5}, "format 5, from a newer"),
        ({"weights": [1.0]}, "one weight for each representative"),
        ({"metric_matrix": np.full((2, 2), np.nan)}, "damaged"),
        ({"actions": np.array([print] * 60)}, "damaged"),
    ],
)
def test_newer_and_altered_files(tmp_path, entry, message):
    with np.load(FORMAT_1) as saved:
        np.savez(tmp_path / "file.npz", **dict(saved) | entry)
    with pytest.raises(ValueError, match=message):
        rk.load(tmp_path / "file.npz")


def test_format_1_is_whole_and_survives_another_save(tmp_path):
    agent = rk.load(FORMAT_1)
    agent.save(tmp_path / "again.npz")
    again, states = rk.load(tmp_path / "again.npz"), agent.data_.next_states
    assert (again.q_values(states) == agent.q_values(states)).all()
    with np.load(FORMAT_1) as saved:
        assert json.loads(str(saved["settings"])).items() <= again.get_params().items()
        assert (saved["weights"] == again.weights_).all()
        for name in ("states", "actions", "rewards", "next_states", "terminated"):
            assert (saved[name] == getattr(again.data_, name)).all()


def test_a_format_1_fit_on_repeated_states_is_solved_again(tmp_path):
    with np.load(FORMAT_1) as saved:
        entries = dict(saved)
    settings = json.loads(str(entries["settings"])) | {"representatives": None, "beta": 0}
    table = {"states": np.zeros((60, 2)), "terminated": np.ones(60, bool)}
    np.savez(tmp_path / "file.npz", **entries | table | {"settings": json.dumps(settings)})
    means = [
        entries["rewards"][entries["actions"] == a].mean() for a in np.unique(entries["actions"])
    ]
    assert rk.load(tmp_path / "file.npz").value([0, 0]) == pytest.approx(max(means))


def test_format_2_still_opens():
    agent = rk.load(FORMAT_1.with_name("format_2.npz"))  # never to be made again
    assert (agent.beta, agent.caution, len(agent.data_)) == (0.3, 0.5, 60)
    assert agent.data_.action_labels.tolist() == ["left", "wait", "right"]
    assert agent.data_.weights.tolist() == [1, 2, 3] * 20
    assert agent.q_values([0.2, 0.2])[0] == pytest.approx([-3.78429759, -3.636626198, -3.536567816])
    assert agent.refit(tol=1e-9).weights_ == pytest.approx(agent.weights_, abs=1e-6)


def test_a_table_keeps_its_weights(tmp_path):
    data = rk.Transitions([0, 0, 1], [0] * 3, [1, 5, 2], [1, 0, 0], [0, 1, 1], weights=[3, 1, 1])
    rk.RobustKBRL(0, 0.5, metric="discrete").fit(data).save(tmp_path / "table")
    assert rk.load(tmp_path / "table").q_values([0, 1])[:, 0] == pytest.approx([2.75, 2])


def test_save_refuses_by_the_users_path(agent, tmp_path):
    path = tmp_path / "mine.npz"
    path.write_text("precious")
    path.chmod(0o444)
    for target, words in ((path, "read-only"), (tmp_path, "folder"), (path / "x", "not exist")):
        with pytest.raises(OSError, match=words) as failure:
            agent.save(target)
        assert str(target) in str(failure.value)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["precious"]


def test_a_huge_declared_array_is_refused_before_it_is_allocated(tmp_path):
    header = {"descr": "<f8", "fortran_order": False, "shape": (10**12, 2)}
    with (
        zipfile.ZipFile(tmp_path / "huge.npz", "w") as archive,
        archive.open("states.npy", "w") as entry,
    ):
        np.lib.format.write_array_header_1_0(entry, header)
    with pytest.raises(ValueError, match="declares the shape"):
        rk.load(tmp_path / "huge.npz")


def test_format_3_still_opens():
    agent = rk.load(FORMAT_1.with_name("format_3.npz"))  # never to be made again
    assert (agent.beta, agent.model_neighbors, agent.model_neighbors_) == (None, None, 69)
    assert agent.data_.episodes.tolist() == np.arange(200).repeat(2).tolist()
    assert agent.q_values([0.2, 0.2])[0] == pytest.approx(
        [-0.237637166, -0.007402622, -0.247223223]
    )
    assert agent.refit(tol=1e-9).weights_ == pytest.approx(agent.weights_, abs=1e-6)


def test_format_4_still_opens():
    agent = rk.load(FORMAT_1.with_name("format_4.npz"))  # never to be made again
    assert (agent.metric, agent.balance, agent.balance_) == ("auto", None, True)
    assert agent.model_neighbors_ == 40
    assert agent.q_values([0.2, 0.2, 0.2])[0] == pytest.approx([-2.02680948, -2.375725184])
    assert agent.refit(tol=1e-9).weights_ == pytest.approx(agent.weights_, abs=1e-6)


@pytest.mark.parametrize("version", [1, 2, 3])
def test_an_older_fit_becomes_one_of_today_with_the_same_values(version, tmp_path):
    path = FORMAT_1.with_name(f"format_{version}.npz")
    old = rk.load(path)
    assert (old.metric, old.balance) == ("standardized", False)
    with np.load(path) as saved:
        assert (old.weights_ == saved["weights"]).all()
    old.save(tmp_path / "again.npz")
    far = np.random.default_rng(0).normal(0, 9, (200, 2))
    assert (rk.load(tmp_path / "again.npz").q_values(far) == old.q_values(far)).all()
    assert old.refit().q_values(far) == pytest.approx(old.q_values(far), abs=1e-5)


def test_a_table_of_format_3_had_no_caution_at_beta_0(tmp_path):
    data = rk.Transitions([0] * 9, [0] * 8 + [1], [0, 1] * 4 + [1], None, True)
    rk.RobustKBRL(0, metric="discrete").fit(data).save(tmp_path / "table.npz")
    with np.load(tmp_path / "table.npz") as saved:
        used = json.dumps({"beta": 0, "caution": 1, "model_neighbors": 20})
        np.savez(tmp_path / "old.npz", **dict(saved) | {"rkrl_lab_format": 3, "used": used})
    assert rk.load(tmp_path / "old.npz").q_values([0]).tolist() == [[0.5, 1]]


def test_an_exact_model_stays_exact(tmp_path):
    rk.RobustKBRL().fit(rk.Transitions([0], [0], [1], None, True, exact=True)).save(tmp_path / "a")
    assert rk.load(tmp_path / "a").data_.exact


def test_named_states_episodes_and_numpy_keys_are_saved(tmp_path):
    columns = ["wet", "dry", "wet"], [0, 1, 1], [1, 2, 3], ["dry", "wet", "wet"], False
    names = dict(zip(np.arange(2), ["stay", "go"], strict=True))
    agent = rk.RobustKBRL().fit(rk.Transitions(*columns, episodes=[4, 4, 7], action_names=names))
    agent.save(tmp_path / "agent")
    loaded = rk.load(tmp_path / "agent")
    assert loaded.data_.to_frame().equals(agent.data_.to_frame())
    assert loaded.data_.action_names == {0: "stay", 1: "go"}
    with pytest.warns(UserWarning, match="'Wet' is not in the log.*mean 'wet'"):
        assert loaded.value(["wet", "Wet"]) == pytest.approx([300, np.nan], nan_ok=True)


def test_a_subclass_is_told_how_to_keep_its_own_predict(data, tmp_path):
    class Safe(rk.RobustKBRL):
        def predict(self, states):
            return np.zeros(len(states), int)

    with pytest.warns(UserWarning, match=r"own predict.*Safe\.load"):
        Safe().fit(data).save(tmp_path / "agent")
    assert not Safe.load(tmp_path / "agent").predict(data.states).any()
    assert rk.load(tmp_path / "agent").predict(data.states).any()
