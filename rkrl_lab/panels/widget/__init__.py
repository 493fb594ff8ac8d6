"""The machinery that all panels share. Nothing here knows about reinforcement learning.

A panel turns its settings into a picture (`model.py`), and users call its methods (`panel.py`).
The files in `browser/` paint that picture. In a notebook they talk to the kernel
(`conversation.py`), and in a saved page they look up pictures that were solved ahead (`pages.py`).
"""
