"""Benchmarks, the study and maintenance scripts. Run each with python -m tools.<name>."""
