"""A fit in one versioned .npz file, without pickle. docs/your-data.md lists the entries."""

import json
import os
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np

from rkrl_lab.agent.settings import check_settings
from rkrl_lab.agent.stages import Chain, Kernels, Neighbourhoods, Representatives, Solution, Space
from rkrl_lab.data.columns import as_numbers
from rkrl_lab.data.transitions import ARRAYS, Transitions
from rkrl_lab.solver.metric import Metric

FORMAT = 1
DAMAGE = (ValueError, KeyError, TypeError, EOFError, OSError, RuntimeError)


def save_chain(chain: Chain, path: str | os.PathLike[str]) -> None:
    data, metric = chain.space.data, chain.space.metric
    entries: dict[str, Any] = {name: getattr(data, name) for name in ARRAYS} | {
        "rkrl_lab_format": FORMAT,
        "settings": json.dumps(chain.settings, default=lambda value: value.tolist()),
        "state_names": data.state_names,
        "metric_centre": metric.centre,
        "metric_matrix": metric.matrix,
        "metric_rounded": metric.rounded,
        "representatives": chain.representatives.states,
        "weights": chain.solution.weights,
        "error": chain.solution.error,
    }
    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"Cannot save {path}: its folder does not exist.")
    partial = target.with_name(f".{uuid4().hex}.part")
    try:
        with partial.open("xb") as file:
            if target.is_file():  # a private file stays private
                partial.chmod(target.stat().st_mode)
            np.savez(file, **entries)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def load_chain(path: str | os.PathLike[str]) -> Chain:
    with open(path, "rb") as file:
        try:
            archive = np.lib.npyio.NpzFile(file, allow_pickle=False)
            version = int(archive["rkrl_lab_format"]) if "rkrl_lab_format" in archive else 0
            if version == FORMAT:
                return _rebuild(archive)
        except (*DAMAGE, zipfile.BadZipFile, zlib.error) as error:
            raise ValueError(
                f"{path} is truncated, damaged, or not a saved rkrl_lab agent: {error}"
            ) from error
    if version > FORMAT:
        raise ValueError(
            f"{path} has format {version}, from a newer rkrl_lab. "
            f"This one reads format {FORMAT}: upgrade it."
        )
    raise ValueError(f"{path} is an .npz file, but not a saved rkrl_lab agent.")


def _rebuild(saved: Mapping[str, Any]) -> Chain:
    """The chain again. The metric, k-means and the solve are read, not redone."""
    data = Transitions(**{name: saved[name] for name in (*ARRAYS, "state_names")})
    settings = check_settings(json.loads(str(saved["settings"])), data)
    check_settings(settings | {"representatives": saved["representatives"]}, data)

    def values(link: Any) -> list[Any]:
        return [settings[name] for name in link.settings]

    metric = Metric(saved["metric_centre"], saved["metric_matrix"], bool(saved["metric_rounded"]))
    space = Space(data, metric)
    representatives = Representatives(space, saved["representatives"], settings["random_state"])
    neighbourhoods = Neighbourhoods(representatives, *values(Neighbourhoods))
    kernels = Kernels(neighbourhoods, *values(Kernels))
    weights = as_numbers("weights", saved["weights"])
    if len(weights) != len(representatives.states):
        raise ValueError("it does not hold one weight a representative")
    beta, gamma, tol = values(Solution)
    solution = Solution(kernels, beta, gamma, tol, (weights, float(saved["error"])))
    return Chain(space, representatives, neighbourhoods, kernels, solution, settings)
