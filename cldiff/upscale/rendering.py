"""A result that is computed tile by tile, wherever it is asked for."""

from collections import deque
from collections.abc import Callable, Iterator

import numpy as np
import torch
from torch import Tensor

from cldiff.errors import CLDiffError
from cldiff.images.pixels import Samples
from cldiff.upscale.layers import Resized
from cldiff.upscale.tiles import Box

MIN_TILE = 16


class Rendering:
    """Boxes are in the result's pixels. `tile` is in those that the last pass takes in."""

    def __init__(self, layer: Resized, finish: Callable[[Tensor], Samples], tile: int) -> None:
        self.layer, self.finish, self.tile, self.whole = layer, finish, tile, layer.whole

    def tiles(self, box: Box) -> Iterator[tuple[Box, Samples]]:
        """The parts of `box`, row by row. They become smaller if memory runs out."""
        waiting = deque(self.layer.cut(box, self.tile))
        while waiting:
            try:
                samples = self.finish(self.layer.planes(waiting[0]))
            except RuntimeError as error:
                if not _out_of_memory(error):
                    raise
                if self.tile <= MIN_TILE:
                    raise CLDiffError("there is too little memory even for the smallest tile") from error
                self.tile = max(self.tile // 2, MIN_TILE)
                waiting = deque(part for rest in waiting for part in self.layer.cut(rest, self.tile))
            else:
                yield waiting.popleft(), samples

    def read(self, box: Box | None = None) -> Samples:
        """Height x width x channels: the part of `box` that lies in the result, or else all of it."""
        box, result = (box or self.whole).within(self.whole), None
        for tile, samples in self.tiles(box) if box.area else ():
            if result is None:
                result = np.empty((box.height, box.width, samples.shape[2]), samples.dtype)
            result[tile.slices(box)] = samples
        if result is None:
            raise CLDiffError("that part lies outside the result")
        return result


def _out_of_memory(error: RuntimeError) -> bool:
    """Only CUDA's allocator has an exception of its own."""
    signs = ("out of memory", "can't allocate memory", "_ALLOC_FAILED")
    return isinstance(error, torch.OutOfMemoryError) or any(sign in str(error) for sign in signs)
