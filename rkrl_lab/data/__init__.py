"""Transitions, and reading them from tables and episodes."""
