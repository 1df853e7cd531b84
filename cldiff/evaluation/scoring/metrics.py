"""Measures of an 8-bit sRGB result, by the conventions that super-resolution papers compare by."""

import numpy as np
from scipy.ndimage import gaussian_filter, uniform_filter
from skimage.color import deltaE_ciede2000, rgb2lab

from cldiff.dataset.pairs.degrade import reduce
from cldiff.images.pixels import Pixels, Plane, luma, psnr

SSIM_RADIUS = 5
GRID_PERIODS = (4, 8, 16)


def ssim(result: Plane, truth: Plane) -> float:
    """Wang et al. (2004): an 11 x 11 Gaussian window of deviation 1.5, wherever it fits."""
    moments = np.stack([result, truth, result**2 + truth**2, result * truth])
    inner = slice(SSIM_RADIUS, -SSIM_RADIUS)
    x, y, squares, product = gaussian_filter(moments, 1.5, radius=SSIM_RADIUS, axes=(1, 2))[:, inner, inner]
    c1, c2 = (0.01 * 255) ** 2, (0.03 * 255) ** 2
    brightness = (2 * x * y + c1) / (x**2 + y**2 + c1)
    structure = (2 * (product - x * y) + c2) / (squares - x**2 - y**2 + c2)
    return float(np.mean(brightness * structure))


def colour_error(result: Pixels, clean_input: Pixels, scale: int) -> float:
    """Mean CIEDE2000 between the result, reduced again, and the clean reduction of the truth."""
    ours, theirs = (rgb2lab(image / np.float32(255)) for image in (reduce(result, scale), clean_input))
    return float(deltaE_ciede2000(ours, theirs).mean())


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


def texture_error(result: Plane, truth: Plane) -> float:
    """How far the amount of fine detail is from the truth's, place by place, in doublings.

    Blur and added grain both raise it, and the exact position of a grain does not matter.
    """

    def strengths(plane: Plane) -> Plane:
        soft = uniform_filter(plane, 3)
        steps = [np.diff(soft, axis=axis, append=soft.take([-1], axis)) for axis in (0, 1)]
        bands = np.stack([plane - soft, *steps])
        # Half a level of deviation is invisible, and keeps the ratio calm on blank paper.
        return np.log2(uniform_filter(bands**2, 9, axes=(1, 2))[:, ::4, ::4] + 0.5**2) / 2

    return float(np.abs(strengths(result) - strengths(truth)).mean())


def measure(result: Pixels, truth: Pixels, clean_input: Pixels, scale: int) -> dict[str, float]:
    """Every measure that needs no network."""
    ours, theirs = luma(result, scale), luma(truth, scale)
    return {
        "psnr": psnr(ours, theirs),
        "ssim": ssim(ours, theirs),
        "colour_error": colour_error(result, clean_input, scale),
        "grid": grid_score(luma(result)),
        "texture_error": texture_error(ours, theirs),
    }
