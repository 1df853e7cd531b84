"""Statistics over fixed windows, in the place of the whole-image ones of attention and group norm.

Windows are anchored to the image and their values interpolated, so a pixel's result does not depend on the tile that
holds it. An image no larger than one window gets exactly the whole-image statistics.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F


@dataclass(frozen=True)
class Windows:
    size: int

    def mean(self, x: Tensor) -> Tensor:
        """One value for each window."""
        if not torch.compiler.is_exporting() and max(x.shape[2:]) <= self.size:
            return x.mean((2, 3), keepdim=True)
        return F.avg_pool2d(x, self.size, ceil_mode=True)

    def spread(self, cells: Tensor, like: Tensor) -> Tensor:
        """The windows' values at each pixel of `like`."""
        if not torch.compiler.is_exporting() and cells.shape[2:] == (1, 1):
            return cells
        return F.interpolate(cells, scale_factor=self.size, mode="bilinear")[:, :, : like.shape[2], : like.shape[3]]

    def moments(self, x: Tensor, groups: int | None = None) -> tuple[Tensor, Tensor]:
        """Mean and variance of each window, for each channel or each group of channels."""
        mean, square = self.mean(x), self.mean(x * x)
        if groups:
            mean, square = (m.unflatten(1, (groups, -1)).mean(2) for m in (mean, square))
        return mean, (square - mean * mean).clamp(min=0)


class WindowedGroupNorm(nn.GroupNorm):
    def __init__(self, groups: int, channels: int, windows: Windows) -> None:
        super().__init__(groups, channels)
        self.windows = windows

    def forward(self, input: Tensor) -> Tensor:
        if max(input.shape[2:]) <= self.windows.size:
            return super().forward(input)
        x = input.float()
        mean, variance = (self.windows.spread(m, x)[:, :, None] for m in self.windows.moments(x, self.num_groups))
        x = (x.unflatten(1, (self.num_groups, -1)) - mean) * (variance + self.eps).rsqrt()
        return x.flatten(1, 2) * self.weight[:, None, None] + self.bias[:, None, None]
