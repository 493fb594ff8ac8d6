"""Run the study behind docs/results.md: python -m tools.study"""

import argparse
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from tools.study import design, experiments, figures, tables
from tools.study.paper import paper

ROOT = Path(__file__).parents[2]
PARTS = {part.__name__: part for part in (paper, *experiments.ALL)}


def rows_file(root, part):
    """The paper's rows lie beside the notebook that reads them, so that the wheel has both."""
    return root / ("notebooks/paper_rows.csv" if part == "paper" else f"docs/results/{part}.csv")


def run(root, parts, scale):
    for name in parts:
        start, path = time.perf_counter(), rows_file(root, name)
        table = PARTS[name](scale).drop(columns="margin", errors="ignore")
        path.parent.mkdir(parents=True, exist_ok=True)
        table.to_csv(path, index=False, float_format="%.6g")
        print(f"{name}: {len(table)} rows in {time.perf_counter() - start:.0f} s", flush=True)
    figures.draw_all(root / "docs/results")
    page = (ROOT / "docs/results.md").read_text(encoding="utf-8")
    (root / "docs/results.md").write_text(tables.fill(page, root / "docs/results"), "utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    size = parser.add_mutually_exclusive_group()
    size.add_argument("--quick", action="store_true", help="a tiny run, into a scratch folder")
    size.add_argument("--only", nargs="*", choices=PARTS, help="rerun these; reuse other rows")
    parser.add_argument("--jobs", type=int, default=-1, help="workers; by default one a core")
    options = parser.parse_args()
    if options.quick:
        with tempfile.TemporaryDirectory() as scratch:
            run(Path(scratch), PARTS, design.QUICK)
    else:
        parts = PARTS if options.only is None else options.only
        run(ROOT, parts, replace(design.Scale(), jobs=options.jobs))


if __name__ == "__main__":
    main()
