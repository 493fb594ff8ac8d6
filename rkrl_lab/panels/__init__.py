"""The interactive panels. Each one reads its controls, asks the layers below, and shows a picture.

`lab/` is `rk.Lab`. The other files are the lessons' panels, and `widget/` is what they all share.
"""

from rkrl_lab.panels.lab.panel import Lab
from rkrl_lab.panels.lessons import Adversary, Averager, Chain, Cliff, ThreeStates
from rkrl_lab.panels.mismatch import Mismatch
from rkrl_lab.panels.smoothing import Smoothing

__all__ = ["Adversary", "Averager", "Chain", "Cliff", "Lab", "Mismatch", "Smoothing", "ThreeStates"]
