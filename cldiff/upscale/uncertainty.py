"""Where a result is a guess: the 90% band of its luma, and the map that shows it."""

import numpy as np
from torch import Tensor

from cldiff.errors import CLDiffError
from cldiff.images.pixels import Samples
from cldiff.methods.method import Method

UNKNOWN = "this model does not estimate its uncertainty; the shipped models do, and so do others of their kind"
STEPS = 12
"""A map's red, green and blue add up to this many times the band's half-width in levels of 255."""
LEGEND = f"(R + G + B) / {STEPS} is the half-width of the 90% band of luma, in levels of 255"


def band(method: Method, low: Tensor, scale: float) -> Tensor:
    """The band at the method's own scale, as wide as it will have to be at `scale`."""
    own = method.uncertainty(low)
    if own is None:
        raise CLDiffError(UNKNOWN)
    return own


def samples(planes: Tensor) -> Samples:
    return planes[0, 0].clamp(0, 1).numpy()[..., None]


def colours(half_width: Samples) -> Samples:
    """8-bit RGB that runs from black through red and yellow to white, filling one channel after another."""
    steps = np.rint(np.atleast_3d(half_width) * (255 * STEPS)).astype(np.int16)
    return (steps - np.array([0, 255, 510], np.int16)).clip(0, 255).astype(np.uint8)


def overlay(half_width: Samples) -> Samples:
    """RGBA to lay over the result: the map's colours, clear where the model is sure."""
    opacity = np.interp(255 * np.atleast_3d(half_width), (8, 32), (0, 220)).astype(np.uint8)
    return np.concatenate([colours(np.maximum(half_width, 1 / STEPS)), opacity], 2)
