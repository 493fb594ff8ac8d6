"""Experiments that fit and test many agents.

`sweeps.py` runs every setting of a grid on several data seeds, and `comparison.py` says whether
one setting beats another. `paper.py` repeats the paper's experiments, and `baselines.py` holds
other methods to compare with. The remaining files are the parts of a sweep.
"""
