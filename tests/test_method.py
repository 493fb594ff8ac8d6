"""The method as a student reads it: short, in one folder, and equal to the manual's NumPy."""

import ast
import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import rkrl_lab as rk
from tests.conftest import random_data

ROOT = Path(__file__).parents[1]
TRACE = """
import json, os, sys
os.environ["NUMBA_DISABLE_JIT"] = "1"
import rkrl_lab as rk
data, called = rk.collect(rk.PuddleWorld(), 400), set()
agent = rk.RobustKBRL(beta=0.1, representatives=10, model_neighbors=20)
sys.setprofile(lambda f, *_: called.add((f.f_code.co_filename, f.f_code.co_firstlineno)))
agent.fit(data).predict([[0.5, 0.5]])
sys.setprofile(None)
print(json.dumps(list(called)))
"""


@pytest.mark.parametrize(("seed", "beta"), [(0, 0), (1, 0.1), (2, 0.7), (3, 2)])
def test_the_manuals_numpy_is_the_method(seed, beta):
    manual, names = (ROOT / "docs/method.md").read_text(encoding="utf-8"), {}
    exec(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1], names)
    data, (x, queries) = random_data(seed), np.random.default_rng(seed).random((2, 15, 2))
    w, policy = names["fit"](data, x, beta, gamma=0.9, sigma_phi=0.1, sigma_psi=0.15)
    agent = rk.RobustKBRL(
        beta, 0.9, x, 0.1, 0.15, model_neighbors=20, metric="euclidean", caution=0
    )
    assert agent.fit(data).weights_ == pytest.approx(w, abs=1e-6)
    assert (agent.predict(queries) == policy(queries)).all()


def test_one_fit_and_one_action_run_through_few_lines_and_most_are_the_solvers():
    called = {*map(tuple, json.loads(subprocess.check_output([sys.executable, "-c", TRACE])))}
    lines, ran = {True: 0, False: 0}, set()
    for path in Path(rk.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.FunctionDef):
                first = min(each.lineno for each in [node, *node.decorator_list])
                if (str(path), first) in called:
                    text = node.body[0]
                    docstring = text.end_lineno - text.lineno + 1 if ast.get_docstring(node) else 0
                    lines[path.parent.name == "solver"] += (
                        node.end_lineno - node.lineno + 1 - docstring
                    )
                    ran.add(f"{path.stem}.{node.name}")
    assert {"method.fit", "adversary.shift_mass"} <= ran
    assert lines[False] < lines[True] <= 550 - lines[False]
