"""The default configuration: predict the mean image, then let a step or two of diffusion draw the luma that is left."""

from collections.abc import Iterator

import torch
from torch import Tensor
from torch.nn import functional as F

from cldiff.model import samplers
from cldiff.model.architecture import Architecture
from cldiff.model.network import Network
from cldiff.model.noise import Noise
from cldiff.model.predictor import JPEG_BLOCK, WINDOW, Prediction, Predictor
from cldiff.model.refiners import Guide, InputRefiner, OutputRefiner

BAND = 1.645
"""Deviations on each side of the mean that hold 90% of a Gaussian."""


def without_grid(residual: Tensor, deviation: Tensor, period: int) -> Tensor:
    """`residual` less whatever repeats every `period` pixels, and so at any stride of the networks.

    A refiner amplifies the faintest pattern in the prediction. The correction is shared out by `deviation`, so that
    bare paper beside ink takes none of it.
    """
    return residual - deviation * _repeating(residual, period) / _repeating(deviation, period)


def _repeating(plane: Tensor, period: int) -> Tensor:
    """The sum of the same place in the 3 x 3 periods around."""
    x = F.pad(plane, (period,) * 4)
    x = x[..., : -2 * period, :] + x[..., period:-period, :] + x[..., 2 * period :, :]
    return x[..., : -2 * period] + x[..., period:-period] + x[..., 2 * period :]


class PredictAndRefine(Network):
    align, margin, tile = WINDOW, 2 * WINDOW - 4, 448
    """The margin is just under two windows, so that the few pixels that resampling adds to a tile cost no third."""

    def __init__(self, architecture: Architecture, scale: int) -> None:
        super().__init__(architecture, scale)
        self.predictor = Predictor(architecture, scale)
        kind = OutputRefiner if architecture.refiner == "output" else InputRefiner
        self.refiner: InputRefiner | OutputRefiner = kind(architecture, scale)

    def predict(self, low: Tensor) -> Prediction:
        return self.predictor(low, self.precision)

    def band(self, low: Tensor) -> Tensor:
        return BAND * F.pixel_shuffle(self.predict(low).deviation, self.scale)

    def guide(self, low: Tensor) -> Guide:
        prediction = self.predict(low)
        mean, deviation = (F.pixel_shuffle(x, self.scale) for x in (prediction.mean, prediction.deviation))
        return Guide(mean, self.refiner.unit(deviation), prediction.features)

    def condition(self, guide: Guide) -> Tensor:
        """What the refiner is told about the input. It is the same at every step."""
        with self.reduced_precision(guide.mean):
            return self.refiner.condition(guide)

    def velocity(self, xt: Tensor, rho: Tensor, condition: Tensor) -> Tensor:
        with self.reduced_precision(xt):
            return self.refiner(xt, rho, condition).float()

    def residuals(self, guide: Guide, noise: Tensor) -> Iterator[Tensor]:
        """The reverse chain of the luma residual, in units of the deviation."""
        condition = self.condition(guide)

        def velocity(x: Tensor, rho: float) -> Tensor:
            return self.velocity(x, torch.full((1,), rho, device=x.device), condition)

        return samplers.euler(velocity, self.sampling_steps, noise)

    def states(self, low: Tensor, texture: float, noise: Noise, *, every: bool) -> Iterator[Tensor]:
        if texture == 0:
            yield F.pixel_shuffle(self.predict(low).mean, self.scale)
            return
        guide = self.guide(low)
        start = F.pixel_shuffle(self.architecture.temperature * noise(self.scale**2, low, 0), self.scale)
        for step, x in enumerate(self.residuals(guide, start)):
            if step == self.sampling_steps:
                yield guide.mean + texture * without_grid(guide.deviation * x, guide.deviation, JPEG_BLOCK * self.scale)
            elif every:
                yield guide.mean + texture * guide.deviation * x
