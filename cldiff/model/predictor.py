"""The predictor: the mean of the images that could lie behind an input, and their deviation from it.

It runs at the input's resolution. Images are held as phases, with scale^2 channels a plane.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from cldiff.model import colour, filters, resample
from cldiff.model.architecture import Architecture
from cldiff.model.colourist import Colourist, chroma_slopes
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


class Predictor(nn.Module):
    def __init__(self, architecture: Architecture, scale: int) -> None:
        super().__init__()
        self.scale, width = scale, architecture.widths[0]
        self.stem = conv(8, width)
        self.position = nn.Parameter(torch.zeros(1, width, JPEG_BLOCK, JPEG_BLOCK))
        """Tells a pixel its place in a JPEG block."""
        self.body = UNet(architecture.widths, architecture.blocks, architecture.attention, WINDOW)
        self.head = conv(width, 4 * scale**2, 0.05)
        self.colourist = Colourist(11)

    def forward(self, low: Tensor, precision: torch.dtype) -> Prediction:
        phases = self.scale**2
        planes = colour.to_luma_chroma(low.contiguous() - 0.5)
        detail = planes - F.avg_pool2d(F.pad(planes, (1, 1, 1, 1), mode="replicate"), 3, 1)
        soft = filters.blur(planes, 1)
        slopes = chroma_slopes(soft - filters.blur(soft, 2))
        inputs = torch.cat([2 * planes, 2 / DETAIL * detail, 2 * slopes], 1)
        with autocast(low.device, precision):
            x = self.stem(channels_last(inputs))
            position = self.position.to(x.dtype).permute(0, 2, 3, 1)
            position = position.repeat(1, x.shape[2] // JPEG_BLOCK, x.shape[3] // JPEG_BLOCK, 1).permute(0, 3, 1, 2)
            features = self.body(x.add_(position))
            residual, spread = self.head(features).contiguous().split(3 * phases, 1)
            shift = residual.unflatten(1, (3, phases)).mean(2).float()
            offset, coarse, fine = self.colourist(torch.cat([inputs, 4 * shift], 1), planes)
        luma, soft = planes[:, :1], filters.blur(planes[:, :1] + DETAIL * shift[:, :1], 1)
        chroma = planes[:, 1:] + DETAIL * offset + coarse * (soft - filters.blur(soft, 1, 2))
        bicubic = resample.phases(torch.cat([luma, chroma, soft], 1), self.scale)
        y, red, blue = bicubic[:, : 3 * phases].add(residual, alpha=DETAIL).chunk(3, 1)
        strokes = y - bicubic[:, 3 * phases :]
        mean = colour.to_rgb(y + 0.5, red.addcmul(fine[:, :1], strokes), blue.addcmul(fine[:, 1:], strokes))
        return Prediction(mean, spread, features)
