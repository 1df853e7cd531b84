"""What every way of enlarging an image looks like to the tiler and the evaluator."""

from typing import Protocol

import torch
from torch import Tensor


class Method(Protocol):
    @property
    def scale(self) -> int: ...

    @property
    def default_texture(self) -> float: ...

    @property
    def samples_only(self) -> bool:
        """Whether every result is a full sample, whatever texture is asked for."""

    @property
    def device(self) -> torch.device: ...

    @property
    def tile(self) -> int:
        """A good side for a tile, in input pixels."""

    @property
    def align(self) -> int:
        """A tile's origin must be a multiple of this many input pixels."""

    @property
    def margin(self) -> int:
        """Input pixels of context that a tile needs on each side."""

    def enlarge(self, low: Tensor, *, texture: float, seed: int, origin: tuple[int, int] = (0, 0)) -> Tensor:
        """Enlarge float32 sRGB, batch x 3 x height x width in 0..1, of any size from 1 x 1.

        `low` is a CPU tensor, and so is the result, which may overshoot 0..1. `origin` is the (row, column) of
        the tile in the whole input.
        """

    def uncertainty(self, low: Tensor) -> Tensor | None:
        """Batch x 1 at the output's size: half the width of the 90% band of luma at texture 0, if it is known."""


class Deterministic:
    """The defaults of a method that draws no texture and estimates no uncertainty."""

    default_texture = 0.0
    samples_only = False
    tile = 192
    align = 1

    def uncertainty(self, low: Tensor) -> None:
        return None
