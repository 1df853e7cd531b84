"""What every way of enlarging an image looks like to the tiler and the evaluator."""

from typing import Protocol

from torch import Tensor


class Method(Protocol):
    @property
    def scale(self) -> int: ...

    @property
    def default_texture(self) -> float: ...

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
