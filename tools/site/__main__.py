"""Build the website: python -m tools.site FOLDER"""

import argparse
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from joblib import Parallel, delayed
from sphinx.cmd.build import build_main
from tqdm import tqdm

from rkrl_lab.views.presets import PRESETS
from tools.site import front, lessons, manual, panels, reference, stops

HERE = Path(__file__).parent


def build_pages(folder, stories, live_lessons):
    """Lay the pages out as the repository has them, so that their links hold, and run Sphinx."""
    source = folder.parent / "source"
    contents = {
        "The course": lessons.write(source, live_lessons),
        "Manual": [*manual.write(source), reference.write(source)],
    }
    front.write(source, stories, contents)
    run_sphinx(source, folder)


def run_sphinx(source, folder):
    options = ["--quiet", "--fail-on-warning", "-c", HERE, "-d", source.parent / "cache"]
    if build_main([*map(str, [*options, source, folder])]):
        sys.exit("The pages have the faults above.")


def build_panels(folder, stories, live_lessons):
    (folder / "panels").mkdir()
    jobs = [delayed(panels.save_story)(folder, story) for story in stories]
    jobs += [delayed(panels.save_lesson)(folder, name) for name in live_lessons]
    finished = Parallel(n_jobs=-1, batch_size=1, return_as="generator_unordered")(jobs)
    list(tqdm(finished, "Solving the panels", len(jobs)))


def main():
    parser = argparse.ArgumentParser("python -m tools.site", description="Build the website.")
    parser.add_argument("folder", type=Path, help="a new or empty folder")
    parser.add_argument("--quick", action="store_true", help="every page, but few live panels")
    given = parser.parse_args()
    folder = given.folder
    if folder.is_file() or any(folder.glob("*")):
        parser.error(f"{folder} is not empty. Name a new folder.")
    stories, live_lessons = list(PRESETS), lessons.with_panels()
    if given.quick:
        stories, live_lessons = stops.QUICK_STORIES, stops.QUICK_LESSONS
    with TemporaryDirectory() as scratch:  # so that a failure leaves no half of a site
        site = Path(scratch, "site")
        build_pages(site, stories, live_lessons)
        build_panels(site, stories, live_lessons)
        shutil.copytree(site, folder, dirs_exist_ok=True)
    print(f"To read it: python -m http.server --bind 127.0.0.1 --directory {folder}")


if __name__ == "__main__":
    main()
