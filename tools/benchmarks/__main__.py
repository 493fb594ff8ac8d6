"""The figures of docs/performance.md: python -m tools.benchmarks [part ...]

Run it on an idle Linux machine with Chromium. With --binder it uses one CPU and Binder's
Numba settings.
"""

import argparse
import os
import sys
from importlib import import_module

PARTS = ["panel", "solver", "fits", "defaults", "tables", "data", "environments", "sweeps"]
PARTS += ["searches", "sizes", "stages"]

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"some of {PARTS}")
    parser.add_argument("--binder", action="store_true")
    options = parser.parse_args()
    if options.binder:
        os.environ["NUMBA_CPU_NAME"] = "generic"
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    for part in options.parts or PARTS:
        print(f"\n{part}", file=sys.stderr)
        import_module(f"tools.benchmarks.{part}").run()
