"""Robust kernel-based RL. Read bellman.py, averager.py and chain.py first."""
