"""Collecting and evaluating, in tasks and in Gymnasium environments."""
