"""The default configuration: predict the mean image, then let a few steps of diffusion draw the luma that is left.

Both networks run at the input's resolution. Images are held as phases, with scale^2 channels a plane, until one pixel
shuffle at the end.
"""

from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from cldiff.model import colour, resample, samplers
from cldiff.model.architecture import Architecture
from cldiff.model.network import Network
from cldiff.model.noise import NoiseField
from cldiff.model.unet import UNet, conv

WINDOW = 16
JPEG_BLOCK = 8
DETAIL = 1 / 16
"""The usual size of fine detail. Inputs and outputs are scaled by it, so that the layers work near unit variance."""


class Prediction(NamedTuple):
    mean: Tensor
    """RGB phases."""
    deviation: Tensor
    """Luma phases: how far the truth is expected to lie from `mean`."""
    features: Tensor


class Predictor(nn.Module):
    def __init__(self, architecture: Architecture, scale: int) -> None:
        super().__init__()
        width = architecture.widths[0]
        self.stem = conv(6, width)
        self.position = nn.Parameter(torch.zeros(1, width, JPEG_BLOCK, JPEG_BLOCK))
        self.body = UNet(architecture.widths, architecture.blocks, architecture.attention, WINDOW)
        self.head = conv(width, 4 * scale**2, 0.05)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """The head's output and the features behind it. `position` tells a pixel its place in a JPEG block."""
        x = self.stem(x)
        position = self.position.to(x.dtype).permute(0, 2, 3, 1)
        position = position.repeat(1, x.shape[2] // JPEG_BLOCK, x.shape[3] // JPEG_BLOCK, 1).permute(0, 3, 1, 2)
        features = self.body(x.add_(position))
        return self.head(features), features


class Refiner(nn.Module):
    def __init__(self, architecture: Architecture, scale: int) -> None:
        super().__init__()
        widths, blocks = architecture.refiner_widths, architecture.refiner_blocks
        self.context = nn.Conv2d(architecture.widths[0], widths[0], 1)
        self.stem = conv(scale**2, widths[0])
        self.body = UNet(widths, blocks, architecture.attention, WINDOW, conditioned=True)
        self.head = conv(widths[0], scale**2, 0.05)

    def forward(self, xt: Tensor, rho: Tensor, context: Tensor) -> Tensor:
        return self.head(self.body(self.stem(channels_last(xt)).add_(context), rho))


def channels_last(x: Tensor) -> Tensor:
    return x.contiguous(memory_format=torch.channels_last)


def without_grid(residual: Tensor, deviation: Tensor) -> Tensor:
    """`residual` less whatever repeats from one JPEG block to the next, and so at any stride of the networks.

    Feature losses are cheaply met by printing a grid, and a penalty only makes it fainter. The correction is shared
    out by `deviation`, so that bare paper beside ink takes none of it.
    """
    return residual - deviation * _repeating(residual) / _repeating(deviation)


def _repeating(phases: Tensor) -> Tensor:
    """The mean of the same place in the 3 x 3 blocks around."""
    blocks = phases.permute(0, 2, 3, 1).unflatten(2, (-1, JPEG_BLOCK)).unflatten(1, (-1, JPEG_BLOCK)).transpose(2, 3)
    means = F.avg_pool2d(blocks.flatten(3).permute(0, 3, 1, 2), 3, 1, 1).permute(0, 2, 3, 1).reshape(blocks.shape)
    return means.transpose(2, 3).flatten(3, 4).flatten(1, 2).permute(0, 3, 1, 2)


class PredictAndRefine(Network):
    align = WINDOW

    def __init__(self, architecture: Architecture, scale: int) -> None:
        super().__init__(architecture, scale)
        self.predictor = Predictor(architecture, scale)
        self.refiner = Refiner(architecture, scale)

    @property
    def margin(self) -> int:
        return 2 * WINDOW

    def predict(self, low: Tensor) -> Prediction:
        planes = colour.to_luma_chroma(low - 0.5)
        detail = planes - F.avg_pool2d(F.pad(planes, (1, 1, 1, 1), mode="replicate"), 3, 1)
        with self.reduced_precision(low):
            output, features = self.predictor(channels_last(torch.cat([2 * planes, 2 / DETAIL * detail], 1)))
        residual, spread = output.float().split(3 * self.scale**2, 1)
        mean = colour.to_rgb(DETAIL * residual) + resample.phases(low, self.scale)
        return Prediction(mean, DETAIL * F.softplus(spread) + 0.002, features)

    def context(self, prediction: Prediction) -> Tensor:
        """What the refiner is told about the input. It is the same at every step."""
        with self.reduced_precision(prediction.features):
            return self.refiner.context(prediction.features)

    def velocity(self, xt: Tensor, rho: Tensor, context: Tensor) -> Tensor:
        with self.reduced_precision(xt):
            return self.refiner(xt, rho, context).float()

    def residuals(self, context: Tensor, deviation: Tensor, noise: Tensor) -> Iterator[Tensor]:
        """The reverse chain of the luma residual. It is sampled in units of the predicted deviation."""
        chain = samplers.euler(
            lambda x, rho: self.velocity(x, torch.full((1,), rho, device=x.device), context), self.sampling_steps, noise
        )
        for step, x in enumerate(chain):
            yield without_grid(deviation * x, deviation) if step == self.sampling_steps else deviation * x

    def states(self, low: Tensor, texture: float, noise: NoiseField, *, every: bool) -> Iterator[Tensor]:
        prediction = self.predict(low)
        mean, deviation = prediction.mean, prediction.deviation
        if texture == 0:
            yield F.pixel_shuffle(mean, self.scale)
            return
        context = self.context(prediction)
        del prediction
        for step, residual in enumerate(self.residuals(context, deviation, noise.draw(self.scale**2, low))):
            if every or step == self.sampling_steps:
                yield F.pixel_shuffle(mean, self.scale) + F.pixel_shuffle(texture * residual, self.scale)
