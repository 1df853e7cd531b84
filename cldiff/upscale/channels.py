"""Between stored samples (grey or RGB, with or without alpha, of any depth) and the RGB floats that methods take.

Values stay in the image's own colour space. Converting them to sRGB would clip a wide gamut, and would hide from the
network the JPEG artefacts that it has learnt to remove.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from cldiff.errors import CLDiffError
from cldiff.images.pixels import Samples
from cldiff.model.colour import luma
from cldiff.upscale.tiles import Box, Tiling

BLEED = 8
"""How far visible colour is spread under transparent pixels."""


class Raster(Protocol):
    """An array, or a file that is read like one."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    @property
    def dtype(self) -> np.dtype[Any]: ...

    def __getitem__(self, at: tuple[slice, slice], /) -> Samples: ...


class Source:
    """An input, read as planes: red, green, blue, and alpha if it has any.

    `lead` is the columns and rows at the raster's left and top that are not part of the picture.
    """

    def __init__(self, raster: Raster, lead: tuple[int, int] = (0, 0)) -> None:
        height, width, self.channels = raster.shape
        self.raster, self.dtype, self.has_alpha = raster, raster.dtype, self.channels in (2, 4)
        self.whole, self.picture = Box(0, 0, height, width), Box(lead[1], lead[0], height, width)
        self.peak = 1 if self.dtype.kind == "f" else np.iinfo(self.dtype).max
        self.colour_seen = False

    @cached_property
    def is_grey(self) -> bool:
        """Also if it is stored as RGB. No more is read than it takes to find some colour."""
        parts = self.parts()
        while self.channels > 2 and not self.colour_seen and next(parts, None) is not None:
            pass
        return not self.colour_seen

    def parts(self, box: Box | None = None) -> Iterator[tuple[Box, Samples]]:
        """The samples of `box`, or of everything, a megapixel at a time."""
        for part in Tiling(self.whole.height, self.whole.width, 1, 0).cut(box or self.whole, 1024):
            yield part, self._read(part)

    def planes(self, box: Box) -> Tensor:
        window = box.grown(BLEED * self.has_alpha).within(self.whole)
        planes = torch.from_numpy(self._read(window).astype(np.float32, order="C") / self.peak).permute(2, 0, 1)[None]
        if not self.has_alpha:
            return planes.expand(-1, 3, -1, -1)
        colour, alpha = planes[:, :-1], planes[:, -1:]
        return torch.cat([_bleed(colour, alpha).expand(-1, 3, -1, -1), alpha], 1)[:, :, *box.slices(window)]

    def samples(self, planes: Tensor) -> Samples:
        """Planes with the input's channels and type."""
        if self.is_grey:
            grey = luma(planes[:, :3]).expand(-1, self.channels - self.has_alpha, -1, -1)
            planes = torch.cat([grey, planes[:, 3:]], 1)
        planes = planes[0] * self.peak
        if not planes.sum().isfinite():
            raise CLDiffError("the model gave values that are not finite")
        planes = planes.clamp_(0, self.peak).round_() if self.peak > 1 else planes.clamp_(0, 1)
        return np.stack(list(planes.numpy()), 2, dtype=self.dtype, casting="unsafe")

    def _read(self, box: Box) -> Samples:
        """Floats have no range of their own. Some overshoot, as resampling leaves, is let through."""
        samples = self.raster[box.slices()]
        if self.peak == 1 and not -0.25 <= samples.min() <= samples.max() <= 1.25:
            raise CLDiffError(f"floating-point values must lie in 0..1, not {samples.min():g}..{samples.max():g}")
        if self.channels > 2 and not self.colour_seen and (samples[..., 1:3] != samples[..., :1]).any():
            self.colour_seen = True
        return samples


def _bleed(colour: Tensor, alpha: Tensor) -> Tensor:
    """Replace what fully transparent pixels hide, often black, which would otherwise show as a fringe."""
    visible = alpha > 0
    if visible.all():
        return colour
    sums = torch.cat([colour, torch.ones_like(alpha)], 1) * visible
    for _ in range(2):
        sums = F.avg_pool2d(sums, (1, BLEED + 1), 1, (0, BLEED // 2))
        sums = F.avg_pool2d(sums, (BLEED + 1, 1), 1, (BLEED // 2, 0))
    return torch.where(visible, colour, (sums[:, :-1] + 0.5e-5) / (sums[:, -1:] + 1e-5))
