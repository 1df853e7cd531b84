"""Arrays of samples, their range, their luma and their PSNR. It needs numpy alone, since a training host uses it."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cldiff.bt601 import WEIGHTS
from cldiff.errors import CLDiffError

Pixels = NDArray[np.uint8]
"""Height x width x 3, sRGB."""
Samples = NDArray[Any]
"""Height x width x 1 to 4 channels, in the image's own colour space: uint8, uint16, or floats in 0..1."""
Plane = NDArray[np.float64]

PERFECT_PSNR = 100.0


def peak(dtype: np.dtype[Any]) -> int:
    return 1 if dtype.kind == "f" else np.iinfo(dtype).max


def check_range(samples: Samples) -> None:
    """Floats have no range of their own. Some overshoot, as resampling leaves, is let through."""
    if samples.dtype.kind == "f" and not -0.25 <= samples.min() <= samples.max() <= 1.25:
        raise CLDiffError(f"floating-point values must lie in 0..1, not {samples.min():g}..{samples.max():g}")


def luma(pixels: Pixels, border: int = 0) -> Plane:
    """BT.601 luma, from 16 to 235 and not rounded, with `border` pixels cut from each edge."""
    height, width = pixels.shape[:2]
    inner = pixels[border : height - border, border : width - border]
    return np.einsum("hwc,c->hw", inner, np.array(WEIGHTS) * 219 / 255) + 16


def psnr(result: Plane, ground_truth: Plane) -> float:
    """Capped, so that one blank image cannot make a mean infinite."""
    error = max(float(np.mean((result - ground_truth) ** 2)), 1e-12)
    return min(10 * math.log10(255**2 / error), PERFECT_PSNR)
