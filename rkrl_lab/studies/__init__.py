"""Sweeps, fair comparisons, the paper's protocol and baselines."""
