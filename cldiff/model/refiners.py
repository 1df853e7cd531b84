"""The refiners, which estimate the velocity of the luma that the predictor leaves, in units of its deviation."""

from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from cldiff.model import colour, filters
from cldiff.model.architecture import Architecture
from cldiff.model.predictor import DETAIL, WINDOW
from cldiff.model.unet import UNet, channels_last, conv

OUTPUT_WINDOW = 32


class Guide(NamedTuple):
    """What a refiner is given. The mean (RGB) and the deviation are at the output's resolution."""

    mean: Tensor
    deviation: Tensor
    features: Tensor


class OutputRefiner(nn.Module):
    """Works at the output's resolution and is told nothing of the input's pixel grid, so it has no mesh to draw."""

    rotatable = True
    """It reads no features of the predictor, so it can train on rotated predictions."""

    def __init__(self, architecture: Architecture, scale: int) -> None:
        super().__init__()
        widths, blocks = architecture.refiner_widths, architecture.refiner_blocks
        self.stem = conv(8, widths[0])
        self.body = UNet(widths, blocks, architecture.attention, OUTPUT_WINDOW, conditioned=True, smooth=True)
        self.head = conv(widths[0], 2, 0.05)

    def unit(self, deviation: Tensor) -> Tensor:
        """The blur takes out what differs from one phase to the next."""
        return filters.blur(deviation, 1, 2)

    def condition(self, guide: Guide) -> Tensor:
        """Four octaves of the predicted luma, in the residual's unit; that unit; and the tone and redness."""
        levels = [colour.luma(guide.mean)]
        for spacing in (1, 2, 4, 8):
            levels.append(filters.blur(levels[-1], spacing))
        bands = [(a - b) / guide.deviation for a, b in pairwise(levels)]
        tone, redness = 4 * levels[2] - 2, 4 * (guide.mean[:, :1] - levels[0])
        return torch.cat([*bands, (guide.deviation * (2 / DETAIL)).log(), tone, redness], 1).clamp_(-4, 4)

    def forward(self, xt: Tensor, rho: Tensor, condition: Tensor) -> Tensor:
        """The gain on x_t lets it keep the noise out of a place without having to redraw that noise."""
        # Calling the module would keep its input alive, which is a fifth of a tile's memory.
        features = self.body.forward(self.stem(channels_last(torch.cat([xt, condition], 1))), rho)
        offset, gain = self.head(features).chunk(2, 1)
        return torch.addcmul(offset, gain, xt)


class InputRefiner(nn.Module):
    """Works on phases at the input's resolution, from the predictor's features. It is cheap, and draws only grain."""

    rotatable = False

    def __init__(self, architecture: Architecture, scale: int) -> None:
        super().__init__()
        self.scale, widths, blocks = scale, architecture.refiner_widths, architecture.refiner_blocks
        self.context = nn.Conv2d(architecture.widths[0], widths[0], 1)
        self.stem = conv(scale**2, widths[0])
        self.body = UNet(widths, blocks, architecture.attention, WINDOW, conditioned=True)
        self.head = conv(widths[0], scale**2, 0.05)

    def unit(self, deviation: Tensor) -> Tensor:
        return deviation

    def condition(self, guide: Guide) -> Tensor:
        return self.context(guide.features)

    def forward(self, xt: Tensor, rho: Tensor, condition: Tensor) -> Tensor:
        x = self.stem(channels_last(F.pixel_unshuffle(xt, self.scale))).add_(condition)
        return F.pixel_shuffle(self.head(self.body(x, rho)), self.scale)
