"""Run the study behind docs/noisy-logs.md: python -m tools.study.noisy"""

import argparse
from itertools import product

import pandas as pd
from joblib import Parallel, delayed

from tools.study.noisy import runs, tables
from tools.study.noisy.base import RESULTS
from tools.study.noisy.problems import PROBLEMS

PAGE = RESULTS.parent / "noisy-logs.md"
PARTS = {  # the rows of a log, and the number of seeds
    "references": ([0], 1),
    "default": ([5000, 20_000, 200_000], 3),
    "autofit": ([20_000], 10),
    "environment": ([0], 1),
    "fqi": ([20_000], 1),
    "cql": ([20_000], 1),
}
FIRST_PRACTICE_SEED = 100


def run(part, problems, sizes, seeds, jobs=1):
    cases = list(product(problems, sizes, seeds))
    one = delayed(getattr(runs, part))
    found = Parallel(jobs, verbose=5)(one(tables.EVERY[name], *rest) for name, *rest in cases)
    return pd.DataFrame(cases, columns=["problem", "rows", "seed"]).join(pd.DataFrame(found))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--only", nargs="*", choices=PARTS, default=list(PARTS)[:-1], help="cql runs only if named")
    add("--quick", action="store_true", help="print one small run of the default and of autofit")
    add("--practice", nargs="*", choices=PROBLEMS, help="print runs on other seeds; save nothing")
    add("--jobs", type=int, default=-1, help="workers; by default one a core")
    options = parser.parse_args()
    if options.quick:
        print(run("autofit", ["Machine", "Trial"], [1000], [FIRST_PRACTICE_SEED]).to_string())
        return
    for part in options.only:
        sizes, n_seeds = PARTS[part]
        if options.practice is None:
            table = run(part, tables.EVERY, sizes, range(n_seeds), options.jobs)
            table.to_csv(RESULTS / f"noisy_{part}.csv", index=False, float_format="%.6g")
        else:
            seeds = range(FIRST_PRACTICE_SEED, FIRST_PRACTICE_SEED + n_seeds)
            print(run(part, options.practice or PROBLEMS, sizes, seeds, options.jobs).to_string())
    PAGE.write_text(tables.fill(PAGE.read_text(encoding="utf-8"), RESULTS), "utf-8")


if __name__ == "__main__":
    main()
