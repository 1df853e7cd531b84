"""Images that are computed only where they are asked for: a model's pass over another layer, and the final resampling.

A pixel depends on its place in the whole image and never on the box that was asked for, so tiles and regions agree.
"""

from collections.abc import Callable, Iterator
from math import ceil
from typing import Protocol

import torch
from torch import Tensor
from torch.nn import functional as F

from cldiff.methods.method import Method
from cldiff.model import resample
from cldiff.upscale.tiles import Box, Tiling

LOBES = 3
STRIP = 2**17
"""In pixels."""


class Layer(Protocol):
    whole: Box
    picture: Box
    """The part of `whole` that is not padding."""

    def planes(self, box: Box) -> Tensor:
        """1 x planes x height x width, in float32."""


class Pass:
    """`below`, enlarged by a method. `apply` takes a window's RGB and its origin. Alpha is enlarged by bicubic."""

    def __init__(
        self, below: Layer, method: Method, apply: Callable[[Tensor, tuple[int, int]], Tensor], margin: int = 0
    ) -> None:
        self.below, self.apply, self.scale = below, apply, method.scale
        self.whole, self.picture = below.whole.times(self.scale), below.picture.times(self.scale)
        self.tiling = Tiling(below.whole.height, below.whole.width, method.align, margin or method.margin)

    def planes(self, box: Box) -> Tensor:
        window = self.tiling.window(box.over(self.scale))
        low, keep = self.below.planes(window), box.slices(window.times(self.scale))
        if isinstance(self.below, Pass):
            low = low.clamp(0, 1)
        large = self.apply(low[:, :3].contiguous(), window[:2])[:, :, *keep]
        if low.shape[1] == 3:
            return large
        return torch.cat([large, resample.enlarge(low[:, 3:], self.scale)[:, :, *keep]], 1)

    def cut(self, box: Box, side: int) -> list[Box]:
        return [tile.times(self.scale).within(box) for tile in self.tiling.cut(box.over(self.scale), side)]


class Resized:
    """The picture in `below`, brought to an exact size by Lanczos's filter."""

    def __init__(self, below: Pass, height: int, width: int) -> None:
        self.below, self.whole, picture = below, Box(0, 0, height, width), below.picture
        self.exact = (height, width) == (picture.height, picture.width)
        self.growth = below.scale * width / picture.width
        """From the last pass's input."""
        self.rows = _Axis(picture.top, picture.bottom, height)
        self.columns = _Axis(picture.left, picture.right, width)

    def strips(self, box: Box) -> Iterator[tuple[Box, Tensor]]:
        """The planes of `box`, a few rows at a time: they stay in the cache, and memory does not follow the scale."""
        count = -(-STRIP // box.width)
        for top, planes in zip(range(box.top, box.bottom, count), self._strips(box, count), strict=True):
            yield box._replace(top=top, bottom=top + planes.shape[2]), planes

    def _strips(self, box: Box, count: int) -> Iterator[Tensor]:
        if self.exact:
            yield from self.below.planes(self._under(box)).split(count, 2)
            return
        rows, row_weights = self.rows.taps(box.top, box.bottom)
        columns, column_weights = self.columns.taps(box.left, box.right)
        needed = Box(int(rows[0, 0]), int(columns[0, 0]), int(rows[-1, -1]) + 1, int(columns[-1, -1]) + 1)
        planes, columns = self.below.planes(needed)[0].contiguous(), columns - needed.left
        for some, weights in zip((rows - needed.top).split(count), row_weights.split(count), strict=True):
            strip = torch.cat([_mix(plane, some, weights) for plane in planes])
            yield _mix(strip.T, columns, column_weights).T.contiguous().view(1, len(planes), -1, box.width)

    def cut(self, box: Box, side: int) -> list[Box]:
        """Parts of `box`, for each of which the last pass takes in about `side` pixels square."""
        parts = (
            Box(self.rows.to(top), self.columns.to(left), self.rows.to(bottom), self.columns.to(right)).within(box)
            for top, left, bottom, right in self.below.cut(self._under(box), side)
        )
        return [part for part in parts if part.area]

    def _under(self, box: Box) -> Box:
        (top, bottom), (left, right) = self.rows.under(box.top, box.bottom), self.columns.under(box.left, box.right)
        return Box(top, left, bottom, right)


class _Axis:
    """The pixels from `first` to `last` (which is left out) become `length` pixels."""

    def __init__(self, first: int, last: int, length: int) -> None:
        self.first, self.span, self.length = first, last - first, length

    def under(self, start: int, stop: int) -> tuple[int, int]:
        return self.first + start * self.span // self.length, self.first - (-stop * self.span // self.length)

    def to(self, edge: int) -> int:
        return (edge - self.first) * self.length // self.span

    def taps(self, start: int, stop: int) -> tuple[Tensor, Tensor]:
        """For each new pixel, the old ones that it mixes and their weights. Edge pixels are repeated."""
        step = self.span / self.length
        stretch = max(step, 1)
        centres = (torch.arange(start, stop, dtype=torch.float64)[:, None] + 0.5) * step - 0.5
        old = (centres - LOBES * stretch).floor() + 1 + torch.arange(ceil(2 * LOBES * stretch))
        distance = (old - centres) / stretch
        weights = distance.sinc() * (distance / LOBES).sinc() * (distance.abs() < LOBES)
        return old.long().clamp(0, self.span - 1) + self.first, (weights / weights.sum(1, keepdim=True)).float()


def _mix(plane: Tensor, rows: Tensor, weights: Tensor) -> Tensor:
    """Weighted sums of rows, which is what an embedding bag computes."""
    return F.embedding_bag(rows, plane.contiguous(), per_sample_weights=weights, mode="sum")
