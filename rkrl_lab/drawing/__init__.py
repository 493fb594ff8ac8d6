"""Pictures as plain data, and their matplotlib painter.

Start with `marks.py`, which lists everything that a chart can hold. Nothing in this folder knows
about reinforcement learning.
"""
