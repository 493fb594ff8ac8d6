"""Run the study behind docs/results.md: python -m tools.study

Each part saves its rows in a CSV file as soon as it has finished. The page's tables and figures
are then made from those files, so you can rerun any part by itself.
"""

import argparse
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from tools.study import design, experiments, figures, markdown, other_methods, paper, tables

ROOT = Path(__file__).parents[2]
PAGE = "docs/results.md"
RESULTS = "docs/results"
PARTS = {
    "paper": paper.paper,
    "presets": experiments.presets,
    "links": experiments.links,
    "defaults": experiments.defaults,
    "fair": experiments.fair,
    "acrobot_regimes": experiments.acrobot_regimes,
    "representatives": experiments.representatives,
    "bandwidths": experiments.bandwidths,
    "targets": experiments.targets,
    "baselines": other_methods.baselines,
    "trees": other_methods.trees,
}


def rows_file(root, part):
    if part == "paper":
        # A notebook reads these rows. They lie beside it, because a wheel has no docs folder.
        return root / "notebooks/paper_rows.csv"
    return root / RESULTS / f"{part}.csv"


def run_part(root, part, scale):
    started = time.perf_counter()
    table = PARTS[part](scale).drop(columns="margin", errors="ignore")
    path = rows_file(root, part)
    path.parent.mkdir(parents=True, exist_ok=True)
    table.to_csv(path, index=False, float_format="%.6g")
    print(f"{part}: {len(table)} rows in {time.perf_counter() - started:.0f} s", flush=True)


def run(root, parts, scale):
    """Run these parts, and write their rows, the figures and the page under `root`."""
    for part in parts:
        run_part(root, part, scale)
    figures.draw_all(root / RESULTS)
    old_page = (ROOT / PAGE).read_text(encoding="utf-8")
    new_page = markdown.fill(old_page, root / RESULTS, tables.MAKERS)
    (root / PAGE).write_text(new_page, encoding="utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    size = parser.add_mutually_exclusive_group()
    size.add_argument("--quick", action="store_true", help="do a tiny run, in a temporary folder")
    size.add_argument(
        "--only",
        nargs="*",
        choices=PARTS,
        help="rerun only these parts; with none, just remake the tables and figures",
    )
    parser.add_argument(
        "--jobs", type=int, default=-1, help="workers; by default one for each core"
    )
    options = parser.parse_args()

    if options.quick:
        with tempfile.TemporaryDirectory() as temporary_folder:
            run(Path(temporary_folder), PARTS, design.QUICK)
    else:
        parts = PARTS if options.only is None else options.only
        run(ROOT, parts, replace(design.FULL, n_jobs=options.jobs))


if __name__ == "__main__":
    main()
