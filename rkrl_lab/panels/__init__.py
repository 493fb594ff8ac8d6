"""Widgets: they read controls, call downwards and show a picture."""

from rkrl_lab.panels.lab.panel import Lab
from rkrl_lab.panels.lessons import Adversary, Averager, Chain, Cliff, ThreeStates
from rkrl_lab.panels.mismatch import Mismatch
from rkrl_lab.panels.smoothing import Smoothing

__all__ = ["Adversary", "Averager", "Chain", "Cliff", "Lab", "Mismatch", "Smoothing", "ThreeStates"]
