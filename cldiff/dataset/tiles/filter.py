"""Which tiles are not painting. Bare paper and silk have grain, and stay: the model must learn to leave them calm."""

import numpy as np
from numpy.typing import NDArray

CELL = 16


def fault(tile: NDArray[np.uint8]) -> str | None:
    """Why the tile is of no use for training, or None."""
    count = len(tile) // CELL
    sparse = tile[: count * CELL : 2, : count * CELL : 2].astype(np.float32)
    cells = sparse.reshape(count, CELL // 2, count, CELL // 2, 3).transpose(0, 2, 4, 1, 3).reshape(count**2, 3, -1)
    colours, grain = cells.mean(2), cells[:, 1].std(1)
    chroma = np.ptp(colours, axis=1)
    if cells[:, 1].std() < 2:
        return "blank"
    if np.mean(grain < np.where(chroma < 12, 1, 0.3)) > 0.15:
        return "backdrop"
    even = grain < 3
    # A chart has even patches of pure colours all round the wheel, or of exact greys from dark to light.
    hues = np.argsort(colours[even & (chroma > 70)], axis=1) @ (0, 1, 3)
    greys = colours[even & (chroma < 10), 1] // 40
    if _common(hues) >= 3 or _common(greys) >= 4:
        return "colour chart"
    return None


def _common(labels: NDArray[np.generic]) -> int:
    """How many labels occur at least twice."""
    return int((np.unique(labels, return_counts=True)[1] >= 2).sum())
