"""Release 0.1.0, taken from the git history, to measure against in the same run."""

import io
import subprocess
import tarfile
import tempfile
from contextlib import contextmanager
from pathlib import Path

COMMIT = "740e35e"
ROOT = Path(__file__).parents[2]


@contextmanager
def released():
    """A folder with the release's files. Put it first on PYTHONPATH to import that release."""
    archive = subprocess.check_output(["git", "archive", COMMIT], cwd=ROOT)
    with tempfile.TemporaryDirectory() as folder, tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        tar.extractall(folder, filter="data")
        yield Path(folder)
