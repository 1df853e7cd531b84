"""The hashes of a turned picture, worked out from those of the upright one.

A pHash holds the signs of an 8 x 8 cosine transform, near enough. Flipping a patch negates every other row or column
of the transform, and transposing the patch transposes it. With mirroring, which the fingerprint itself allows for,
those give all the quarter turns.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from cldiff.dataset.select.fingerprint import Fingerprint

Hashes = NDArray[np.uint64]

ODD_COLUMNS, ODD_ROWS = np.uint64(0x5555555555555555), np.uint64(0x00FF00FF00FF00FF)
BRIGHT_LEFT, BRIGHT_TOP = np.uint64(1 << 62), np.uint64(1 << 55)
"""The bits of the lowest frequency across and down."""


def canonical(hashes: Hashes) -> Hashes:
    """For each hash, one that is nearly the same however its patch is turned or mirrored."""
    hashes = np.where(hashes & BRIGHT_LEFT, hashes ^ ODD_COLUMNS, hashes)
    hashes = np.where(hashes & BRIGHT_TOP, hashes ^ ODD_ROWS, hashes)
    return np.minimum(hashes, _transposed(hashes))


def turns(landmarks: Fingerprint) -> Iterator[tuple[Fingerprint, NDArray[np.float64]]]:
    """The fingerprint in each of four positions, upright first, with the matrix that turns it back about its centre."""
    transposed = landmarks.copy()
    hashes = _transposed(np.where(landmarks["flipped"], landmarks["hash"] ^ ODD_COLUMNS, landmarks["hash"]))
    transposed["flipped"] = hashes & BRIGHT_LEFT != 0
    transposed["hash"] = np.where(transposed["flipped"], hashes ^ ODD_COLUMNS, hashes)
    transposed["x"], transposed["y"] = landmarks["y"], landmarks["x"]
    for one, back in ((landmarks, np.eye(2)), (transposed, np.eye(2)[::-1])):
        yield one, back
        inverted = one.copy()
        inverted["hash"], inverted["y"] = one["hash"] ^ ODD_ROWS, 1 - one["y"]
        yield inverted, np.diag([1.0, -1.0]) @ back


def _transposed(hashes: Hashes) -> Hashes:
    """Swap the off-diagonal corners of each 2 x 2 block of bits, then of each 4 x 4 block, then of the whole."""
    for shift, mask in np.array([(7, 0x00AA00AA00AA00AA), (14, 0xCCCC0000CCCC), (28, 0xF0F0F0F0)], np.uint64):
        differ = (hashes ^ (hashes >> shift)) & mask
        hashes = hashes ^ differ ^ (differ << shift)
    return hashes
