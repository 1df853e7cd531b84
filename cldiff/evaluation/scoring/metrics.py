"""The measures that need no network, by the conventions that super-resolution papers compare by."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.fft import rfft2
from scipy.ndimage import uniform_filter
from skimage.color import deltaE_ciede2000, rgb2lab
from skimage.metrics import structural_similarity

from cldiff.dataset.tiles.seals import red_ink
from cldiff.images.pixels import Pixels, Plane

GRID_PERIODS = (4, 8, 16)
RING_EDGES = (0.15, 0.2, 0.25, 0.3, 0.35, 0.4)
"""Cycles a pixel."""
NEAR_AXIS = 0.15
"""Radians."""


def ssim(result: Plane, ground_truth: Plane) -> float:
    """Wang et al. (2004): an 11 x 11 Gaussian window of deviation 1.5, wherever it fits."""
    return float(
        structural_similarity(result, ground_truth, data_range=255, gaussian_weights=True, use_sample_covariance=False)
    )


def _lab(pixels: Pixels) -> NDArray[np.float32]:
    return rgb2lab(pixels / np.float32(255))


def colour_error(result: Pixels, ground_truth: Pixels) -> float:
    """Mean CIEDE2000."""
    return float(deltaE_ciede2000(_lab(result), _lab(ground_truth)).mean())


def seal_error(result: Pixels, ground_truth: Pixels) -> float:
    """The mean distance in CIELAB's a and b, over the ground truth's red ink."""
    red = red_ink(ground_truth)
    return float(np.linalg.norm((_lab(result[red]) - _lab(ground_truth[red]))[:, 1:], axis=1).mean())


def grid_score(plane: Plane) -> float:
    """The strength of any pattern that repeats every 4, 8 or 16 pixels. No pattern gives about 1."""
    detail = plane - uniform_filter(plane, 5)
    variance = float(detail.var())
    if variance < 1e-12:
        return 0.0

    def folded(period: int) -> float:
        rows, columns = (size // period for size in detail.shape)
        cells = detail[: rows * period, : columns * period].reshape(rows, period, columns, period).mean(axis=(0, 2))
        return float(np.mean(cells**2)) * rows * columns / variance

    return max(folded(period) for period in GRID_PERIODS)


@lru_cache(maxsize=1)
def _sectors(height: int, width: int) -> NDArray[np.intp]:
    """For each frequency, twice its ring's number (from 1), plus 1 if it is near an axis."""
    down, across = np.abs(np.fft.fftfreq(height))[:, None], np.fft.rfftfreq(width)
    near = np.arctan2(np.minimum(down, across), np.maximum(down, across)) < NEAR_AXIS
    return (2 * np.digitize(np.hypot(down, across), RING_EDGES) + near).ravel()


def ring_powers(plane: Plane) -> Plane:
    """Each ring's mean power away from the axes and near them. White noise has its variance in both."""
    window = np.outer(*map(np.hanning, plane.shape))
    power = np.abs(rfft2((plane - plane.mean()) * window)) ** 2 / np.sum(window**2)
    sectors = _sectors(*plane.shape)
    sums, counts = (np.bincount(sectors, weights).reshape(-1, 2)[1 : len(RING_EDGES)] for weights in (power.flat, None))
    filled = counts.all(axis=1)  # A tiny image has too few frequencies for every ring.
    return sums[filled] / counts[filled]


def weave(powers: Plane, floor: float = 1e-12) -> float:
    """How far fine detail runs along rows and columns, as in a canvas. Detail weaker than `floor` counts little."""
    elsewhere, near_axes = np.log(powers + floor).T
    return float(np.exp(np.mean(near_axes - elsewhere)))


def weave_excess(result: Plane, ground_truth: Plane) -> float:
    """The result's visible weave over the ground truth's, from their ring powers.

    Silk is really woven, and the little detail in a blurred result lies along the axes too, yet neither is a fault.
    """
    return weave(result, floor=1) / max(weave(ground_truth, floor=1), 1)


def texture_error(result: Plane, ground_truth: Plane) -> float:
    """How far the amount of fine detail is from the ground truth's, place by place, in doublings.

    Blur and added grain both raise it, and the exact position of a grain does not matter.
    """

    def strengths(plane: Plane) -> Plane:
        soft = uniform_filter(plane, 3)
        steps = [np.diff(soft, axis=axis, append=soft.take([-1], axis)) for axis in (0, 1)]
        bands = np.stack([plane - soft, *steps])
        # Half a level of deviation is invisible, and keeps the ratio calm on blank paper.
        return np.log2(uniform_filter(bands**2, 9, axes=(1, 2))[:, ::4, ::4] + 0.5**2) / 2

    return float(np.abs(strengths(result) - strengths(ground_truth)).mean())
