"""The check that two placed images show one picture, and not just the same ground, mount, seals or colour chart."""

from enum import Enum

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

from cldiff.dataset.select.fingerprint import scaled
from cldiff.dataset.select.matching import Placement

Grey = NDArray[np.float32]
Cells = NDArray[np.bool_]

INSET = np.array([[0.96, 0.04], [0.04, 0.96]])
"""Draws two corners inward, so that the edge of a mount that only one image has stays out of the comparison."""
RELATED_SHARE, SAME_SHARE = 0.7, 0.9
"""Of the cells that must agree."""


class Likeness(Enum):
    NONE = 0
    RELATED = 1
    """Such as a scan and its heavily watermarked copy."""
    SAME = 2


def likeness(a: Image.Image, b: Image.Image, placement: Placement) -> Likeness:
    """Compare the overlap's composition in large cells, then its strokes in small ones.

    The composition counts over the whole and over the middle, where a small leaf on a wide mount lies.
    """
    first, second = (grey - ndimage.gaussian_filter(grey, 2.4) for grey in _aligned(a, b, placement, 49, 16))
    power, correlation = _by_cell(first, second, 16)
    marked, agree = power.max(0) > 0.5, correlation > 0.6
    middle = tuple(slice((cells + 1) // 4, cells - (cells + 1) // 4) for cells in marked.shape)
    share = min(_share(agree[part], marked[part]) for part in (..., middle if marked[middle].any() else ...))
    if share < RELATED_SHARE:
        return Likeness.NONE

    first, second = _aligned(a, b, placement, 324, 12)
    on_plain_ground = marked.mean() < 0.5  # The large cells then see little but the painting's outline.
    counted = ~_outline(first) if on_plain_ground else 1
    power, correlation = _by_cell(_strokes(first) * counted, _strokes(second) * counted, 12)
    stroked = power.min(0) > 0.3
    if on_plain_ground:
        in_strokes = _share(correlation > 0.5, stroked)
        if stroked.sum() < 3 or in_strokes < 0.5:
            return Likeness.NONE
        share = min(share, in_strokes)
    a_patch_differs = ndimage.binary_erosion(stroked & (correlation < 0.25), np.ones((2, 2))).any()
    return Likeness.SAME if share >= SAME_SHARE and not a_patch_differs else Likeness.RELATED


def _aligned(a: Image.Image, b: Image.Image, placement: Placement, cells: int, cell_size: int) -> tuple[Grey, Grey]:
    """The overlap as each image shows it, on one grid of about this many cells."""
    start, end = INSET @ placement.overlap()
    counts = scaled((end - start) * a.size, cells)
    xs, ys = (np.linspace(start[axis], end[axis], count * cell_size) for axis, count in enumerate(counts))
    points = np.stack(np.meshgrid(xs, ys), axis=-1)
    return _sample(a, points), _sample(b, points @ placement.matrix + placement.shift)


def _sample(image: Image.Image, points: NDArray[np.float64]) -> Grey:
    """The image's grey at a grid of points, given in shares of its size."""
    x, y = np.moveaxis(points * image.size - 0.5, -1, 0)
    step = np.hypot(x[0, 1] - x[0, 0], y[0, 1] - y[0, 0])
    smooth = ndimage.gaussian_filter(np.asarray(image.convert("L"), np.float32), 0.8 * step)
    return ndimage.map_coordinates(smooth, [y, x], order=1, mode="nearest")


def _strokes(grey: Grey) -> Grey:
    """Thin lines and specks, faint and bold alike."""
    return (grey - (ndimage.grey_opening(grey, 5) + ndimage.grey_closing(grey, 5)) / 2).clip(-4, 4)


def _outline(grey: Grey) -> Cells:
    """The edges of the wide areas that stand out from the ground."""
    areas = ndimage.grey_opening(np.abs(grey - np.median(grey)), 5) > 20
    return ndimage.maximum_filter(areas, 5) & ~ndimage.minimum_filter(areas, 7)


def _by_cell(first: Grey, second: Grey, size: int) -> tuple[Grey, Grey]:
    """In each cell, the power of either image, and their correlation."""
    products = np.stack([first**2, second**2, first * second])
    means = products.reshape(3, -1, size, first.shape[1] // size, size).mean((2, 4))
    return means[:2], means[2] / np.sqrt(means[0] * means[1] + 1e-9)


def _share(agree: Cells, counted: Cells) -> float:
    return float(agree[counted].sum() / max(1, int(counted.sum())))
