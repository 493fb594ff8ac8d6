import re
from pathlib import Path

import pytest

import rkrl_lab as rk

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_examples_run_and_links_lead_somewhere(path):
    text = path.read_text(encoding="utf-8")
    for example in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        exec(example, {"rk": rk})
    for target in re.findall(r"\]\(([^)#:]+)[)#]", text):
        assert (path.parent / target).exists()
