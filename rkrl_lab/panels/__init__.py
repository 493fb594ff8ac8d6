"""Widgets: they read controls, call downwards and show a picture."""

from rkrl_lab.panels.lab import Lab

__all__ = ["Lab"]
