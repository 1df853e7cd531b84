"""Discriminators, which learn during polishing to tell a sample from its ground truth."""

import torch
from torch import Tensor, nn
from torch.func import functional_call
from torch.nn import functional as F

from cldiff.model import filters
from cldiff.model.predictor import DETAIL


class Discriminator(nn.Module):
    """One logit for each place. Each layer is a (width, kernel, stride)."""

    def __init__(self, channels: int, *layers: tuple[int, int, int]) -> None:
        super().__init__()
        self.body = nn.Sequential()
        for width, kernel, stride in layers:
            self.body.extend([nn.Conv2d(channels, width, kernel, stride), nn.LeakyReLU(0.2, inplace=True)])
            channels = width
        self.head = nn.Conv2d(channels, 1, 1)

    def forward(self, x: Tensor) -> Tensor:
        return self.head(self.body(x.contiguous(memory_format=torch.channels_last))).float()

    def losses(self, sample: Tensor, real: Tensor) -> tuple[Tensor, Tensor]:
        """The relativistic losses of the refiner and of the discriminator. Each one's gradient reaches only its own."""
        of_sample, of_real = self(torch.cat([sample.detach(), real])).chunk(2)
        frozen = {name: value.detach() for name, value in self.named_parameters()}
        attempt = functional_call(self, frozen, sample)
        return F.softplus(of_real.detach() - attempt).mean(), F.softplus(of_sample - of_real).mean()


def on_features(channels: int) -> Discriminator:
    return Discriminator(channels, (96, 1, 1), (64, 3, 1))


def on_pixels() -> Discriminator:
    return Discriminator(1, (16, 4, 2), (32, 4, 2), (32, 3, 1))


def fine_detail(luma: Tensor) -> Tensor:
    """What the pixel discriminator sees. The compression makes the grain of paper count beside ink."""
    return torch.asinh((luma - filters.blur(luma, 1, 2)) * (4 / DETAIL))
