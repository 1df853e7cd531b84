"""What each phase minimises. An objective maps a batch to named terms, and its `loss` is the one to descend."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from cldiff.model import colour
from cldiff.model.pixel import PixelDiffusion
from cldiff.model.predictor import DETAIL
from cldiff.model.refine import PredictAndRefine
from cldiff.model.refiners import Guide
from cldiff.model.schedule import diffuse, velocity
from cldiff.model.swinir import LightSwinIR
from cldiff.training.data import Batch
from cldiff.training.losses import LOSSES
from cldiff.training.recipe import Recipe
from cldiff.training.rotation import rotated

Terms = dict[str, Tensor]
OUTLIER = 10
"""Deviations. An error beyond this counts no more in the likelihood, where it would drown the rest of its batch."""


class Objective(nn.Module):
    """It unfreezes the weights that it trains."""

    momentum = 0.95


class PredictMean(Objective):
    """The mean by its distortion, and the deviation by the Gaussian likelihood of what the mean leaves."""

    def __init__(self, network: PredictAndRefine, recipe: Recipe) -> None:
        super().__init__()
        self.network, self.distortion = network, LOSSES[recipe.predict.loss]
        network.predictor.requires_grad_(True).colourist.requires_grad_(False)

    def forward(self, batch: Batch) -> Terms:
        prediction = self.network.predict(batch.low)
        mean, deviation = prediction.mean, prediction.deviation
        error = F.pixel_unshuffle(batch.high, self.network.scale) - mean
        reach = OUTLIER * deviation
        left = colour.luma(error).clamp(-reach, reach).detach()
        likelihood = (deviation.log() + 0.5 * (left / deviation).square()).mean()
        return {"loss": self.distortion(error) + 0.05 * likelihood}


def _redness(rgb: Tensor) -> Tensor:
    """From 0 on paper, ink and brown silk to 1 on cinnabar."""
    red, green, blue = rgb.chunk(3, 1)
    return (10 * (red - green - (green - blue).relu()) - 0.5).clamp(0, 1)


class RestoreColour(Objective):
    """The colourist, by each patch's RMS error of chroma. A logarithm would count a seal no higher than bare paper."""

    def __init__(self, network: PredictAndRefine, recipe: Recipe) -> None:
        super().__init__()
        self.network, self.seals = network, recipe.colour.seals
        network.predictor.colourist.requires_grad_(True)

    def forward(self, batch: Batch) -> Terms:
        high = F.pixel_unshuffle(batch.high, self.network.scale)
        _, *errors = colour.to_luma_chroma(high - self.network.predict(batch.low).mean).chunk(3, 1)
        squares = (errors[0].square() + errors[1].square()) / 2 * (1 + (self.seals - 1) * _redness(high))
        return {"loss": (squares.mean((1, 2, 3)) / DETAIL**2 + 1e-4).sqrt().mean()}


class PredictSwinIR(Objective):
    def __init__(self, network: LightSwinIR, recipe: Recipe) -> None:
        super().__init__()
        self.network, self.distortion = network.requires_grad_(True), LOSSES[recipe.predict.loss]

    def forward(self, batch: Batch) -> Terms:
        return {"loss": self.distortion(batch.high - self.network.predict(batch.low))}


class DiffuseResidual(Objective):
    """The refiner learns the velocity of the scaled luma residual. The predictor stays as it is."""

    def __init__(self, network: PredictAndRefine, recipe: Recipe) -> None:
        super().__init__()
        self.network = network
        network.refiner.requires_grad_(True)

    def example(self, batch: Batch) -> tuple[Guide, Tensor]:
        """What the refiner is given, and the luma that the prediction lacks."""
        guide = self.network.guide(batch.low)
        residual = colour.luma(batch.high - guide.mean)
        if not self.network.refiner.rotatable:
            return guide, residual
        planes = rotated(torch.cat([guide.mean, guide.deviation.log(), residual], 1), batch.chance[:, :4])
        mean, log_deviation, residual = planes.split((3, 1, 1), 1)
        return guide._replace(mean=mean, deviation=log_deviation.exp()), residual

    def forward(self, batch: Batch) -> Terms:
        guide, residual = self.example(batch)
        x0, noise = residual / guide.deviation, batch.noise[:, :1]
        rho = (batch.time * math.pi / 2).cos().square().view(-1, 1, 1, 1)
        estimate = self.network.velocity(diffuse(x0, rho, noise), rho, self.network.condition(guide))
        return {"loss": F.mse_loss(estimate, velocity(x0, rho, noise))}


class DiffusePixels(Objective):
    """Eq. 10: the L1 error of the predicted noise."""

    rho: Tensor

    def __init__(self, network: PixelDiffusion, recipe: Recipe) -> None:
        super().__init__()
        self.network = network.requires_grad_(True)
        self.register_buffer("rho", torch.tensor(network.schedule.rho[1:], device=network.device), persistent=False)

    def forward(self, batch: Batch) -> Terms:
        rho = self.rho[(batch.time * len(self.rho)).long().clamp(max=len(self.rho) - 1)].view(-1, 1, 1, 1)
        xt = diffuse(2 * batch.high - 1, rho, batch.noise)
        return {"loss": F.l1_loss(self.network.noise(xt, rho, self.network.condition(batch.low)), batch.noise)}
