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
from rkrl_lab.agent.choices import PILOT, Fit, asked_for
from rkrl_lab.agent.settings import SETTINGS, check_parameters, check_settings, check_sizes
from rkrl_lab.data.columns import as_numbers, as_states
from rkrl_lab.data.samples import Samples
from rkrl_lab.data.transitions import ARRAYS, Transitions
from rkrl_lab.solver.averager import automatic_bandwidth, find_neighbours
from rkrl_lab.solver.metric import Metric
from rkrl_lab.solver.model import find_neighbourhoods, weigh_neighbours
from rkrl_lab.solver.newton import Solution, solve
from rkrl_lab.solver.policy import Policy
from rkrl_lab.solver.representatives import choose_representatives
from rkrl_lab.solver.settings import AgentSettings
from rkrl_lab.solver.space import Space
from rkrl_lab.solver.table_choice import is_table
from rkrl_lab.solver.tables import Table, TablePolicy, solve_table

FORMAT = 3
OPTIONAL = ("episodes", "state_labels")
DAMAGE = (ValueError, KeyError, TypeError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error)
MOST_COMPRESSION = 1100  # of deflate


def save(fit: Fit, path: str | os.PathLike[str]) -> None:
    policy = fit.policy
    data, metric = policy.space.samples.data, policy.space.metric
    texts = {
        "settings": fit.given,
        "used": {name: getattr(policy.settings, name) for name in (*PILOT, "minds_edges")},
        "reasons": fit.reasons,
        "looks_like_a_table": fit.looks_like_a_table,
        "action_names": list(data.action_names.items()),
    }
    arrays = {name: getattr(data, name) for name in (*ARRAYS, *OPTIONAL)}
    entries: dict[str, Any] = {
        **{name: json.dumps(text, default=lambda x: x.tolist()) for name, text in texts.items()},
        **{name: array for name, array in arrays.items() if array is not None},
        "rkrl_lab_format": FORMAT,
        "state_names": data.state_names,
        "action_labels": data.action_labels,
        "row_weights": data.weights,
        "is_table": isinstance(policy, TablePolicy),
        "metric_centre": metric.centre,
        "metric_matrix": metric.matrix,
        "metric_rounded": metric.rounded,
        "representatives": policy.representatives.states,
        "value_spacing": policy.neighbourhoods.spacing.phi,
        "weights": policy.solution.weights,
        "error": policy.solution.error,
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


def read(path: str | os.PathLike[str]) -> Fit:
    """A fit of any format."""
    with open(path, "rb") as file:
        try:
            archive = np.lib.npyio.NpzFile(file, allow_pickle=False)
            _check_declared_sizes(zipfile.ZipFile(file), os.fstat(file.fileno()).st_size)
            version = int(archive["rkrl_lab_format"]) if "rkrl_lab_format" in archive else 0
            if 1 <= version <= FORMAT:
                return _rebuild(dict(archive), version)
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


def _rebuild(saved: dict[str, Array], version: int) -> Fit:
    def text(name: str, missing: Any = None) -> Any:
        return json.loads(str(saved[name])) if name in saved else missing

    labels = saved["action_labels"] if version > 1 else np.unique(saved["actions"])
    samples = Samples(
        Transitions(
            **{name: saved.pop(name) for name in (*ARRAYS, *OPTIONAL) if name in saved},
            state_names=saved["state_names"].tolist(),
            weights=saved.get("row_weights"),
            action_labels=labels,
            action_names=dict(text("action_names", [])),
            exact=False,
        )
    )
    given = {"caution": 0.0} | text("settings")  # format 1 knew only the paper's rule
    if isinstance(given["representatives"], int):  # and told 0.1 + 0.2 from 0.3
        given["representatives"] = min(given["representatives"], samples.n_states)
    given = check_settings({name: given[name] for name in SETTINGS}, samples)
    settings = AgentSettings(**given | text("used", {"minds_edges": False}))
    check_parameters(settings._asdict())
    solution = Solution(as_numbers("weights", saved["weights"]), float(saved["error"]))
    as_table = bool(
        saved["is_table"] if version > 1 else (asked_for(samples, given) or is_table(samples))[0]
    )
    kind = as_table, "it was saved so"
    verdict = text("looks_like_a_table", None if asked_for(samples, given) else kind)

    if as_table:
        policy: Policy = _table(samples, settings, solution, version)
    else:
        policy = _smoothed(saved, samples, settings, solution, version)
    return Fit(policy, given, text("reasons", {"kind": kind[1]}), verdict)


def _table(samples: Samples, settings: AgentSettings, saved: Solution, version: int) -> Policy:
    """Before format 3, caution did nothing in a table, and unknown states had other rules."""
    policy = solve_table(Table(samples), settings._replace(caution=0) if version < 3 else settings)
    if version == 1:  # it was smoothed then
        return policy
    as_saved = policy.with_solution(saved)  # it breaks ties as it did, and may be a subclass's own
    gap = np.abs(saved.weights - policy.solution.weights).max()
    return policy if gap > policy.solution.error + saved.error else as_saved


def _smoothed(
    saved: dict[str, Array],
    samples: Samples,
    settings: AgentSettings,
    solution: Solution,
    version: int,
) -> Policy:
    """The steps of `solver.method.fit`, with what was saved in place of what is slow to make."""
    metric = Metric(saved["metric_centre"], saved["metric_matrix"], bool(saved["metric_rounded"]))
    states = as_states("representatives", saved["representatives"], len(samples.data.state_names))
    check_sizes(settings._replace(representatives=states), samples)
    space = Space(samples, metric)
    x = choose_representatives(space, states, seed=0)
    near = find_neighbourhoods(space, x, settings.value_neighbors, settings.model_neighbors)
    if version == 1:  # whose automatic bandwidth counted the next states of terminated rows
        points = metric.embed(samples.data.next_states)
        distance = find_neighbours(x.tree, points, min(2, settings.value_neighbors)).distance
        saved["value_spacing"] = np.array(automatic_bandwidth(distance[:, 0], distance))
    _checks.check_positive("value_spacing", spacing := float(saved["value_spacing"]))
    near = near._replace(spacing=near.spacing._replace(phi=spacing))
    model, bandwidths = weigh_neighbours(space, near, settings)
    if version == 1 and samples.has_repeats:  # its fit read only K rows of a repeated state
        solution = solve(model, settings.beta, settings.gamma, settings.tol)
    return Policy(settings, space, x, near, model, bandwidths, solution).with_solution(solution)
