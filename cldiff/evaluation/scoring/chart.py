"""The saturated-colour check: a drawn chart of what scans hold besides ink on paper."""

from itertools import product

import numpy as np
from scipy.ndimage import maximum_filter, minimum_filter

from cldiff.images.pixels import Pixels

PATCH = 12
"""Input pixels."""
REACH = 2
"""Input pixels over which an edge may spread."""
TOLERANCE = 32
"""Levels."""
INKS_ON_GROUNDS = (
    ((230, 180, 40), (20, 25, 90)),
    ((215, 25, 30), (235, 225, 200)),
    ((20, 70, 200), (30, 160, 110)),
    ((220, 30, 30), (20, 170, 40)),
)


def chart(scale: int) -> Pixels:
    """Four rows of four patches: the corners of the colour cube, two-colour ramps, and strokes on coloured grounds."""
    y, x = np.indices((PATCH * scale,) * 2)[..., None] / (PATCH * scale)
    flat = [np.ones_like(x) * colour for colour in product((0, 255), repeat=3)]
    ramps = [np.roll(np.dstack([255 * x, 255 * y, np.full_like(x, 255 * (i == 3))]), i, axis=2) for i in range(4)]
    strokes = [np.where(np.abs(x - 0.3 - 0.4 * y) < 0.1, ink, ground) for ink, ground in INKS_ON_GROUNDS]
    return np.vstack([np.hstack(row) for row in (flat[:4], ramps, flat[4:], strokes)]).round().astype(np.uint8)


def ruined(result: Pixels, ground_truth: Pixels, scale: int) -> float:
    """The share of pixels with a channel well outside the range that the ground truth has nearby."""
    window = (2 * REACH * scale + 1,) * 2 + (1,)
    least, most = (extreme(ground_truth, window).astype(int) for extreme in (minimum_filter, maximum_filter))
    return float(((result < least - TOLERANCE) | (result > most + TOLERANCE)).any(axis=2).mean())
