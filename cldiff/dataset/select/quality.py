"""How sharp a scan is, and how it ranks among copies of itself."""

import numpy as np
import pyvips
from numpy.typing import NDArray
from scipy import fft

from cldiff.bt601 import WEIGHTS
from cldiff.images.pixels import Pixels

PATCH = 64
PATCHES = 96
JPEG_BLOCK = 8
LUMA = np.array(WEIGHTS, np.float32)


def quality(image: pyvips.Image, thumbnail: Pixels) -> tuple[float, float]:
    """The sharpness, and a merit: roughly the real pixels along a side of the painting, less for each kind of loss."""
    merit = (image.width * image.height) ** 0.5
    if min(image.width, image.height) < PATCH:
        return 1.0, merit / 2
    patches = _patches(image)
    sharpness = _sharpness(patches)
    luma = thumbnail @ LUMA
    unframed = np.mean(luma.std(0) > 1.5) * np.mean(luma.std(1) > 1.5)
    grey = np.ptp(thumbnail, axis=2).mean() < 1
    # The power is over a half so that a plain border counts against a copy a little, and not for it.
    return sharpness, float(merit * sharpness * unframed**0.6 * (0.7 if grey else 1) / _blockiness(patches) ** 0.5)


def _patches(image: pyvips.Image) -> NDArray[np.float32]:
    """Luma patches at full resolution, spread over the image and aligned with its JPEG blocks."""
    across = int(np.clip(round((PATCHES * image.width / image.height) ** 0.5), 1, PATCHES))
    lefts, tops = (
        (np.linspace(0, (side - PATCH) // JPEG_BLOCK, count + 2)[1:-1].astype(int) * JPEG_BLOCK).tolist()
        for side, count in ((image.width, across), (image.height, PATCHES // across))
    )
    rows = pyvips.Image.arrayjoin([image.crop(0, top, image.width, PATCH) for top in tops], across=1)
    grid = pyvips.Image.arrayjoin([rows.crop(left, 0, PATCH, rows.height) for left in lefts], across=across)
    return (grid.numpy() @ LUMA).reshape(-1, PATCH, across, PATCH).swapaxes(1, 2).reshape(-1, PATCH, PATCH)


def _sharpness(patches: NDArray[np.float32]) -> float:
    """The share of the frequencies up to Nyquist's that hold detail: about 1 / n for a copy enlarged n times.

    Power times frequency squared is nearly level for a sharp scan, whatever its contrast.
    """
    window = np.outer(np.hanning(PATCH), np.hanning(PATCH)).astype(np.float32)
    power = np.abs(fft.rfft2((patches - patches.mean((1, 2), keepdims=True)) * window)) ** 2
    radius = np.hypot(fft.fftfreq(PATCH)[:, None], fft.rfftfreq(PATCH)) * PATCH
    ring = radius.round().astype(int).ravel()
    level = (np.bincount(ring, (power.mean(0) * radius**2).ravel()) / np.bincount(ring))[: PATCH // 2 + 1]
    return float(np.mean(level[1:] > max(0.1 * level[2:12].mean(), 1)))


def _blockiness(patches: NDArray[np.float32]) -> float:
    """The largest mean step between columns, or rows, at one place in a JPEG block, over the usual step."""
    ratios = []
    for turned in (patches, patches.swapaxes(1, 2)):
        steps = np.abs(np.diff(turned[..., : 1 - JPEG_BLOCK])).clip(0, 16).reshape(-1, JPEG_BLOCK).mean(0) + 0.01
        ratios.append(steps.max() / np.median(steps))
    return float(np.mean(ratios))
