"""Results that would give a prediction away."""

import matplotlib.pyplot as plt
import pandas as pd
from IPython.core.pylabtools import print_figure
from IPython.display import HTML
from matplotlib.figure import Figure


def folded(*results: pd.DataFrame | Figure) -> HTML:
    """Tables and figures behind a fold, which stays shut after Run All.

    >>> rk.exercises.folded(rk.collect(rk.PuddleWorld(), 4).to_frame()).data[:9]
    '<details>'
    """
    parts = []
    for result in results:
        if isinstance(result, Figure):
            png = print_figure(result, base64=True)
            parts.append(f'<img alt="The result as a plot" src="data:image/png;base64,{png}">')
            plt.close(result)
        else:
            parts.append(result.to_html())
    return HTML(f"<details><summary>The result</summary>{''.join(parts)}</details>")
