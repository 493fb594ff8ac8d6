"""Run the notebooks and save them as they are committed: python -m tools.refresh_notebooks

Give file names to run only those.
"""

import sys
import time
from pathlib import Path

import nbformat
from nbclient import NotebookClient

from rkrl_lab.panels.widget.panel import WIDGET_VIEW

FOLDER = Path(__file__).parents[1] / "notebooks"


def is_worth_saving(output):
    """Not an empty display, nor a progress bar, whose text stays at 0%."""
    data = output.get("data")
    return data is None or (bool(data) and "0%|" not in data.get("text/plain", ""))


def refresh(path):
    notebook = nbformat.read(path, as_version=4)
    resources = {"metadata": {"path": str(FOLDER)}}
    NotebookClient(
        notebook, record_timing=False, coalesce_streams=True, resources=resources
    ).execute()
    notebook.metadata = {
        "kernelspec": notebook.metadata.kernelspec,
        "language_info": {"name": "python"},
    }
    for cell in notebook.cells:
        if cell.cell_type == "code":
            # Without its kernel a widget shows as an error. Its text stays, for nbval to compare.
            for output in cell.outputs:
                output.get("data", {}).pop(WIDGET_VIEW, None)
            cell.outputs = [output for output in cell.outputs if is_worth_saving(output)]
            if cell.source.startswith("rk.exercises.source("):
                # A saved copy of the source would go stale. The line that says where it is stays.
                del cell.outputs[0].data["text/markdown"]
    nbformat.write(nbformat.from_dict(notebook), path)


if __name__ == "__main__":
    for path in map(Path, sys.argv[1:] or sorted(FOLDER.glob("*.ipynb"))):
        start = time.perf_counter()
        refresh(path)
        print(f"{path.name}: {time.perf_counter() - start:.0f} s, {path.stat().st_size // 1000} kB")
