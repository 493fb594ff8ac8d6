"""Bias against noise, for notebook 14."""

from collections.abc import Callable, Mapping

from rkrl_lab.agent.estimator import RobustKBRL
from rkrl_lab.data.transitions import Transitions
from rkrl_lab.drawing.marks import Picture
from rkrl_lab.panels.widget.controls import Control, Slider, slider
from rkrl_lab.panels.widget.panel import Panel
from rkrl_lab.panels.widget.settings import Settings
from rkrl_lab.plots.smoothing import smoothing_charts
from rkrl_lab.theory import LineMDP

KS, ROWS = [2**n for n in range(10)], [1000 * 2**n for n in range(1, 5)]


class Smoothing(Panel):
    """An agent with β = 0 and `k` model neighbours, fitted to ``log(rows, seed)``, beside `exact`.

    >>> def advance(states, actions, noise):
    ...     return states, actions * noise, None
    >>> def log(rows, seed):
    ...     x, noise = np.random.default_rng(seed).random((2, rows))
    ...     return rk.Transitions(x, np.arange(rows) % 2, np.arange(rows) % 2 * noise, x, False)
    >>> rk.panels.Smoothing(log, rk.theory.LineMDP(advance, 2, (0, 1)), k=64).values
    {'k': 64, 'rows': 2000, 'seed': 0}
    """

    main_slider = "k"
    offers: Mapping[str, Control] = {
        "k": Slider("Model neighbours K", "Samples in each average.", 1, KS),
        "rows": Slider("Rows", "The length of the log.", ROWS[0], ROWS),
        "seed": slider("Data seed", "Another log of the same system.", 0, 0, 19, 1),
    }

    def __init__(
        self, log: Callable[[int, int], Transitions], exact: LineMDP, **values: object
    ) -> None:
        self._log, self._exact = log, exact
        super().__init__(**values)

    def draw(self, settings: Settings) -> Picture:
        agent = RobustKBRL(beta=0, gamma=self._exact.gamma, model_neighbors=settings.k, caution=0)
        agent.fit(self._log(settings.rows, settings.seed))
        return Picture(smoothing_charts(agent, self._exact), widths=(1.2, 1.2, 1), aspect=2.9)
