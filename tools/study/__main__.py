"""Run the study behind docs/results.md: python -m tools.study"""

import argparse
import tempfile
import time
from pathlib import Path

from tools.study import design, experiments, figures, tables

DOCS = Path(__file__).parents[2] / "docs"


def main():
    parts = {part.__name__: part for part in experiments.ALL}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a tiny run, into a scratch folder")
    parser.add_argument("--only", nargs="*", choices=parts, help="rerun these; reuse other tables")
    options = parser.parse_args()
    if options.quick and options.only is not None:
        parser.error("--quick has no earlier tables to reuse, so it cannot go with --only")

    with tempfile.TemporaryDirectory() as scratch:
        docs = Path(scratch) if options.quick else DOCS
        folder, scale = docs / "results", design.QUICK if options.quick else design.Scale()
        folder.mkdir(exist_ok=True)
        for name in parts if options.only is None else options.only:
            start = time.perf_counter()
            table = parts[name](scale).drop(columns="margin", errors="ignore")
            table.to_csv(folder / f"{name}.csv", index=False, float_format="%.6g")
            print(f"{name}: {len(table)} rows in {time.perf_counter() - start:.0f} s", flush=True)
        figures.draw_all(folder)
        page = tables.fill((DOCS / "results.md").read_text(encoding="utf-8"), folder)
        (docs / "results.md").write_text(page, encoding="utf-8")


if __name__ == "__main__":
    main()
