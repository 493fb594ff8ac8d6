"""Sphinx's settings."""

from importlib.resources import files

import rkrl_lab as rk

project = "rkrl_lab"
release = rk.__version__
extensions = [
    "myst_nb",
    "sphinx.ext.autodoc",
    "sphinx.ext.napoleon",
    "sphinx.ext.viewcode",
    "tools.site.mathml",
    "tools.site.reference",
]
exclude_patterns = ["downloads"]

myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 6
nb_execution_mode = "off"  # the notebooks are saved with their outputs, which the tests check

default_role = "code"
autodoc_default_options = {"members": True, "member-order": "bysource"}
autodoc_typehints = "none"  # the docstrings give the types in words
napoleon_use_ivar = True
napoleon_use_rtype = False

html_theme = "furo"
html_title = project
html_math_renderer = "mathml"
html_show_copyright = False
html_copy_source = False
html_use_index = False
# MathML needs a font made for it, which many phones lack.
html_static_path = ["static", str(files("ziamath") / "fonts/STIXTwoMath-Regular.ttf")]
html_css_files = ["site.css"]
html_js_files = [("site.js", {"type": "module"})]
