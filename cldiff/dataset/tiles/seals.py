"""Where a painting has red ink, which is mostly its seals."""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter

from cldiff.dataset.tiles.scan import Scan
from cldiff.images.pixels import Pixels

CELL = 8
SQUARE = 256
LEAST_SHARE = 0.02
STRIP_PIXELS = 2**22


def red_ink(pixels: Pixels) -> NDArray[np.bool_]:
    red, green, blue = np.moveaxis(pixels.astype(np.int16), -1, 0)
    return (red - green > 55) & (green - blue < 22)


def red_shares(pixels: Scan) -> NDArray[np.float32]:
    """The share of red ink in each cell, read a strip at a time."""
    rows, columns = (length // CELL for length in pixels.shape[:2])
    shares = np.empty((rows, columns), np.float32)
    step = max(STRIP_PIXELS // (CELL * pixels.shape[1]), 1)
    for top in range(0, rows, step):
        bottom = min(top + step, rows)
        strip = red_ink(pixels[top * CELL : bottom * CELL, : columns * CELL])
        shares[top:bottom] = strip.reshape(bottom - top, CELL, columns, CELL).mean((1, 3))
    return shares


def seal_square(pixels: Scan) -> Pixels | None:
    """The square with the most red ink, if that covers enough of it."""
    if min(pixels.shape[:2]) < SQUARE:
        return None
    shares, cells = red_shares(pixels), SQUARE // CELL
    means = uniform_filter(shares, cells, origin=-cells // 2)[: len(shares) - cells + 1, : shares.shape[1] - cells + 1]
    top, left = (int(i) * CELL for i in np.unravel_index(means.argmax(), means.shape))
    return pixels[top : top + SQUARE, left : left + SQUARE] if means.max() > LEAST_SHARE else None


def stroke_places(pixels: Scan) -> NDArray[np.intp]:
    """The (x, y) of cells that are partly red: strokes, and not a red mount or robe."""
    shares = red_shares(pixels)
    return np.argwhere((shares > 0.15) & (shares < 0.85))[:, ::-1] * CELL
