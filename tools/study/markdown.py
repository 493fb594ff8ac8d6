"""Keep the tables of a page of the manual in step with the CSV files that they summarise."""

import re

import pandas as pd

# A comment such as <!-- fair from fair.csv -->, and then any table and blank lines that follow it.
MARKED_TABLE = r"(?P<marker><!-- (?P<maker>\w+) from (?P<files>.+) -->)\n+(\|.*\n)*\n*"


def fill(page, folder, makers):
    """Return the page with the table after each `<!-- maker from a.csv b.csv -->` made anew.

    `makers` gives a function for each name. The function gets a DataFrame for each of the files,
    which are in `folder`, and gives a dictionary for each row of the table.
    """

    def new_table(match):
        frames = [pd.read_csv(folder / file) for file in match["files"].split()]
        rows = list(makers[match["maker"]](*frames))
        # Without the blank line at the end, the next paragraph would become a row of the table.
        return f"{match['marker']}\n\n{as_markdown(rows)}\n"

    filled = re.sub(MARKED_TABLE, new_table, page)
    return filled.rstrip("\n") + "\n"


def as_markdown(rows):
    """Write rows as a Markdown table. Their keys are the headings."""
    if not rows:
        return ""
    headings = list(rows[0])
    lines = [_line(headings), _line(["---"] * len(headings))]
    lines += [_line(row.values()) for row in rows]
    return "".join(lines)


def _line(cells):
    return "| " + " | ".join(str(cell) for cell in cells) + " |\n"
