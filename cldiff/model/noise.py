"""Gaussian noise that is a function of the position in the image, so that every tiling sees the same field."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

BLOCK = 64

Noise = Callable[[int, Tensor, int], Tensor]
"""From a number of channels, the input that they lie under and the number of the draw, to Gaussian noise."""


@dataclass(frozen=True)
class NoiseField:
    seed: int
    origin: tuple[int, int] = (0, 0)

    def __call__(self, channels: int, like: Tensor, index: int = 0) -> Tensor:
        """The field's `index`th draw under the tile `like`. Every image of a batch gets the same one."""
        batch, _, height, width = like.shape
        top, left = self.origin
        rows = range(top // BLOCK, -(-(top + height) // BLOCK))
        columns = range(left // BLOCK, -(-(left + width) // BLOCK))
        field = np.empty((len(rows), BLOCK, len(columns), BLOCK, channels), np.float32)
        for i, row in enumerate(rows):
            for j, column in enumerate(columns):
                generator = np.random.default_rng([index, row, column, self.seed % 2**64])
                field[i, :, j] = generator.standard_normal((BLOCK, BLOCK, channels), np.float32)
        whole = torch.from_numpy(field).view(1, len(rows) * BLOCK, -1, channels)
        tile = whole.narrow(1, top % BLOCK, height).narrow(2, left % BLOCK, width)
        return tile.to(like.device).permute(0, 3, 1, 2).expand(batch, -1, -1, -1)
