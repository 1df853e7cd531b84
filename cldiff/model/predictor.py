"""The predictor: the mean of the images that could lie behind an input, and their deviation from it.

It runs at the input's resolution. Images are held as phases, with scale^2 channels a plane.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from cldiff.model import colour, filters, resample
from cldiff.model.architecture import Architecture
from cldiff.model.device import autocast
from cldiff.model.unet import UNet, channels_last, conv

WINDOW = 16
JPEG_BLOCK = 8
DETAIL = 1 / 16
"""The usual size of fine detail. Inputs and outputs are scaled by it, so that the layers work near unit variance."""


class Prediction(NamedTuple):
    mean: Tensor
    """RGB phases."""
    spread: Tensor
    features: Tensor

    @property
    def deviation(self) -> Tensor:
        """Luma phases: how far the ground truth is expected to lie from `mean`."""
        return DETAIL * F.softplus(self.spread.float()) + 0.002


def chroma_slopes(planes: Tensor) -> Tensor:
    """The local regression of each colour difference on luma, as in a guided filter: the colour of the ink."""
    soft = filters.blur(planes, 1)
    band = soft - filters.blur(soft, 2)
    moments = filters.blur(band * band[:, :1], 1, 2)
    return moments[:, 1:] / (moments[:, :1] + 2e-5)


class Predictor(nn.Module):
    def __init__(self, architecture: Architecture, scale: int) -> None:
        super().__init__()
        self.scale, width = scale, architecture.widths[0]
        self.stem = conv(8, width)
        self.position = nn.Parameter(torch.zeros(1, width, JPEG_BLOCK, JPEG_BLOCK))
        """Tells a pixel its place in a JPEG block."""
        self.body = UNet(architecture.widths, architecture.blocks, architecture.attention, WINDOW)
        self.head = conv(width, 6 * scale**2, 0.05)

    def forward(self, low: Tensor, precision: torch.dtype) -> Prediction:
        """JPEG halves the resolution of colour, so chroma also takes the fine luma, times a predicted slope."""
        phases = self.scale**2
        planes = colour.to_luma_chroma(low.contiguous() - 0.5)
        detail = planes - F.avg_pool2d(F.pad(planes, (1, 1, 1, 1), mode="replicate"), 3, 1)
        with autocast(low.device, precision):
            x = self.stem(channels_last(torch.cat([2 * planes, 2 / DETAIL * detail, 2 * chroma_slopes(planes)], 1)))
            position = self.position.to(x.dtype).permute(0, 2, 3, 1)
            position = position.repeat(1, x.shape[2] // JPEG_BLOCK, x.shape[3] // JPEG_BLOCK, 1).permute(0, 3, 1, 2)
            features = self.body(x.add_(position))
            y, red, blue, spread, red_slope, blue_slope = self.head(features).contiguous().split(phases, 1)
        bicubic = resample.phases(torch.cat([planes, detail[:, :1]], 1), self.scale).split(phases, 1)
        fine = bicubic[3].add(y, alpha=DETAIL)
        mean = colour.to_rgb(
            bicubic[0].add(y, alpha=DETAIL).add_(0.5),
            bicubic[1].add(red, alpha=DETAIL).addcmul_(red_slope, fine),
            bicubic[2].add(blue, alpha=DETAIL).addcmul_(blue_slope, fine),
        )
        return Prediction(mean, spread, features)
