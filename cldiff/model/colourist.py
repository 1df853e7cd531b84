"""Restores the colour of strokes. JPEG halves the resolution of chroma, which leaves a seal brown in a red haze."""

import torch
from torch import Tensor, nn

from cldiff.model import filters
from cldiff.model.unet import UNet, channels_last, conv

WIDTHS = (16, 32, 48)


def chroma_slopes(band: Tensor) -> Tensor:
    """The local regression of each colour difference on luma, as in a guided filter: the colour of the ink."""
    moments = filters.blur(band * band[:, :1], 1, 2)
    return moments[:, 1:] / (moments[:, :1] + 2e-5)


class Colourist(nn.Module):
    """A network of its own, since one that also predicts luma spends next to nothing on this. Untrained, it gives 0."""

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.stem = conv(inputs + 5, WIDTHS[0], 2)
        self.body = UNet(WIDTHS, (1,) * len(WIDTHS), "none", 0)
        self.head = conv(WIDTHS[0], 8, 0)

    def forward(self, x: Tensor, planes: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """For R - Y and B - Y at each input pixel: an offset, and their slopes against coarser and finer luma."""
        wide = filters.blur(planes, 1, 2)
        band = wide - filters.blur(wide, 4)  # coarse enough for chroma to have survived
        slopes = chroma_slopes(band)
        x = torch.cat([x, 2 * slopes, torch.tanh(64 * band)], 1)
        output = self.head(self.body(self.stem(channels_last(x)))).float().contiguous()
        offset, coarse, fine, trust = output.chunk(4, 1)
        return offset, torch.addcmul(coarse, trust, slopes), torch.addcmul(fine, trust, slopes)
