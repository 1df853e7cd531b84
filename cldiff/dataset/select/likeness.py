"""The check that two placed images show one picture, and not just the same mount, seals or colour chart."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

from cldiff.dataset.select.fingerprint import scaled
from cldiff.dataset.select.matching import Placement

CELL = 16
CELLS = 49
INSET = np.array([[0.96, 0.04], [0.04, 0.96]])
"""Draws two corners inward, so that the edge of a mount that only one image has stays out of the comparison."""


def likeness(a: Image.Image, b: Image.Image, placement: Placement) -> float:
    """The share of the overlap's cells, blank ones aside, in which both images have the same brushwork.

    It is taken over the whole and over the middle, where a small leaf on a wide mount lies, and the lower counts.
    """
    start, end = INSET @ placement.overlap()
    across, down = scaled((end - start) * a.size, CELLS)
    xs, ys = (np.linspace(start[axis], end[axis], cells * CELL) for axis, cells in enumerate((across, down)))
    points = np.stack(np.meshgrid(xs, ys), axis=-1)
    first, second = _brushwork(a, points), _brushwork(b, points @ placement.matrix + placement.shift)

    def by_cell(values: NDArray[np.float32]) -> NDArray[np.float32]:
        return values.reshape(down, CELL, across, CELL).mean((1, 3))

    power_a, power_b = by_cell(first**2), by_cell(second**2)
    marked = np.maximum(power_a, power_b) > 0.5
    same = by_cell(first * second) > 0.6 * np.sqrt(power_a * power_b)
    middle = np.s_[(down + 1) // 4 : down - (down + 1) // 4, (across + 1) // 4 : across - (across + 1) // 4]
    return min((float(same[part][marked[part]].mean()) for part in (..., middle) if marked[part].any()), default=0.0)


def _brushwork(image: Image.Image, points: NDArray[np.float64]) -> NDArray[np.float32]:
    """The image's grey at a grid of points, given in shares of its size, less its finest and broadest variation."""
    x, y = np.moveaxis(points * image.size - 0.5, -1, 0)
    step = np.hypot(x[0, 1] - x[0, 0], y[0, 1] - y[0, 0])
    smooth = ndimage.gaussian_filter(np.asarray(image.convert("L"), np.float32), 0.8 * step)
    grey = ndimage.map_coordinates(smooth, [y, x], order=1, mode="nearest")
    return grey - ndimage.gaussian_filter(grey, 2.4)
