"""The panel that shows how averaging more samples trades noise for bias."""

from collections.abc import Callable, Mapping

from rkrl_lab.agent.estimator import RobustKBRL
from rkrl_lab.data.transitions import Transitions
from rkrl_lab.drawing.marks import Picture
from rkrl_lab.panels.widget.controls import Control, Slider, even_stops
from rkrl_lab.panels.widget.panel import Panel
from rkrl_lab.panels.widget.settings import Settings
from rkrl_lab.plots.smoothing import smoothing_charts
from rkrl_lab.theory import LineMDP

NEIGHBOUR_STOPS = (1, 2, 4, 8, 16, 32, 64, 128, 256, 512)
ROW_STOPS = (2000, 4000, 8000, 16_000)


class Smoothing(Panel):
    """An agent with β = 0 that learns from a noisy log, beside the exact solution.

    Parameters
    ----------
    log : function
        ``log(rows, seed)`` returns the `Transitions` to learn from.
    exact : theory.LineMDP
        The task that the log comes from.
    **values
        The first values of `k` (the agent's model neighbours), `rows` and `seed`.

    Examples
    --------
    >>> def advance(states, actions, noise):
    ...     return states, actions * noise, None
    >>> def log(rows, seed):
    ...     x, noise = np.random.default_rng(seed).random((2, rows))
    ...     actions = np.arange(rows) % 2
    ...     return rk.Transitions(x, actions, actions * noise, x, False)
    >>> rk.panels.Smoothing(log, rk.theory.LineMDP(advance, 2, (0, 1)), k=64).values
    {'k': 64, 'rows': 2000, 'seed': 0}
    """

    main_slider = "k"
    offers: Mapping[str, Control] = {
        "k": Slider("Model neighbours K", "How many samples are averaged.", 1, NEIGHBOUR_STOPS),
        "rows": Slider("Rows", "How long the log is.", ROW_STOPS[0], ROW_STOPS),
        "seed": Slider("Data seed", "Each number draws another log.", 0, even_stops(0, 19, 1)),
    }

    def __init__(
        self, log: Callable[[int, int], Transitions], exact: LineMDP, **values: object
    ) -> None:
        self._log = log
        self._exact = exact
        super().__init__(**values)

    def title(self, settings: Settings) -> str:
        """Return the heading of a saved page."""
        return "Noise against bias"

    def draw(self, settings: Settings) -> Picture:
        """Return the picture at these settings."""
        agent = RobustKBRL(beta=0, gamma=self._exact.gamma, model_neighbors=settings.k, caution=0)
        agent.fit(self._log(settings.rows, settings.seed))
        return Picture(
            smoothing_charts(agent, self._exact),
            widths=(1.2, 1.2, 1),
            aspect=2.9,
            intro="An agent judges each action by averaging the nearest samples of a noisy log.",
            question="How many samples should it average?",
            guide=(
                "Its blue curves should follow the dashed, exact ones. It takes the second action "
                "wherever its gain is above 0. The bars show what that policy is really worth."
            ),
        )
