"""The outlines of symbols, about one unit across, with y upwards."""

import numpy as np

from rkrl_lab._types import Array


def _star(points: int, outer: float, inner: float) -> Array:
    turns = np.arange(2 * points)
    return 1j * np.where(turns % 2, inner, outer) * np.exp(1j * np.pi * turns / points)


_DART = np.array([1, -1 + 0.66j, -0.55, -1 - 0.66j]) / 2  # points more plainly than a triangle
_PLUS = np.outer([1, 1j, -1, -1j], [0.5 - 0.15j, 0.5 + 0.15j, 0.15 + 0.15j]).ravel()
_OUTLINES = {
    "●": _star(12, 0.5, 0.5),
    "■": _star(2, 0.6, 0.6) * 1j**0.5,
    "◆": _star(2, 0.62, 0.48),
    "★": _star(5, 0.62, 0.27),
    "✚": _PLUS,
    "✖": _PLUS * 1j**0.5,
    **{glyph: _DART * 1j ** (eighth / 2) for eighth, glyph in enumerate("▶↗▲↖◀↙▼↘")},
}
SHAPES = {glyph: np.c_[z.real, z.imag].round(3) for glyph, z in _OUTLINES.items()}


def stroke_outline(ends: Array, width: float, rounded: bool) -> Array:
    """The closed outline of a thick line from (x0, y0) to (x1, y1), as rows of (x, y)."""
    start, end = complex(*ends[:2]), complex(*ends[2:])
    turns = np.angle(end - start) + np.linspace(-np.pi / 2, np.pi / 2, 17 if rounded else 2)
    cap = width / 2 * np.exp(1j * turns)
    outline = np.r_[end + cap, start - cap, end + cap[0]]
    return np.c_[outline.real, outline.imag]
