"""Pieces of the Markdown that Sphinx is given."""

from pathlib import Path

ROOT = Path(__file__).parents[2]


def write_page(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def toctree(pages, **options):
    lines = [f":{option}: {value}" for option, value in options.items()]
    return "\n".join(["```{toctree}", *lines, "", *pages, "```", ""])


def frame(address, title):
    """A saved panel. site.js gives it its height and the page's theme."""
    return (
        f'<iframe class="live" name="{title}" title="{title}" src="{address}" '
        'loading="lazy" allow="fullscreen"></iframe>'
    )
