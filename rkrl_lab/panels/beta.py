"""The slider for β."""

from rkrl_lab.panels.widget.controls import Slider

# Close together near 0, where a little β changes much.
BETAS = tuple(
    hundredths / 100
    for hundredths in (*range(10), *range(10, 20, 2), *range(20, 80, 5), *range(80, 201, 10))
)


def beta_slider(value: float, hint: str = "An adversary moves β/2 of mass.") -> Slider:
    return Slider("Robustness β", hint, float(value), BETAS, colour="orange")
