"""A fit in one versioned .npz file, without pickle. docs/agents.md lists the entries."""

import json
import math
import os
import zipfile
import zlib
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np

from rkrl_lab import _checks
from rkrl_lab._types import Array
from rkrl_lab.agent import stages
from rkrl_lab.agent.fitted import Fit, Kept
from rkrl_lab.agent.settings import SETTINGS, Settings, check_settings, check_sizes
from rkrl_lab.agent.space import Space
from rkrl_lab.data.columns import as_numbers, as_states
from rkrl_lab.data.samples import Samples
from rkrl_lab.data.transitions import ARRAYS, Transitions
from rkrl_lab.solver.averager import automatic_bandwidth, find_neighbours
from rkrl_lab.solver.metric import Metric

FORMAT = 2
DAMAGE = (ValueError, KeyError, TypeError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error)
MOST_COMPRESSION = 1100  # of deflate


def save(fit: Fit, path: str | os.PathLike[str]) -> None:
    data, metric = fit.samples.data, fit.space.metric
    settings = {name: getattr(fit.settings, name) for name in SETTINGS}
    entries: dict[str, Any] = {name: getattr(data, name) for name in ARRAYS} | {
        "rkrl_lab_format": FORMAT,
        "settings": json.dumps(settings, default=lambda value: value.tolist()),
        "state_names": data.state_names,
        "action_labels": data.action_labels,
        "action_names": json.dumps(list(data.action_names.items())),
        "row_weights": data.weights,
        "is_table": fit.is_table,
        "metric_centre": metric.centre,
        "metric_matrix": metric.matrix,
        "metric_rounded": metric.rounded,
        "representatives": fit.representatives.states,
        "value_spacing": fit.neighbourhoods.value_spacing,
        "weights": fit.solution.weights,
        "error": fit.solution.error,
    }
    try:
        _replace(Path(path).resolve(), entries)
    except OSError as error:  # it would name the temporary file
        raise type(error)(f"Cannot save {path}: {error.strerror or error}.") from error


def _replace(target: Path, entries: dict[str, Any]) -> None:
    """Write beside the target and then rename, so that a failure leaves it whole."""
    if not target.parent.is_dir():
        raise FileNotFoundError("its folder does not exist")
    if target.exists() and not target.is_file():
        raise IsADirectoryError("it is a folder or a device, not a file")
    if target.exists() and not (target.stat().st_mode & 0o222 and os.access(target, os.W_OK)):
        raise PermissionError("the file is read-only")
    partial = target.with_name(f".{uuid4().hex}.part")
    try:
        with partial.open("xb") as file:
            if target.exists():  # a private file stays private
                partial.chmod(target.stat().st_mode)
            np.savez(file, **entries)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def read(path: str | os.PathLike[str]) -> tuple[Samples, Settings, Kept]:
    """The data, the settings, and the stages that need not be made again."""
    with open(path, "rb") as file:
        try:
            archive = np.lib.npyio.NpzFile(file, allow_pickle=False)
            _check_declared_sizes(zipfile.ZipFile(file), os.fstat(file.fileno()).st_size)
            version = int(archive["rkrl_lab_format"]) if "rkrl_lab_format" in archive else 0
            if 1 <= version <= FORMAT:
                return _stages(dict(archive), version)
        except (*DAMAGE, OSError) as error:
            raise ValueError(
                f"{path} is truncated, damaged, or not a saved rkrl_lab agent: {error}"
            ) from error
    if version > FORMAT:
        raise ValueError(
            f"{path} has format {version}, from a newer rkrl_lab. "
            f"This one reads up to format {FORMAT}: upgrade it."
        )
    raise ValueError(f"{path} is an .npz file, but not a saved rkrl_lab agent.")


def _check_declared_sizes(archive: zipfile.ZipFile, file_size: int) -> None:
    """NumPy allocates what an entry's header declares, before it reads any of it."""
    for entry in archive.infolist():
        with archive.open(entry) as member:
            if np.lib.format.read_magic(member) != (1, 0):
                raise ValueError(f"{entry.filename} has a header that save never writes")
            shape, _, kind = np.lib.format.read_array_header_1_0(member)
        packed = entry.compress_type != zipfile.ZIP_STORED
        room = min(entry.file_size, file_size * (MOST_COMPRESSION if packed else 1))
        if math.prod(shape) * kind.itemsize > room:
            raise ValueError(
                f"{entry.filename} declares the shape {shape}, but is too small for it"
            )
        _checks.check_limit(
            f"rows in {entry.filename}", math.prod(shape[:1]), _checks.MAX_TRANSITIONS
        )
        _checks.check_limit(
            f"numbers in {entry.filename}", math.prod(shape), _checks.MAX_TABLE_ENTRIES
        )


def _stages(saved: dict[str, Array], version: int) -> tuple[Samples, Settings, Kept]:
    given = json.loads(str(saved["settings"]))
    if version == 1:
        given["caution"] = 0.0
        saved |= {
            "action_labels": np.unique(saved["actions"]),
            "action_names": np.array("[]"),
            "row_weights": np.ones(len(saved["actions"])),
        }
    arrays: dict[str, Any] = {name: saved.pop(name) for name in ARRAYS}
    data = Transitions(
        **arrays,
        state_names=saved["state_names"].tolist(),
        weights=saved["row_weights"],
        action_labels=saved["action_labels"],
        action_names=dict(json.loads(str(saved["action_names"]))),
    )
    del arrays  # the data hold copies
    samples = Samples(data)
    if isinstance(given["representatives"], int):  # format 1 told 0.1 + 0.2 from 0.3
        given["representatives"] = min(given["representatives"], len(samples.visits))
    settings = check_settings(given, samples)
    solution: stages.Solution | None = stages.Solution(
        as_numbers("weights", saved["weights"]), float(saved["error"])
    )
    if version == 1 and (samples.has_repeats or settings.as_table):
        solution = None  # that format's fit read only K rows of a repeated state
    elif version > 1:
        settings = settings._replace(as_table=bool(saved["is_table"]))
    if settings.as_table:
        return samples, settings, Kept(solution=solution)

    metric = Metric(saved["metric_centre"], saved["metric_matrix"], bool(saved["metric_rounded"]))
    check_sizes(settings, len(saved["representatives"]), samples)
    space = Space(samples, metric)
    states = as_states("representatives", saved["representatives"], len(data.state_names))
    representatives = stages.choose_representatives(space, given=states, seed=0)
    if version == 1:  # whose automatic bandwidth counted the next states of terminated rows
        near = find_neighbours(
            representatives.tree, metric.embed(data.next_states), min(2, settings.value_neighbors)
        )
        saved["value_spacing"] = np.array(automatic_bandwidth(near.distance[:, 0], near.distance))
    _checks.check_positive("value_spacing", spacing := float(saved["value_spacing"]))
    neighbourhoods = stages.find_neighbourhoods(
        space,
        representatives,
        k_phi=settings.value_neighbors,
        k_psi=settings.model_neighbors,
        value_spacing=spacing,
    )
    return samples, settings, Kept(space, representatives, neighbourhoods, solution=solution)
