"""Where a result is a guess: the 90% band of its luma, and the map that shows it."""

import numpy as np
from torch import Tensor
from torch.nn import functional as F

from cldiff.errors import CLDiffError
from cldiff.images.pixels import Samples
from cldiff.methods.method import Method
from cldiff.model import colour, filters

UNKNOWN = "this model does not estimate its uncertainty; the shipped models do, and so do others of their kind"
STEPS = 8
"""A map's red, green and blue add up to this many times the band's half-width in levels of 255."""
LEGEND = f"(R + G + B) / {STEPS} is the half-width of the 90% band of luma, in levels of 255"
TINTS = {10: (0, 150, 255, 0), 35: (0, 130, 255, 70), 50: (130, 40, 255, 130), 70: (255, 0, 200, 210)}
"""The overlay's colour and opacity, by the half-width in levels."""


def band(method: Method, low: Tensor, scale: float) -> Tensor:
    """The band at the method's own size, as wide as it has to be at `scale`.

    More is unknown in a larger result. Near scale 1 the error is mostly blur that was in the scan, so a soft scan gets
    a wider band than a sharp one. The numbers are fitted on validation and training paintings.
    """
    own = method.uncertainty(low)
    if own is None:
        raise CLDiffError(UNKNOWN)
    if scale >= 2:
        return own * max(scale / method.scale, 0.75) ** 0.3
    widening = (0.58 + 0.42 * (scale - 1) ** 2) * _softness(low) ** (2.2 * (2 - scale) ** 2)
    return own * F.interpolate(widening, scale_factor=method.scale, mode="bilinear")


def _softness(low: Tensor) -> Tensor:
    """The strength of luma's second finest octave over that of its finest, nearby. It is about 1 in a sharp picture."""
    luma = colour.luma(low)
    soft = filters.blur(luma, 1)
    finest, second = (filters.blur(x.abs(), 2, 4, 8) + 0.002 for x in (luma - soft, soft - filters.blur(soft, 2)))
    return second / finest


def samples(planes: Tensor) -> Samples:
    return planes[0, 0].clamp(0, 1).numpy()[..., None]


def colours(half_width: Samples) -> Samples:
    """8-bit RGB that runs from black through red and yellow to white, filling one channel after another."""
    steps = np.rint(np.atleast_3d(half_width) * (255 * STEPS)).astype(np.int16)
    return (steps - np.array([0, 255, 510], np.int16)).clip(0, 255).astype(np.uint8)


def overlay(half_width: Samples) -> Samples:
    """RGBA to lay over the result. Its hues are in no ink or seal, and grain and sure edges stay nearly clear."""
    table = np.stack([np.interp(range(256), list(TINTS), each) for each in zip(*TINTS.values(), strict=True)], 1)
    return table.astype(np.uint8)[np.rint(255 * np.atleast_3d(half_width)[..., 0]).astype(np.uint8)]
