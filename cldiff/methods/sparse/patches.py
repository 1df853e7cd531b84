"""Overlapping patches of a plane, and the search for similar ones."""

from dataclasses import dataclass
from functools import reduce

import torch
from torch import Tensor
from torch.nn import functional

SIZE = 6
STRIDE = 2
SEARCH = 10
"""Pixels each way in which similar patches are sought."""
SPAN = 2 * SEARCH + 1
SIMILAR = 12
BAND = 32
"""Rows searched at a time, which keeps the table of distances small."""


def extract(plane: Tensor, stride: int = STRIDE) -> Tensor:
    """One row a patch."""
    return plane.unfold(0, SIZE, stride).unfold(1, SIZE, stride).reshape(-1, SIZE**2)


def centred(patches: Tensor) -> Tensor:
    return patches - patches.mean(dim=1, keepdim=True)


class Averager:
    """Puts patches back into a plane of this size, averaging where they overlap."""

    def __init__(self, plane: Tensor) -> None:
        self.size = (plane.shape[0], plane.shape[1])
        self.cover = self._sum(torch.ones_like(extract(plane)))

    def _sum(self, patches: Tensor) -> Tensor:
        return functional.fold(patches.T, self.size, SIZE, stride=STRIDE)[0]

    def __call__(self, patches: Tensor) -> Tensor:
        return self._sum(patches) / self.cover


def _nearest(band: Tensor, surround: Tensor) -> tuple[Tensor, Tensor]:
    """For each patch of the band, the smallest mean square distances and their places in the search window."""
    height, width = band.shape
    distances = []
    for row in range(SPAN):
        squares = (surround[row : row + height].unfold(1, width, 1).transpose(0, 1) - band).square_()
        rows = squares.unfold(1, SIZE, STRIDE).sum(dim=-1)
        distances.append(reduce(torch.add, rows.unfold(2, SIZE, STRIDE).unbind(dim=-1)).flatten(1))
    table = torch.cat(distances)
    table[SPAN**2 // 2] = torch.inf  # A patch is no evidence about itself.
    nearest, choice = table.T.contiguous().topk(SIMILAR, largest=False, sorted=False)
    return nearest / SIZE**2, choice


@dataclass(frozen=True)
class Neighbours:
    """For each patch, the most similar ones near it, as rows of `extract(plane, 1)`, with weights that sum to 1."""

    index: Tensor
    weight: Tensor

    @classmethod
    def find(cls, plane: Tensor, bandwidth: float) -> "Neighbours":
        height, width = plane.shape
        far_outside = functional.pad(plane, (SEARCH,) * 4, value=1e6)
        tall = BAND + SIZE - STRIDE
        bands = [
            _nearest(plane[top : top + tall], far_outside[top : top + tall + 2 * SEARCH])
            for top in range(0, height - SIZE + 1, BAND)
        ]
        nearest, choice = (torch.cat(parts) for parts in zip(*bands, strict=True))
        grid = torch.arange((height - SIZE + 1) * (width - SIZE + 1), device=plane.device).view(height - SIZE + 1, -1)
        down, across = choice // SPAN - SEARCH, choice % SPAN - SEARCH
        index = grid[::STRIDE, ::STRIDE].reshape(-1, 1) + down * grid.shape[1] + across
        return cls(index, torch.softmax(-nearest / bandwidth, dim=1))

    def estimate(self, plane: Tensor) -> Tensor:
        """The non-local estimate of each patch."""
        return functional.embedding_bag(self.index, extract(plane, 1), per_sample_weights=self.weight, mode="sum")
