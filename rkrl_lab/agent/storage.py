"""Writing and reading a saved agent's .npz file safely. formats.py says what is in it."""

import math
import os
import zipfile
import zlib
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np

from rkrl_lab import _checks
from rkrl_lab.agent import formats
from rkrl_lab.agent.fitting import Fit

# What reading a damaged file can raise.
DAMAGE = (ValueError, KeyError, TypeError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error)
MOST_COMPRESSION = 1100  # a zip file's entry cannot shrink by more than this factor


def save(fit: Fit, path: str | os.PathLike[str]) -> None:
    entries = formats.to_entries(fit)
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
    """Read a fit of any format. No pickle is allowed, so a file cannot run code."""
    with open(path, "rb") as file:
        try:
            archive = np.lib.npyio.NpzFile(file, allow_pickle=False)
            _check_declared_sizes(zipfile.ZipFile(file), os.fstat(file.fileno()).st_size)
            version = int(archive["rkrl_lab_format"]) if "rkrl_lab_format" in archive else 0
            if 1 <= version <= formats.FORMAT:
                return formats.from_entries(dict(archive), version)
        except (*DAMAGE, OSError) as error:
            raise ValueError(
                f"{path} is truncated, damaged, or not a saved rkrl_lab agent: {error}"
            ) from error
    if version > formats.FORMAT:
        raise ValueError(
            f"{path} has format {version}, from a newer rkrl_lab. "
            f"This one reads up to format {formats.FORMAT}: upgrade it."
        )
    raise ValueError(f"{path} is an .npz file, but not a saved rkrl_lab agent.")


def _check_declared_sizes(archive: zipfile.ZipFile, file_size: int) -> None:
    """Refuse sizes that cannot be true, since NumPy allocates an array before it reads it."""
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
