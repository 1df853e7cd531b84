"""Perceptual hashes that outlast cropping, mounting and mirroring.

A pHash of the whole image changes as soon as the frame does. So the patches around the strongest blobs of ink or
blank paper are hashed too: they move with the painting, whatever the frame.
"""

import imagehash
import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

LANDMARK = np.dtype([("hash", "<u8"), ("x", "<f2"), ("y", "<f2"), ("size", "<f2"), ("flipped", "?")])
"""A hashed patch. `x` and `y` are shares of the width and height, and `size` is its side over the root of the area."""

Fingerprint = NDArray[np.void]
"""Landmarks. The first is the whole image, which has size 0."""

AREA = 192 * 192
LANDMARKS = 64
SIGMAS = 1.5 * 2 ** (np.arange(9) / 3)
REACH = 4.0
"""Half a patch's side, in sigmas of its blob."""


def scaled(size: tuple[float, float], area: float) -> tuple[int, int]:
    """The size with these proportions and this area."""
    factor = (area / (size[0] * size[1])) ** 0.5
    return max(1, round(size[0] * factor)), max(1, round(size[1] * factor))


def fingerprint(image: Image.Image) -> Fingerprint:
    grey = image.convert("L").resize(scaled(image.size, AREA), Image.Resampling.LANCZOS)
    width, height = grey.size
    rows = [(*_hash(grey, (0, 0, width, height)), 0.5, 0.5, 0.0)]
    for x, y, reach in _blobs(np.asarray(grey, np.float32))[: LANDMARKS - 1]:
        box = (x - reach, y - reach, x + reach, y + reach)
        rows.append((*_hash(grey, box), x / width, y / height, 2 * reach / AREA**0.5))
    return np.array([(bits, x, y, size, flipped) for bits, flipped, x, y, size in rows], LANDMARK)


def _hash(grey: Image.Image, box: tuple[float, float, float, float]) -> tuple[int, bool]:
    """Hash a patch with its darker side to the left, so that its mirror image has the same hash."""
    patch = grey.resize((32, 32), Image.Resampling.BILINEAR, box)
    flipped = bool(np.asarray(patch).sum(0) @ (np.arange(32) - 15.5) < 0)
    bits = imagehash.phash(patch.transpose(Image.Transpose.FLIP_LEFT_RIGHT) if flipped else patch).hash
    return int.from_bytes(np.packbits(bits).tobytes()), flipped


def _blobs(grey: NDArray[np.float32]) -> NDArray[np.float64]:
    """Rows of x, y and reach, strongest first: the extremes of a difference of Gaussians, as in SIFT."""
    blurred = [grey]
    for step in np.sqrt(np.diff(SIGMAS**2, prepend=0)):
        blurred.append(ndimage.gaussian_filter(blurred[-1], step, truncate=3))
    response = np.abs(np.diff(blurred[1:], axis=0))
    peak = response
    for _ in range(3):
        peak = np.moveaxis(np.maximum(np.maximum(peak[:-2], peak[1:-1]), peak[2:]), 0, -1)
    inner = response[1:-1, 1:-1, 1:-1]
    at = np.argwhere((inner == peak) & (inner > 0.1)) + 1

    def beside(offset: object) -> NDArray[np.float32]:
        return response[tuple((at + np.asarray(offset)).T)]

    strength = beside(0)
    before, after = (np.array([beside(sign * axis) for axis in np.eye(3, dtype=int)]) for sign in (-1, 1))
    bend = 2 * strength - before - after + 1e-6
    twist = (beside((0, 1, 1)) + beside((0, -1, -1)) - beside((0, 1, -1)) - beside((0, -1, 1))) / 4
    not_an_edge = 12 * (bend[1] * bend[2] - twist**2) > (bend[1] + bend[2]) ** 2
    level, y, x = at.T + (after - before) / (2 * bend) + 0.5
    reach = REACH * SIGMAS[0] * 2 ** (level / 3)
    inside = np.min([x, y, grey.shape[1] - x, grey.shape[0] - y], axis=0) >= reach
    order = np.argsort(-strength, kind="stable")
    return np.column_stack([x, y, reach])[order[(not_an_edge & inside)[order]]]
