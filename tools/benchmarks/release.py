"""Release 0.2.0, taken from the git history, to measure against in the same run."""

import io
import os
import subprocess
import sys
import tarfile
import tempfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np

COMMIT = "2ba40a4"
ROOT = Path(__file__).parents[2]
WARM_UP = """
import rkrl_lab as rk
for task in (rk.PuddleWorld(), rk.Acrobot()):
    rk.evaluate(rk.RobustKBRL().fit(rk.collect(task, 4000)), task, 2)
"""


@contextmanager
def released():
    """A folder with the release's files. Put it first on PYTHONPATH to import that release."""
    archive = subprocess.check_output(["git", "archive", COMMIT], cwd=ROOT)
    with tempfile.TemporaryDirectory() as folder, tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        tar.extractall(folder, filter="data")
        yield Path(folder)


def now_and_then(script, repeats=3):
    """The medians of the numbers that a script prints: with this checkout, and with the release.

    Each run is a new process, the two take turns, and a first run fills Numba's cache.
    """

    def run(folder, code):
        variables = os.environ | {"PYTHONPATH": str(folder)}
        printed = subprocess.check_output([sys.executable, "-c", code], cwd=folder, env=variables)
        return [float(word) for word in printed.split()]

    with released() as old:
        for folder in (ROOT, old):
            run(folder, WARM_UP)
        return np.median([[run(f, script) for f in (ROOT, old)] for _ in range(repeats)], axis=0)
