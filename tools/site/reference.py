"""A page of docstrings for each public name of `rk`."""

import inspect
import re

import rkrl_lab as rk
from tools.site.pages import toctree, write_page

INDEX = """# Docstrings

What `help` prints for each public name, with `import rkrl_lab as rk`.
[The reference](../docs/reference.md) groups the names by purpose.

"""


def write(source):
    """Write the pages, and give the name of their index."""
    names = sorted(rk.__all__, key=str.lower)
    for name in names:
        title = f"rk.{name}"
        text = f"{title}\n{'=' * len(title)}\n\n{directive(name)}\n"
        write_page(source / "api" / f"{name}.rst", text)
    write_page(source / "api/index.md", INDEX + toctree(names, titlesonly=""))
    return "api/index"


def directive(name):
    thing = getattr(rk, name)
    if inspect.ismodule(thing):
        return f".. automodule:: rkrl_lab.{name}\n   :exclude-members: {', '.join(rk.__all__)}"
    if inspect.isclass(thing):  # with the methods that it inherits from our own classes
        bases = [base for base in thing.__mro__ if not base.__module__.startswith("rkrl_lab")]
        foreign = ", ".join(base.__name__ for base in bases)
        return f".. autoclass:: rkrl_lab.{name}\n   :inherited-members: {foreign}"
    return f".. autofunction:: rkrl_lab.{name}"


def keep_bars(_app, _kind, _name, _thing, _options, lines):
    """In our docstrings |x| is a magnitude, and no substitution of reStructuredText's."""
    lines[:] = [re.sub(r"\|[^|\s]([^|]*[^|\s])?\|", r"\\\g<0>", line) for line in lines]


def is_scikit_learns(_app, _kind, _name, member, _skip, _options):
    """It adds methods such as `set_fit_request` to the agent's own class."""
    return str(getattr(member, "__module__", "")).startswith("sklearn") or None


def setup(app):
    app.connect("autodoc-skip-member", is_scikit_learns)
    app.connect("autodoc-process-docstring", keep_bars)
