"""`rk.Lab`, the main panel.

`panel.py` is the panel itself, and `controls.py` lists its controls. `rules.py` says how the
settings follow from each other, and `code.py` writes the Python for the Code button.
"""
